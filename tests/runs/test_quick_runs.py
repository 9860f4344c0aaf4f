"""After these changes, a quick run says on its own what cold mypy does."""

import os
import re
import shutil
import sys

import pytest
from generated import compare
from harness import NEW, OLD, REPOSITORY, SMALL_STDLIB, Project, environment, plain_mypy

LIBRARY = "def f(n: int) -> None: ...\n"
RELEASES = "3.8,3.9,3.12"  # a target for each mypy release


def edit_keeping_size_and_time(file, old, new):
    before = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def install(project, name, code, typed=True):
    project.write(f"../site-packages/{name}/__init__.py", code)
    if typed:
        project.write(f"../site-packages/{name}/py.typed", "")


def quick_report(project, *args, **options):
    report = project.report("--quick", *args, **options)
    assert report["status"] != "incomplete", report
    return report


def errors(project, versions="3.12", **options):
    """Return `file:line code` for each error, having checked that all the versions have it."""
    report = quick_report(project, "--python", versions, **options)
    assert all(error["versions"] == versions.split(",") for error in report["new"]), report
    return {f"{os.path.basename(e['path'])}:{e['line']} {e['code']}" for e in report["new"]}


def effort(project, *args, **options):
    """Return how many modules mypy checked, or None if it did not run."""
    done = project.gate("list", "--quick", "--verbose", *args, **options).stderr
    assert "# mypy " in done, done
    checked = re.search(r"mypy checked (\d+) of", done)
    return checked and int(checked[1])


def test_each_kind_of_change_is_seen(empty):
    project, env = empty, {"PYTHONPATH": empty.root.parent / "site-packages"}
    project.write("pyproject.toml", f'[tool.mypy]\nfiles = ["**/app"]\n{SMALL_STDLIB}\n')
    project.write("app/__init__.py", "")
    project.write("outside.py", LIBRARY)
    (project.root / "src").mkdir()
    install(project, "library", LIBRARY)
    project.write(
        "app/b.py",
        "import absent\nimport library\nimport outside\nfrom . import later\n"
        "absent.f(1)\nlibrary.f(1)\noutside.f(1)\n",
    )
    # 3.8 has the oldest mypy, whose cache the gate completes; 3.12 has the installed one.
    expected = {"b.py:1 import-not-found", "b.py:4 attr-defined"}
    assert errors(project, "3.8,3.12", env=env) == expected

    def seen(gone=(), come=()):
        assert expected >= set(gone)
        expected.difference_update(gone)
        expected.update(come)
        assert errors(project, "3.8,3.12", env=env) == expected

    project.write("app/a.py", NEW)
    seen(come=["a.py:2 name-defined"])
    edit_keeping_size_and_time(project.root / "outside.py", "int", "str")
    seen(come=["b.py:7 arg-type"])
    project.write("outside.pyi", "def f() -> None: ...\n")
    seen(["b.py:7 arg-type"], ["b.py:7 call-arg"])
    for name in ("outside.py", "outside.pyi"):
        (project.root / name).unlink()
    seen(["b.py:7 call-arg"], ["b.py:3 import-not-found"])
    project.write("app/later.py", "")
    seen(["b.py:4 attr-defined"])
    install(project, "absent", LIBRARY, typed=False)
    seen(["b.py:1 import-not-found"], ["b.py:1 import-untyped"])
    project.write("absent.py", "def f() -> None: ...\n")
    seen(["b.py:1 import-untyped"], ["b.py:5 call-arg"])
    install(project, "library", LIBRARY.replace("int", "str"))
    seen(come=["b.py:6 arg-type"])
    project.write("library.py", "def f() -> None: ...\n")
    seen(["b.py:6 arg-type"], ["b.py:6 call-arg"])
    (project.root / "library.py").unlink()
    shutil.rmtree(project.root.parent / "site-packages/library")
    seen(["b.py:6 call-arg"], ["b.py:2 import-not-found"])
    project.write("../stubs/outside.pyi", LIBRARY)
    env["MYPYPATH"] = "../stubs"
    seen(["b.py:3 import-not-found"])

    shutil.move(project.root / "app", project.root / "src/app")
    moved = quick_report(project, "--python", "3.8,3.12", env=env)["new"]
    cold = plain_mypy(project.root, "3.12", env=environment(**env))
    assert {(e["path"], e["line"], e["code"]) for e in moved} == cold


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p.configure(mypy="ignore_missing_imports = true"),
        lambda p: p.configure('args = ["--ignore-missing-imports"]'),
    ],
    ids=["config", "args"],
)
def test_a_change_of_options_is_seen(project, change):
    project.write("app/a.py", "import absent\n")
    assert errors(project) == {"a.py:1 import-not-found"}
    change(project)
    assert errors(project) == set()


