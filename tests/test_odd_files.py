"""Files as people really save and name them."""

import codecs
import os

import pytest
from harness import NEW, OLD, places

CODE = 'def größe() -> int:\n    x = "é"; return "é"\n'


@pytest.mark.parametrize("version", ["3.8", "3.12"])
def test_how_a_source_is_saved_changes_nothing(project, version):
    saved = {
        "plain": b"#\n" + CODE.encode(),
        "bom": codecs.BOM_UTF8 + b"#\n" + CODE.encode(),
        "crlf": f"#\n{CODE}".replace("\n", "\r\n").encode(),
        "coding": f"# coding: latin-1\n{CODE}".encode("latin-1"),
        "feed": f"\f\n{CODE}".encode(),
        "tabs": f"#\n{CODE}".replace("    ", "\t").encode(),
    }
    for name, data in saved.items():
        project.write(f"app/{name}.py", data)
    errors = project.report("--python", version)["new"][1:]
    assert len({(e["line"], e["symbol"], e["fingerprint"], e["source"]) for e in errors}) == 1
    assert {e["path"]: e["column"] for e in errors} == {
        f"app/{name}.py": 18 if name == "tabs" else 21 for name in saved
    }


def test_odd_paths_stubs_and_links_work_in_a_c_locale(project):
    project.configure(files=".", versions=["3.8", "3.12"])
    names = ["#1.py", "100%41.py", "a b, c:d.py", "größe/数.py", "link.py", "stub.pyi"]
    for number, name in enumerate(names):
        project.write(name, f"größe{number}: int = ''\n")
    (project.root / "link.py").rename(project.root.parent / "real.py")
    (project.root / "link.py").symlink_to("../real.py")
    locale = {"LC_ALL": "C"}
    assert {e["path"] for e in project.report(env=locale)["new"]} == {*names, "app/a.py"}
    project.gate("update", env=locale)
    assert project.report(env=locale)["known"] == project.report()["known"] == 7


def test_a_baseline_from_windows_reads_the_same_and_keeps_its_line_ends(adopted):
    text = adopted.baseline.read_text().replace("app/", "app\\").replace("\n", "\r\n\r\n")
    adopted.baseline.write_bytes(codecs.BOM_UTF8 + text.encode() + b"# our own note\r\n")
    assert "up to date" in adopted.gate("update").stdout
    adopted.write("app/b.py", NEW)
    adopted.gate("update")
    data = adopted.baseline.read_bytes()
    assert data.count(b"\n") == data.count(b"\r\n") == 6
    assert b"# our own note" in data


def test_a_linked_baseline_and_a_linked_project_stay_as_they_are(adopted, tmp_path):
    adopted.baseline.rename(tmp_path / "kept.txt")
    adopted.baseline.symlink_to(tmp_path / "kept.txt")
    (tmp_path / "link").symlink_to(adopted.root)
    adopted.write("app/b.py", NEW)
    adopted.gate("update", tmp_path / "link/app/b.py", cwd=tmp_path / "link")
    assert adopted.baseline.is_symlink()
    assert len(adopted.entries()) == 2


def test_check_works_in_a_read_only_checkout(project):
    project.write("app/b.py", OLD)
    if os.geteuid() == 0:  # permissions do not bind root, but a file in the cache's place does
        project.write(".mypy_gate_cache", "")
    project.root.chmod(0o555)
    try:
        assert places(project.report()["new"]) == [("app/a.py", 2), ("app/b.py", 2)]
    finally:
        project.root.chmod(0o755)
