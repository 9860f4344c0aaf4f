"""Code that is not on disk, or is not the code that it seems to be; and git's own ways."""

import shutil
import site
import sys

import pytest
from harness import GATE, NEW, OLD, REPOSITORY, Project, places

TAKES_INT, TAKES_STR = (f"def f(x: {kind}) -> None: ...\n" for kind in ("int", "str"))


def clone(project, *flags):
    project.git("clone", "-q", *flags, project.root.as_uri(), "../clone")
    return Project(project.root.with_name("clone"))


def assert_kept(project):
    report = project.report(command="prune")
    assert (report["status"], report["removed"]) == ("passed", [])
    assert [error["path"] for error in report["unchecked"]] == ["app/part/b.py"]
    assert len(project.entries()) == 2


def test_entries_outside_a_sparse_checkout_are_unchecked(project):
    project.write("app/part/b.py", NEW)
    project.write("app/other/c.py", "")
    project.gate("update")
    project.commit()
    project.git("sparse-checkout", "init", "--cone")
    project.git("sparse-checkout", "set", "app/other")
    assert_kept(project)


def test_entries_in_a_submodule_that_is_not_checked_out_are_unchecked(project):
    part = Project(project.root / "app/part")
    part.write("b.py", NEW)
    part.commit()
    project.write(".gitmodules", '[submodule "p"]\npath = app/part\nurl = ./app/part\n')
    project.gate("update")
    project.commit()
    assert_kept(clone(project))


def make_environment(project, folder, *more_paths):
    project.run(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = next(folder.glob("lib/*/site-packages"))
    paths = [*site.getsitepackages(), REPOSITORY, *more_paths]
    project.write(packages / "paths.pth", "".join(f"{path}\n" for path in paths))
    return packages


@pytest.fixture
def caller(project):
    """A project whose code calls its own library, which is in lib/src."""
    project.write("lib/pyproject.toml", "")
    project.write("lib/src/lib/py.typed", "")
    project.write("lib/src/lib/__init__.py", TAKES_INT)
    project.write("app/b.py", "import lib\nlib.f(1)\n")
    project.commit()
    project.write("lib/src/lib/__init__.py", TAKES_STR)
    return project


def test_the_base_has_its_own_code_in_a_checkout_under_the_prefix(caller, tmp_path):
    make_environment(caller, tmp_path, caller.root / "lib/src")
    done = caller.run(tmp_path / "bin/python", *GATE[1:], "check", "--base=main", expect=1)
    assert "app/b.py:2:7" in done.stdout


@pytest.mark.parametrize("installed", [TAKES_INT, TAKES_STR], ids=["stale", "today's"])
def test_each_commit_has_its_own_code_of_a_member_that_is_installed(caller, tmp_path, installed):
    packages = make_environment(caller, tmp_path / "env")
    shutil.copytree(caller.root / "lib/src/lib", packages / "lib")
    caller.write(packages / "lib/__init__.py", installed)
    done = caller.run(tmp_path / "env/bin/python", *GATE[1:], "check", "--base=main", expect=1)
    assert "app/b.py:2:7" in done.stdout


def test_mypypath_leads_to_the_same_sibling_from_both_commits(project):
    stubs = project.write(f"{project.root}-stubs/lib.pyi", TAKES_STR).parent
    project.write("app/b.py", "import lib\nlib.f(1)\n")
    project.commit()
    report = project.report("--base=main", env={"MYPYPATH": stubs})
    assert (report["status"], report["known"]) == ("passed", 2)


def test_a_named_file_whose_errors_are_switched_off_says_so(project):
    project.write("app/a.py", f"# mypy: ignore-errors\n{OLD}")
    assert "app/a.py is not checked, because" in project.gate("check", "app/a.py").stdout


@pytest.mark.parametrize("args", [[], ["--base=main"], ["--baseline-at=main"]])
def test_a_refusal_is_an_error_in_gits_words(project, args):
    project.write("pyproject.toml", "")
    project.commit()
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": 1, "GIT_CONFIG_NOSYSTEM": 1}
    done = project.gate("check", "--python=3.12", *args, env=env, expect=2)
    assert "safe.directory" in done.stdout + done.stderr


@pytest.mark.parametrize("variable", ["LITERAL_PATHSPECS", "ICASE_PATHSPECS", "DIR", "INDEX_FILE"])
def test_gits_variables_change_nothing(adopted, variable):
    adopted.commit()
    adopted.write("app/b.py", NEW)
    adopted.gate("update")
    report = adopted.report("--baseline-at=main", env={f"GIT_{variable}": 1})
    assert places(report["new"]) == [("app/b.py", 2)]


def test_a_personal_ignore_list_hides_no_tracked_file(project):
    project.configure(mypy="exclude_gitignore = true")
    project.commit()
    project.write(".git/info/exclude", "a.py\nscratch.py\n")
    project.write("app/scratch.py", NEW)
    (error,) = project.report("--python=3.8,3.12")["new"]
    assert (error["path"], error["versions"]) == ("app/a.py", ["3.8", "3.12"])


@pytest.mark.parametrize("mode", ["--base", "--baseline-at"])
def test_a_merge_commit_at_depth_2_has_its_base(adopted, mode):
    adopted.commit()
    adopted.git("checkout", "-qb", "topic")
    adopted.write("app/b.py", NEW)
    adopted.commit()
    adopted.git("checkout", "-q", "main")
    adopted.git("commit", "--allow-empty", "-m", "meanwhile")
    adopted.git("merge", "--no-edit", "topic")
    assert places(clone(adopted, "--depth=2").report(mode, "HEAD^1")["new"]) == [("app/b.py", 2)]


def test_a_partial_clone_fetches_the_base_in_one_go(project, tmp_path):
    for text in ("old", "new"):
        for number in range(12):
            project.write(f"app/m{number}.py", f"{text} = {number}\n")
        project.commit()
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("config", "uploadpack.allowAnySHA1InWant", "true")  # for git before 2.26
    clone(project, "--filter=blob:none").gate(
        "check", "--base=HEAD^", env={"GIT_TRACE": tmp_path / "trace"}
    )
    assert (tmp_path / "trace").read_text().count("built-in: git fetch") <= 2
