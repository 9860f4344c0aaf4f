"""Installing the older mypy releases, and what the store and uv's output must leave alone."""

import os
import sys
import time

import pytest
from harness import GATE
from hypothesis import given
from hypothesis import strategies as st
from index import PASSWORD

from pytest_mypy_gate.environments import indexes, releases
from pytest_mypy_gate.environments.store import MARKER, Store
from pytest_mypy_gate.util.processes import Supervisor

NEEDS_AN_OLDER_MYPY = pytest.mark.skipif(
    releases.choose("3.8").is_installed, reason="the installed mypy accepts 3.8"
)


@pytest.fixture
def home(project, tmp_path):
    project.configure(versions=["3.8"])
    return {"MYPY_GATE_CACHE_DIR": tmp_path / "user cache"}


@pytest.fixture
def store(monkeypatch, tmp_path):
    monkeypatch.setenv("MYPY_GATE_CACHE_DIR", str(tmp_path))
    return lambda name: Store(Supervisor()).folder(name, lambda f: (f / "a.pyi").write_text("x"))


@NEEDS_AN_OLDER_MYPY
def test_simultaneous_first_runs_install_once_whatever_the_project_pins(project, home):
    pins = '[tool.uv]\noverride-dependencies = ["mypy>=2"]\n[tool.uv.pip]\nrequire-hashes = true'
    project.configure(pins, versions=["3.8"])
    home["UV_CONSTRAINT"] = project.write("../pins.txt", "mypy==1.18.1\n")
    runs = [project.start(*GATE, "prepare", env=home) for _ in range(3)]
    assert sum(run.communicate()[1].count("Installing mypy 1.14.1") for run in runs) == 1
    assert [run.returncode for run in runs] == [0, 0, 0]
    offline = {**home, "UV_OFFLINE": 1, "UV_NO_CACHE": 1}
    assert project.report(env=offline)["targets"][0]["mypy"] == "1.14.1"


@NEEDS_AN_OLDER_MYPY
def test_the_projects_index_applies_and_a_failed_install_costs_one_target(project, home, index):
    project.configure(f'[[tool.uv.index]]\nname = "ours"\nurl = "{index.url}"\ndefault = true')
    done = project.gate("check", "--python=3.8,3.12", env=home, expect=2)
    assert "/mypy/" in index.requests
    assert "could not install mypy 1.14.1; uv's reason is on stderr" in done.stdout
    assert "1 new error on the other versions" in done.stdout
    assert "uv: " in done.stderr
    assert PASSWORD not in done.stdout + done.stderr


@NEEDS_AN_OLDER_MYPY
def test_provision_false_installs_nothing_but_through_prepare(project, home):
    project.configure("provision = false", versions=["3.8"])
    assert "`mypy-gate prepare`" in project.gate("check", expect=2, env=home).stdout
    assert not list(home["MYPY_GATE_CACHE_DIR"].rglob("*.py"))
    project.gate("prepare", env=home)
    project.gate("check", expect=1, env=home)


@NEEDS_AN_OLDER_MYPY
@pytest.mark.skipif(sys.platform == "win32", reason="the old uv is a shell script")
def test_a_uv_that_is_too_old_is_refused(project, home):
    old = project.write("../old/program", "#!/bin/sh\necho uv 0.4.1\n")
    old.chmod(0o755)
    project.write("../old/uv.py", f"def find_uv_bin(): return {str(old)!r}\n")
    done = project.gate("check", env={**home, "PYTHONPATH": old.parent}, expect=2)
    assert "uv 0.4.1 is too old" in done.stdout


@pytest.mark.parametrize("damage", [os.unlink, lambda file: file.write_text("")])
def test_a_damaged_entry_is_made_again(store, damage):
    first = store("a")
    assert store("a") == first
    damage(first / "a.pyi")
    assert (store("a") / "a.pyi").read_text() == "x"
    assert not first.exists()


@pytest.mark.parametrize(("days", "stays"), [(29, True), (31, False)])
def test_only_marked_entries_go_after_a_month_without_use(store, tmp_path, days, stays):
    used, unused = store("used"), store("unused")
    (tmp_path / "store/used-by-me").mkdir()
    then = time.time() - days * 24 * 3600
    for path in (tmp_path / "store/used-by-me", used.with_name(MARKER), unused.with_name(MARKER)):
        os.utime(path, (then, then))
    store("used")
    store("new")
    assert (used.exists(), unused.exists()) == (True, stays)
    assert (tmp_path / "store/used-by-me").exists()


PARTS = st.lists(st.text("XYZ0189%+", min_size=4, max_size=9), min_size=1, max_size=3)


@given(PARTS, st.sampled_from("/:@#?"), st.sampled_from(["UV_INDEX", "PIP_CONFIG_FILE"]))
def test_no_part_of_a_password_survives_however_a_tool_prints_it(
    tmp_path_factory, parts, sign, way
):
    root = tmp_path_factory.getbasetemp()
    url = f"https://me:{sign.join(parts)}@example.invalid/simple"
    (root / "pip.conf").write_text(f"[global]\nindex-url = {url}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(way, url if way == "UV_INDEX" else str(root / "pip.conf"))
        text = indexes.without_credentials(f"bad port `{parts[0]}` in {' '.join(parts)}", root, [])
    assert text.startswith("bad port")
    assert not any(part in text for part in parts)


def test_pips_settings_are_carried_over_and_its_indexes_yield_to_uvs(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    said = {"CERT": "my ca.pem", "TRUSTED_HOST": "a b", "NO_INDEX": "yes", "FIND_LINKS": ". gone"}
    for name, value in said.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    connection = {"SSL_CERT_FILE": "my ca.pem", "UV_INSECURE_HOST": "a b"}
    assert indexes.variables(tmp_path) == {**connection, "UV_NO_INDEX": "yes", "UV_FIND_LINKS": "."}
    (tmp_path / "uv.toml").write_text('index-url = "https://example.invalid"')
    assert indexes.variables(tmp_path) == connection
