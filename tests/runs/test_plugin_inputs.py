"""What a mypy plugin reads is an input, for as long as any result of that run is reused."""

import os
import shutil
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


def said(project, *args, **options):
    (error,) = project.report(*args, **options)["new"]
    return error["message"]


def is_cached(project, *args, **options):
    return project.gate("check", "--verbose", *args, expect=1, **options).stderr.endswith(
        ": cached\n"
    )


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
        assert said(project, "--quick", env=env) == str(tuple(values))
        change()
        values[number] = value
        assert said(project, "--quick", env=env) == str(tuple(values))


def test_a_plugins_table_in_the_config_is_an_input(project):
    with_reader(project, "return 'size' in open('pyproject.toml').read()")
    assert said(project) == "False"
    with (project.root / "pyproject.toml").open("a") as file:
        file.write("[tool.schema]\nsize = 1\n")
    assert said(project) == "True"


def test_a_copy_of_the_environment_makes_every_variable_an_input(project):
    with_reader(project, "return dict(os.environ).get('COPIED')")
    assert said(project) == "None"
    assert is_cached(project)
    assert said(project, env={"COPIED": "b"}) == "b"


def test_only_quick_runs_reuse_what_a_plugin_learnt_from_a_program(project):
    project.write("data", "a")
    with_reader(project, "return os.popen('cat data').read()")
    assert said(project, "--quick") == "a"
    assert "checked 0 of" in project.gate("check", "--quick", "--verbose", expect=1).stderr
    for text in "bc":
        project.write("data", text)
        assert said(project) == text
