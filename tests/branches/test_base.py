"""Comparing with a merge base."""

import json
import shlex
import shutil
import sys

import pytest
from harness import GATE, NEW, SMALL_STDLIB, Project, places


def add_error(project, name):
    project.write(f"app/{name}.py", f"{name}: int = '{name}'\n")
    project.commit(name)


def new_since(project, ref, **options):
    return [error["path"] for error in project.report("--base", ref, **options)["new"]]


@pytest.fixture
def stack(project):
    project.commit()
    for branch in ("lower", "upper"):
        project.git("checkout", "-qb", branch)
        add_error(project, branch)
    return project


@pytest.mark.parametrize("join", ["merge", "rebase"])
def test_only_a_branchs_own_errors_are_new(stack, join):
    assert new_since(stack, "lower") == ["app/upper.py"]
    stack.git("checkout", "-q", "main")
    add_error(stack, "main")
    stack.git("checkout", "-q", "upper")
    assert new_since(stack, "main") == ["app/lower.py", "app/upper.py"]
    for branch, onto in (("lower", "main"), ("upper", "lower")):
        stack.git("checkout", "-q", branch)
        stack.git(join, onto)
    assert new_since(stack, "main") == ["app/lower.py", "app/upper.py"]
    assert new_since(stack, "lower") == ["app/upper.py"]


def test_uncommitted_work_counts_and_is_left_alone(stack):
    stack.write("app/a.py", "stashed = 1\n")
    stack.git("stash")
    stack.git("mv", "app/a.py", "app/moved.py")
    stack.write("app/untracked.py", NEW)

    def state():
        asked = (["status", "--short"], ["stash", "list"], ["ls-files", "-s"], ["worktree", "list"])
        return [stack.git(*args) for args in asked]

    before = state()
    out = stack.pytest("--mypy-gate-only", "--mypy-gate-base=upper", expect=1).stdout
    assert "1 new error, 3 known" in out
    assert state() == before


def test_the_base_is_checked_once(project, tmp_path):
    runs = tmp_path / "runs"
    project.plugin(f"open({str(runs)!r}, 'a').write('x')")
    project.commit()
    new_since(project, "main")
    project.write("app/b.py", NEW)
    assert new_since(project, "main") == ["app/b.py"]
    assert runs.read_text() == "xxx"


def test_the_base_sees_its_own_sources_through_an_editable_install(project):
    project.write("src/lib/py.typed", "")
    project.write("src/lib/__init__.py", "def f(n: int) -> None: ...\n")
    project.write("app/b.py", "import lib\nlib.f(1)\n")
    project.commit()
    project.write("src/lib/__init__.py", "def f(n: str) -> None: ...\n")
    assert new_since(project, "main", env={"PYTHONPATH": project.root / "src"}) == ["app/b.py"]


def test_a_subproject_may_adopt_the_gate_and_have_generated_modules(empty):
    inner = Project(empty.root / "inner")
    inner.write("app/a.py", "from app.version import V\ndef f(x):\n    x = V + ''\n")
    inner.write("app/version.py", "V = 1\n")
    inner.write("app/__init__.py", "")
    empty.write(".gitignore", "version.py\n")
    empty.commit()
    inner.configure(mypy="check_untyped_defs = true")
    inner.write("app/b.py", NEW)
    assert places(inner.report("--base", "main")["new"]) == [("app/b.py", 2)]


def test_the_base_keeps_its_own_layout(stack):
    shutil.move(stack.root / "app", stack.root / "src" / "app")
    stack.configure(files="src")
    assert new_since(stack, "upper") == []


def test_a_base_that_cannot_be_checked_is_no_answer(project):
    project.write("app/b.py", "def (")
    project.commit()
    project.write("app/b.py", "")
    assert "Could not check the merge base" in project.gate("check", "--base=main", expect=2).stderr


def test_an_unknown_ref_is_no_answer(stack):
    assert "git fetch origin" in stack.gate("check", "--base", "nope", expect=2).stderr


def test_no_copy_is_kept_for_a_search_and_replace_to_edit(stack):
    assert new_since(stack, "upper") == []
    assert list(stack.root.rglob("upper.py")) == [stack.root / "app/upper.py"]
    stack.write(".mypy_gate_cache/base/tree/a project/app/b.py", NEW)  # as if a run was killed
    stack.write("app/b.py", NEW)
    assert new_since(stack, "upper") == ["app/b.py"]


def test_runs_against_different_bases_at_once_each_get_their_own(stack):
    refs = {"main": 2, "lower": 1, "upper": 0}
    runs = {ref: stack.start(*GATE, "check", "--format=json", "--base", ref) for ref in refs}
    assert {ref: len(json.loads(run.communicate()[0])["new"]) for ref, run in runs.items()} == refs


@pytest.fixture
def bumped(project, tmp_path):
    """A project whose uncommitted bump of a submodule breaks a call."""
    library = Project(tmp_path / "library")
    library.write("__init__.py", "def f(n: int) -> None: ...\n")
    library.commit()
    project.write("app/b.py", "import lib\nlib.f(1)\n")
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib")
    project.commit()
    project.write("lib/__init__.py", "def f(n: str) -> None: ...\n")
    project.git("commit", "-qam", "bump", cwd="lib")
    return project


