"""Comparing with a merge base."""

import shutil

import pytest
from harness import NEW, Project, places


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


def test_an_unknown_ref_and_a_shallow_clone_name_the_command_that_helps(stack, tmp_path):
    assert "git fetch origin" in stack.gate("check", "--base", "nope", expect=2).stderr
    stack.git("clone", "-q", "--depth=1", "--no-single-branch", stack.root.as_uri(), tmp_path / "c")
    clone = Project(tmp_path / "c")
    assert "git fetch --unshallow" in clone.gate("check", "--base=origin/main", expect=2).stderr
    clone.git("fetch", "--unshallow")
    assert new_since(clone, "origin/lower") == ["app/upper.py"]
