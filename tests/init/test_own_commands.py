"""Finding the mypy command that a project already runs."""

import shlex

import pytest

from pytest_mypy_gate.init import own_commands

WORKFLOW = ".github/workflows/ci.yml"
HOOKS = ".pre-commit-config.yaml"
MIRROR = "repos:\n- repo: mirrors-mypy\n  hooks:\n  - id: mypy\n"
STEPS = "jobs:\n  types:\n    steps:\n"
# Each case has a file, its text, and the line and the arguments of its command.
READABLE = [
    (
        "tox.ini",
        "[testenv:t]\ndeps = mypy\ncommands = mypy --strict {posargs:app}\n",
        3,
        "--strict app",
    ),
    (
        "tox.ini",
        "[testenv]\ncommands =\n  pytest\n  py311: python -m mypy \\\n    {toxinidir}/app\n",
        4,
        "app",
    ),
    ("tox.toml", '[env.t]\ndeps = ["mypy"]\ncommands = [["mypy", "app"]]\n', 3, "app"),
    (
        "pyproject.toml",
        '[tool.tox]\nlegacy_tox_ini = """\n[testenv]\ncommands = mypy app\n"""\n',
        4,
        "app",
    ),
    (
        "noxfile.py",
        'ALL = ["a", "b"]\ndef t(s):\n    s.install("mypy")\n    s.run("mypy", *ALL)\n',
        4,
        "a b",
    ),
    (
        "Makefile",
        "SRC := app\nRUN = uv run\nlint:\n\t@$(RUN) mypy $(SRC) 'my dir'\n",
        4,
        "app 'my dir'",
    ),
    (HOOKS, f"{MIRROR}    args: [--strict]\n    files: ^(app|lib)/\n", 4, "--strict app lib"),
    (HOOKS, MIRROR, 4, "--ignore-missing-imports --scripts-are-modules"),
    (HOOKS, f"{MIRROR}    entry: poetry run mypy app\n    pass_filenames: false\n", 4, "app"),
    (
        WORKFLOW,
        f"{STEPS}    - run: |\n        pip install mypy\n        mypy app 2>&1 | tee log\n",
        6,
        "app",
    ),
    (
        WORKFLOW,
        f"{STEPS}    - name: mypy\n      run: uv run --with mypy mypy -p app\n",
        5,
        "-p app",
    ),
    (".gitlab-ci.yml", "types:\n  script:\n    - mypy --version\n    - mypy app\n", 4, "app"),
]
UNREADABLE = [
    ("Makefile", "lint:\n\tmypy $(shell git ls-files)\n", "computed"),
    ("noxfile.py", 'def t(s):\n    s.run("mypy", *find())\n', "computed"),
    (WORKFLOW, f"{STEPS}    - run: mypy ${{{{ matrix.folder }}}}\n", "computed"),
    (WORKFLOW, f"{STEPS}    - run: mypy .\n      working-directory: api\n", "another folder"),
    ("Makefile", "lint:\n\tcd api && mypy .\n", "another folder"),
    ("Makefile", "lint:\n\tMYPYPATH=src mypy .\n", "MYPYPATH"),
    (HOOKS, f"{MIRROR}    files: ^app/[a-m].*\n", "regular expression"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("file", "text", "line", "args"), READABLE)
def test_a_command_is_quoted_with_its_place(empty, file, text, line, args, newline):
    empty.write(file, text.replace("\n", newline).encode("utf-8-sig"))
    (found,) = own_commands.find(empty.root)
    assert (found.file, found.line, found.call) == (file, line, (tuple(shlex.split(args)), ""))


@pytest.mark.parametrize(("file", "text", "obstacle"), UNREADABLE)
def test_a_command_that_takes_more_than_reading_says_why(empty, file, text, obstacle):
    empty.write(file, text.encode())
    (found,) = own_commands.find(empty.root)
    assert obstacle in found.call.obstacle


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("Makefile", "mypy: deps\n\t# mypy app\n\trm -rf .mypy_cache\n\techo mypy app\n"),
        (WORKFLOW, f"{STEPS}    - run: pip install mypy && tox -e mypy && make mypy\n"),
        (WORKFLOW, "mypy: [unclosed"),
        (HOOKS, "repos: # mypy\n"),
        (HOOKS, "repos:\n- mypy\n"),
        (HOOKS, "repos:\n- repo: local\n  hooks: # mypy\n"),
        ("tox.ini", "mypy"),
        ("tox.toml", "env = 'mypy'"),
        ("noxfile.py", "print 'mypy'"),
    ],
)
def test_a_mention_of_mypy_or_a_broken_file_is_no_command(empty, file, text):
    empty.write(file, text.encode())
    assert own_commands.find(empty.root) == []