def test_the_base_has_the_commit_of_a_submodule_that_it_recorded(bumped):
    assert new_since(bumped, "main") == ["app/b.py"]
    bumped.git("mv", "lib", "moved")
    bumped.write("lib/__init__.py", "def f(n: str) -> None: ...\n")
    assert new_since(bumped, "main") == ["app/b.py"]


def test_a_submodule_without_the_bases_commit_is_no_answer(bumped):
    missing = "1" * 40
    bumped.git("update-index", "--cacheinfo", f"160000,{missing},lib")
    bumped.git("commit", "-qm", "a commit that was never fetched")
    assert f"fetch origin {missing}" in bumped.gate("check", "--base=main", expect=2).stderr


def test_a_submodule_that_is_not_checked_out_is_on_neither_side(bumped):
    bumped.git("submodule", "deinit", "-f", "lib")
    report = bumped.report("--base", "main")
    assert (report["status"], report["known"]) == ("passed", 2)


def test_generated_code_is_todays_on_both_sides_and_the_report_says_so(project):
    project.write(".gitignore", "gen/\nversion.py\n")
    project.write("app/b.py", "from app import version\nfrom app.gen import api\n")
    project.write("app/c.py", "from app.b import api, version\napi.f(version.V)\n")
    project.write("app/gen/__init__.py", "")
    project.commit()
    for value in ("1", "''"):
        project.write("app/version.py", f"V = {value}\n")
        project.write("app/gen/api.py", "def f(n: bytes) -> None: ...\n")
        report = project.report("--base", "main")
        assert (report["new"], report["fixed"], report["known"]) == ([], [], 2)
        (warning,) = report["warnings"]
        assert "app/gen/api.py" in warning
        assert "app/version.py" in warning


def test_files_in_lfs_are_not_downloaded(project, tmp_path):
    project.write(".gitattributes", "*.bin filter=lfs\n")
    project.write("weights.bin", "a pointer")
    project.commit()
    download = f"touch {shlex.quote(str(tmp_path / 'downloaded'))}; cat"
    for key, value in {"smudge": download, "clean": "cat", "required": "true"}.items():
        project.git("config", f"filter.lfs.{key}", value)
    assert new_since(project, "main") == []
    assert not (tmp_path / "downloaded").exists()


def test_the_base_finds_a_folder_beside_the_repository_and_an_ignored_environment(project):
    project.write("../libs/lib.py", "def f(n: int) -> None: ...\n")
    project.write("app/b.py", "import lib\nlib.f('')\n")
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    project.write(".gitignore", ".venv/\n")
    project.configure(mypy='mypy_path = "../libs"\npython_executable = ".venv/bin/python"')
    project.commit()
    report = project.report("--base", "main")
    assert (report["new"], report["fixed"], report["known"]) == ([], [], 2)
    assert (project.root / ".venv/pyvenv.cfg").exists()


def test_old_errors_in_typed_paths_outside_the_configured_ones_are_known(project):
    project.write("tools/old.py", NEW)
    project.commit()
    project.write("tools/new.py", "x: int = ''\n")
    assert places(project.report("tools", "--base", "main")["new"]) == [("tools/new.py", 1)]


@pytest.mark.parametrize("base_has_settings", [True, False])
def test_several_checks_and_platforms_are_compared_each_with_its_own(empty, base_has_settings):
    on_windows = "import sys\nif sys.platform == 'win32':\n    {}\n".format
    config = f"[tool.mypy]\n{SMALL_STDLIB}"
    settings = (
        config
        + """
        [tool.mypy-gate]
        python_versions = ["3.12"]
        platforms = ["linux", "win32"]
        [tool.mypy-gate.checks.core]
        paths = ["app/*.py"]
        [tool.mypy-gate.checks.members]
        each = ["packages/*"]
        platforms = ["win32"]
    """
    )
    empty.write("app/a.py", on_windows("old"))
    own = 'files = ["one.py"]\ndisallow_untyped_defs = true'
    empty.write("packages/one/pyproject.toml", f"{config}\n{own}")
    empty.write("packages/one/one.py", "def old(): ...\n")
    empty.write("pyproject.toml", settings if base_has_settings else config)
    empty.commit()
    empty.write("pyproject.toml", settings + '[tool.mypy-gate.checks.added]\npaths = ["tools"]\n')
    empty.write("tools/t.py", NEW)
    empty.write("app/b.py", on_windows("fresh"))
    empty.write("packages/one/one.py", "def old(): ...\ndef fresh(x): ...\n")
    report = empty.report("--base", "main")
    assert [(error["path"], error["line"], error["platforms"]) for error in report["new"]] == [
        ("app/b.py", 3, ["win32"]),
        ("packages/one/one.py", 2, ["win32"]),
        ("tools/t.py", 2, ["linux", "win32"]),
    ]
    assert (report["known"], report["fixed"]) == (2, [])
