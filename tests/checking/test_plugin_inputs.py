"""What a mypy plugin reads is an input, for as long as any result of that run is reused."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

# The plugin reads when mypy checks the call in app/a.py, and not in runs that reuse that module.
PLUGIN = """
sys.path.append(".")
from mypy import plugin as api
def read():
{}
class Reader(api.Plugin):
    def get_function_hook(self, name):
        def hook(context):
            context.api.fail(str(read()), context.context)
            return context.default_return_type
        return hook if name == "app.a.query" else None
api.Plugin = Reader
"""


def with_reader(project, *lines):
    project.write("app/a.py", "def query() -> None: ...\nquery()\n")
    project.plugin(PLUGIN.format("\n".join(f"    {line}" for line in lines)))


def said(project, **options):
    (error,) = project.report(**options)["new"]
    return error["message"]


def is_cached(project):
    return "cached, as none" in project.gate("check", "--verbose", expect=1).stderr


@pytest.fixture
def in_memory():
    folder = tempfile.mkdtemp(dir="/dev/shm" if os.path.isdir("/dev/shm") else None)
    yield Path(folder)
    shutil.rmtree(folder)


def test_a_change_to_a_plugin_or_to_what_it_reads_is_seen_after_a_warm_run(project, in_memory):
    project.write("helper.py", "WORD = 'a'\n")
    project.write("schemas/a", "")
    (in_memory / "data").write_text("a")
    with_reader(
        project,
        "import helper, importlib.util",
        f"return 'own:a', helper.WORD, open({str(in_memory / 'data')!r}).read(), \\",
        "    os.listdir('schemas'), os.environ.get('SCHEMA'), os.path.lexists('flag'), \\",
        "    bool(importlib.util.find_spec('local_settings'))",
    )
    env, values = {}, ["own:a", "a", "a", ["a"], None, False, False]
    assert said(project) == str(tuple(values))
    hook = project.root / "hook.py"
    changes = [
        ("own:b", lambda: hook.write_text(hook.read_text().replace("own:a", "own:b"))),
        ("b", lambda: project.write("helper.py", "WORD = 'b'\n")),
        ("b", lambda: (in_memory / "data").write_text("b")),
        ([], lambda: (project.root / "schemas/a").unlink()),
        ("b", lambda: env.update(SCHEMA="b")),
        (True, lambda: project.write("flag", "")),
        (True, lambda: project.write("local_settings.py", "")),
    ]
    for number, (value, change) in enumerate(changes):
        project.write("app/other.py", f"x = {number}\n")
        assert said(project, env=env) == str(tuple(values))
        change()
        values[number] = value
        assert said(project, env=env) == str(tuple(values))


def test_only_the_tables_that_a_plugin_uses_are_its_inputs(project):
    toml = "tomllib" if sys.version_info >= (3, 11) else "tomli"
    with_reader(
        project,
        f"import {toml} as toml",
        "with open('pyproject.toml', 'rb') as file:",
        "    return toml.load(file).get('tool', {}).get('schema')",
    )
    settings = (project.root / "pyproject.toml").read_text()
    assert said(project) == "None"
    project.write("pyproject.toml", settings + "[project]\nversion = '2'\n")
    assert is_cached(project)
    project.write("pyproject.toml", settings + "[tool.schema]\nsize = 1\n")
    assert said(project) == "{'size': 1}"


def test_a_plugin_that_copies_the_environment_depends_on_all_of_it(project):
    with_reader(project, "return os.environ.copy().get('SCHEMA')")
    assert (said(project), said(project, env={"SCHEMA": "b"})) == ("None", "b")


def test_a_plugin_that_runs_another_program_is_never_cached(project):
    project.write("data", "a")
    with_reader(project, "return os.popen('cat data').read()")
    assert said(project) == "a"
    project.write("data", "b")
    assert said(project) == "b"
