"""After any change, a cached run says what an uncached one does."""

import os
import shutil

import pytest
from harness import NEW, OLD, Project

LIBRARY = "def f(n: int) -> None: ...\n"


def edit_keeping_size_and_time(file, old, new):
    before = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def install(project, name, code, typed=True):
    project.write(f"../site-packages/{name}/__init__.py", code)
    if typed:
        project.write(f"../site-packages/{name}/py.typed", "")


CHANGES = {
    "a source": lambda p: p.write("app/a.py", NEW),
    "an import outside the paths": lambda p: p.write("outside.py", LIBRARY.replace("int", "str")),
    "the same size and time": lambda p: edit_keeping_size_and_time(
        p.root / "outside.py", "int", "str"
    ),
    "a deleted module": lambda p: (p.root / "outside.py").unlink(),
    "a stub that shadows": lambda p: p.write("outside.pyi", "def f() -> None: ...\n"),
    "a module that shadows a package": lambda p: p.write("library.py", "def f() -> None: ...\n"),
    "a missing import satisfied": lambda p: p.write("absent.py", "def f() -> None: ...\n"),
    "a missing submodule satisfied": lambda p: p.write("app/later.py", ""),
    "a package installed": lambda p: install(p, "absent", LIBRARY, typed=False),
    "a package upgraded": lambda p: install(p, "library", LIBRARY.replace("int", "str")),
    "a package removed": lambda p: shutil.rmtree(p.root.parent / "site-packages/library"),
    "a moved package": lambda p: [
        shutil.move(p.root / "app", p.root / "src/app"),
        p.write("src/x.py", ""),
    ],
    "the config": lambda p: p.write(
        "mypy.ini", "[mypy]\nfiles = app\nignore_missing_imports = True"
    ),
    "args": lambda p: p.configure('args = ["--ignore-missing-imports"]'),
    "MYPYPATH": lambda p: p.write("../stubs/absent.pyi", "") and {"MYPYPATH": "../stubs"},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(project, change):
    project.write("pyproject.toml", '[tool.mypy]\nfiles = ["**/app"]\n')
    (project.root / "src").mkdir()
    project.write("outside.py", LIBRARY)
    install(project, "library", LIBRARY)
    project.write(
        "app/b.py",
        "import absent, library, outside\nfrom . import later\n"
        "absent.f(1)\nlibrary.f(1)\noutside.f(1)\n",
    )
    # 3.8 has the oldest mypy, whose cache the gate completes; 3.12 has the installed one.
    args, env = ("--python", "3.8,3.12"), {"PYTHONPATH": project.root.parent / "site-packages"}
    before = project.report(*args, env=env)["new"]
    variables = CHANGES[change](project)
    env.update(variables if isinstance(variables, dict) else {})
    cached = project.report(*args, env=env)
    assert cached["status"] == "failed"
    assert cached["new"] != before
    assert cached == project.report(*args, "--no-cache", env=env)


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.12"])
def test_import_errors_outlive_an_edit_of_something_else_that_is_imported(project, version):
    project.write("app/b.py", "import absent\nfrom app import a\n")
    project.write("app/c.py", NEW)
    project.write("app/d.py", "import absent  # type: ignore\nfrom app import a\n")
    project.configure(mypy="warn_unused_ignores = true")
    project.gate("update", "--python", version)
    project.write("app/a.py", OLD + "EXTRA = 1\n")
    report = project.report("--python", version)
    assert (report["known"], report["new"], report["fixed"]) == (3, [], [])


@pytest.mark.parametrize("version", ["3.8", "3.12"])
def test_modules_whose_errors_are_ignored_are_followed_through_edits(project, version):
    project.configure(mypy='overrides = [{module = "app.quiet", ignore_errors = true}]')
    project.write("app/quiet.py", "from app import b\n" + NEW)
    for first_line, expected in [
        ("", 2),
        ("# mypy: ignore-errors", 1),
        ("# type: ignore", 1),
        ("", 2),
    ]:
        project.write("app/b.py", f"{first_line}\nfrom app import quiet\n{NEW}")
        assert len(project.report("--python", version)["new"]) == expected
        project.write("app/c.py", f"# after {first_line}")
        assert len(project.report("--python", version)["new"]) == expected


@pytest.mark.parametrize("edited", ["hook.py", "helper.py", "data.txt"])
def test_a_change_to_a_plugin_or_to_what_it_reads_is_seen(project, edited):
    project.write("helper.py", "WORD = 'uno'\n")
    project.write("data.txt", "uno")
    project.write("app/a.py", "len('')\n")
    project.plugin(
        """
        sys.path.append(".")
        import helper
        from mypy import plugin as api
        text = "uno" + helper.WORD + open("data.txt").read()
        class Complainer(api.Plugin):
            def get_function_hook(self, name):
                def hook(context):
                    context.api.fail(text, context.context)
                    return context.default_return_type
                return hook if name == "builtins.len" else None
        api.Plugin = Complainer
        """
    )
    assert project.report()["new"][0]["message"] == "unounouno"
    edit_keeping_size_and_time(project.root / edited, "uno", "two")
    assert "two" in project.report()["new"][0]["message"]


def test_mypy_runs_only_when_it_must_even_in_a_fresh_checkout(project, tmp_path):
    runs = tmp_path / "runs"
    project.plugin(f"open({str(runs)!r}, 'a').write('x')")
    project.gate("update")
    project.write("notes.md", "unrelated")
    project.gate("check")
    shutil.copytree(project.root, tmp_path / "fresh", copy_function=shutil.copyfile)
    Project(tmp_path / "fresh").gate("check")
    assert runs.read_text() == "x"
    project.gate("check", "--no-cache")
    assert runs.read_text() == "xx"


@pytest.mark.parametrize("version", ["3.9", "3.12"])
def test_a_change_to_a_grandparent_class_is_seen(project, version):
    method = "    def run(self) -> None: ...\n"
    project.write("app/base.py", "class Base:\n" + method)
    project.write("app/mid.py", "import app.base\nclass Mid(app.base.Base): ...\n")
    project.write("app/leaf.py", "import app.mid\nclass Leaf(app.mid.Mid):\n" + method)
    project.gate("update", "--python", version)
    project.write("app/base.py", "class Base:\n" + method.replace("self", "self, force: bool"))
    assert [error["code"] for error in project.report("--python", version)["new"]] == ["override"]