def test_errors_that_arrive_through_indirect_imports_are_seen(project):
    env = {"PYTHONPATH": project.root.parent / "site-packages"}
    method = "    def run(self) -> None: ...\n"
    field = "class Field:\n    def __set__(self, o: object, value: int) -> None: ...\n"
    field += "    def __get__(self, o: object, t: object) -> int: return 0\n"
    inferred = "class Base:\n    def __init__(self) -> None:\n        self.size = 0\n"
    install(project, "outer", "import inner\nSIZE = inner.SIZE\n")
    project.configure(mypy='mypy_path = "stubs"')
    files = {
        "app/a.py": "",
        "app/base.py": "class Base:\n" + method,
        "app/mid.py": "import app.base\nclass Mid(app.base.Base): ...\n",
        "app/leaf.py": "import app.mid\nclass Leaf(app.mid.Mid):\n" + method,
        "app/field.py": field,
        "app/model.py": "import app.field\nclass Row:\n    size = app.field.Field()\n",
        "app/fill.py": "import app.model\napp.model.Row().size = 1\n",
        "stubs/inner.pyi": "SIZE: int\n",
        "app/size.py": "import outer\nsize: int = outer.SIZE\n",
        "app/first.py": inferred,
        "app/second.py": "import app.first\nclass Mid(app.first.Base): ...\n",
        "app/third.py": "import app.second\nclass Leaf(app.second.Mid):\n    size: int\n",
    }
    for path, text in files.items():
        project.write(path, text)
    assert errors(project, RELEASES, env=env) == set()
    project.write("app/base.py", "class Base:\n" + method.replace("self", "self, force: bool"))
    project.write("app/field.py", field.replace("value: int", "value: str"))
    project.write("stubs/inner.pyi", "SIZE: str\n")
    project.write("app/first.py", inferred.replace("= 0", "= ''"))  # only a body changes
    assert errors(project, RELEASES, env=env) == {
        *("leaf.py:3 override", "fill.py:2 assignment"),
        *("size.py:2 assignment", "third.py:3 assignment"),
    }


def test_a_module_that_leaves_the_imports_and_comes_back_is_checked_again(project):
    project.write("app/a.py", LIBRARY)
    project.write("legacy.py", "from app.a import f\nf(1)\n")
    for path, text in [("b", "import legacy\n"), ("b", ""), ("a", LIBRARY.replace("int", "str"))]:
        project.write(f"app/{path}.py", text)
        assert errors(project, "3.8,3.12") == set()
    project.write("app/b.py", "import legacy\n")
    assert errors(project, "3.8,3.12") == {"legacy.py:2 arg-type"}


def test_a_submodule_that_only_another_module_imported_is_missed_when_that_stops(project):
    project.write("app/a.py", "import app.gone  # type: ignore\n")
    project.write("app/b.py", "import app\napp.gone.f()\n")
    assert errors(project, "3.8") == set()
    project.write("app/a.py", "")
    assert errors(project, "3.8") == {"b.py:2 attr-defined"}


@pytest.mark.stdlib
def test_a_submodule_that_is_not_imported_is_seen_as_in_a_cold_run(project):
    project.write("app/b.py", "import app\n")
    project.write("app/late.py", "import app.b\n")  # so that mypy takes it after app.a
    for number in range(2):
        project.write("app/a.py", f"import app\ndef f() -> None:\n    print(app.late, {number})\n")
        project.write("app/last.py", f"import app.late\nx = {number}\n")
        assert errors(project, "3.8") == set()


def test_import_errors_outlive_an_edit_of_something_else_that_is_imported(project):
    project.write("app/b.py", "import absent\nfrom app import a\n")
    project.write("app/c.py", NEW)
    project.write(
        "app/d.py", "# mypy: warn-unused-ignores\nimport no  # type: ignore\nimport app.a"
    )
    before = errors(project, RELEASES)
    project.write("app/a.py", OLD + "EXTRA = 1\n")
    assert errors(project, RELEASES) == before
    assert before == {"a.py:2 return-value", "b.py:1 import-not-found", "c.py:2 name-defined"}


def test_modules_whose_errors_are_ignored_are_followed_through_edits(project):
    project.write("app/quiet.py", "# mypy: ignore-errors\nfrom app import b\n" + NEW)
    for first_line, count in [("# mypy: ignore-errors", 1), ("# type: ignore", 1), ("", 2)]:
        project.write("app/b.py", f"{first_line}\nfrom app import quiet\n{NEW}")
        assert len(errors(project, "3.8,3.12")) == count
        project.write("app/c.py", f"# after {first_line}")
        assert len(errors(project, "3.8,3.12")) == count


def test_generated_projects_get_the_errors_of_cold_mypy(empty):
    assert list(filter(None, compare(empty.root, 4, 18, seed=1, stdlib=SMALL_STDLIB))) == []


def test_a_stash_and_pop_during_the_run_does_not_poison_the_cache(project, tmp_path):
    project.plugin(
        f"""
        from mypy import plugin as api
        def write(path, text):
            descriptor = os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_CREAT)
            os.write(descriptor, text.encode())
        is_first = not os.path.exists({str(tmp_path / "stashed")!r})
        write({str(tmp_path / "stashed")!r}, "")
        class Stasher(api.Plugin):
            def report_config_data(self, context):
                if is_first and context.id == "app.a" and not context.is_check:
                    write("app/a.py", {OLD!r})
        if is_first:
            write("app/a.py", "")
        api.Plugin = Stasher
        """
    )
    assert errors(project) == errors(project) == {"a.py:2 return-value"}


def test_a_cache_written_by_other_code_of_ours_is_not_trusted(project, tmp_path):
    ours = shutil.copytree(REPOSITORY / "pytest_mypy_gate", tmp_path / "clone/pytest_mypy_gate")
    env = {"PYTHONPATH": ours.parent}
    effort(project, env=env)
    assert effort(project, env=env) is None
    with (ours / "util/paths.py").open("a") as file:
        file.write("# a later commit with the same version\n")
    assert effort(project, env=env) > 5


@pytest.mark.stdlib
def test_mypy_does_only_the_work_that_it_must(project, tmp_path):
    env = {"PYTHONPATH": tmp_path / "site-packages"}
    install(project, "library", LIBRARY)
    project.write("app/b.py", "import app.a\n")
    project.write("app/c.py", "import app.b\n")
    project.write("app/d.py", "import library\n")
    effort(project, env=env)
    project.write("notes.md", "unrelated")
    project.configure(gate='# a comment\n[project]\nversion = "2"\n[tool.other]\nx = 1')
    install(project, "unrelated", LIBRARY)
    assert effort(project, env=env) is None
    project.write("app/a.py", OLD + "EXTRA = 1\n")
    assert effort(project, env=env) == 3
    project.write("app/a.py", OLD + "EXTRA = 2\n")  # mypy would find the interface unchanged
    assert effort(project, env=env) == 3
    project.write("app/c.py", "import app.b\nimport os\n")
    assert effort(project, env=env) < 5
    install(project, "library", LIBRARY + "EXTRA = 1\n")
    assert effort(project, env=env) == 2
    assert effort(project, "--no-cache", env=env) > 10


def test_a_copied_cache_does_not_go_on_looking_beside_the_old_folder(project, tmp_path):
    project.configure(mypy='mypy_path = "$MYPY_CONFIG_FILE_DIR/../libs"')
    project.write("../libs/shared.py", LIBRARY)
    project.write("app/a.py", "import shared\nshared.f(1)\n")
    assert errors(project) == set()
    copy = Project(shutil.copytree(project.root, tmp_path / "copy/project", symlinks=True))
    copy.write("../libs/shared.py", LIBRARY.replace("int", "str"))
    assert errors(copy) == {"a.py:2 arg-type"}


def test_a_change_of_the_environment_behind_an_interpreters_name_is_seen(project):
    for name in ("one", "two"):
        project.run(sys.executable, "-m", "venv", "--without-pip", name)
    shim = project.write("shims/python", '#!/bin/sh\nexec "$(cat chosen)/bin/python" "$@"\n')
    shim.chmod(0o755)
    project.configure('environments = {"3.12" = "shims/python"}')
    project.write("app/a.py", "import generated\ngenerated.f('')\n")
    site = next(project.root.glob("two/lib/*/site-packages"))
    project.write(site / "generated.pth", f"{project.root.parent / 'out'}\n")
    project.write("chosen", "two")
    assert errors(project) == {"a.py:1 import-not-found"}
    project.write("../out/generated/py.typed", "")
    project.write("../out/generated/__init__.py", LIBRARY)
    assert errors(project) == {"a.py:2 arg-type"}
    project.write("chosen", "one")
    assert errors(project) == {"a.py:1 import-not-found"}
