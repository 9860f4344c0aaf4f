"""The project's own mypy command: asking the user for it, and taking it as it was pasted."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from pytest_mypy_gate.settings import checks, mypy_config
from pytest_mypy_gate.util import GateError, abridged, git
from pytest_mypy_gate.util.files import read_if_present
from pytest_mypy_gate.util.paths import has_code, relative

_SCRIPTS = (
    *("tox.ini", "tox.toml", "noxfile.py", "*[Mm]akefile", "*.mk", "[Jj]ustfile", "scripts/*.sh"),
    *(".pre-commit-config.y*ml", ".github/workflows/*.y*ml", ".gitlab-ci.yml", ".travis.yml"),
    *("azure-pipelines.y*ml", ".circleci/config.yml"),
)
# In these, only some sections hold commands. The others name mypy to configure or install it.
_SHARED_FILES = ("pyproject.toml", "setup.cfg")
_SECTION_WITH_COMMANDS = re.compile(r"\[+(tox|testenv|tool\.(tox|poe|hatch\.envs|pdm\.scripts))\b")

_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?<![^\s@])#.*|^;.*""")  # or, first, a string
# Not in a longer name, such as mypy-gate, mypy.ini or .mypy_cache. mypy.sh may well run it.
_MENTION = re.compile(r"(?<![\w.])(?<!\w-)mypy(?![\w-]|\.(?!exe\b|sh\b|py\b)\w)", re.I)
# A URL, and the value of a variable or a flag that is named like a secret, are not quoted.
_SECRET = re.compile(
    r"""(://|(?:token|secret|pass|key|auth|credential)\w*["']?\s*[=:]\s*|-(?:token|password)\s+)"""
    r"""(?:"[^"]*"|'[^']*'|\S+)""",
    re.I,
)
_LONGEST_QUOTE = 200  # characters
_NOT_CARRIED = {
    r"\bMYPYPATH\b": "MYPYPATH ({}): set `mypy_path` in mypy's config.",
    r"change_?dir|chdir|working.?directory|\bcd\s|--directory|\bmake -C": (
        "A working folder ({}): give paths, and --config-file, from the project's root."
    ),
    r"\b(deps|extras|dependency_groups|additional_dependencies|install|sync)\b(?!-)|--with\b": (
        "Extra packages ({}): install those that mypy needs first."
    ),
    r"mirrors-mypy": (
        "A hook's defaults ({}): it checks what `files` and `exclude` leave, and without `args`"
        " passes --ignore-missing-imports --scripts-are-modules."
    ),
}

_PROGRAM = re.compile(r"(\w+ run )?(\S+ -m )?(\S*[/\\])?mypy(\.exe)?")
_LONGEST_PROGRAM = len(["uv", "run", "python", "-m", "mypy"])
_INSTEAD = {
    "--python-version": "all the project's versions are checked, or those of `init --python`",
    "--install-types": "install the stubs yourself, before or after; init names the missing ones",
}


class _Line(NamedTuple):
    file: str
    number: int
    text: str  # without its comment


class Command(NamedTuple):
    """A mypy command, less what the gate has no use for."""

    paths: tuple[str, ...] = ()
    flags: tuple[tuple[str, ...], ...] = ()  # each with its values
    python_version: str | None = None
    remarks: tuple[str, ...] = ()  # on what was left out

    @property
    def names_sources(self) -> bool:
        return bool(self.paths) or any(flag[0] in mypy_config.NAMING_FLAGS for flag in self.flags)

    def args(self, without: str = "") -> list[str]:
        """A flag is joined to a value that is empty, or that would be taken for another flag."""
        flags = (flag for flag in self.flags if flag[0] != without)
        joined = (["=".join(f)] if len(f) == 2 and f[1][:1] in ("-", "") else f for f in flags)
        return [word for flag in joined for word in flag]


def mentions(root: Path) -> list[str]:
    """Quote the lines of the project's scripts that mention mypy, and say what else to look for."""
    lines = list(_script_lines(root))
    found = [line for line in lines if _MENTION.search(line.text)]
    if not found:
        return []

    def distance(line: _Line) -> int:
        beside = (abs(line.number - other.number) for other in found if other.file == line.file)
        return min(beside, default=len(lines))

    reminders = []
    for pattern, reminder in _NOT_CARRIED.items():
        matches = sorted((line for line in lines if re.search(pattern, line.text)), key=distance)
        if matches:
            places = [f"{match.file}:{match.number}" for match in matches]
            reminders.append("    " + reminder.format(abridged(places, 3)))
    heading = ["", "A command line does not carry these:"] if reminders else []
    quotes = []
    for file, number, text in found:
        text = _SECRET.sub(r"\1...", text)
        quotes.append(f"{file}:{number}: {text[:_LONGEST_QUOTE]}{text[_LONGEST_QUOTE:] and '...'}")
    return [*quotes, *heading, *reminders]


def _script_lines(root: Path) -> Iterator[_Line]:
    folders = dict.fromkeys([root, git.top(root) or root])  # CI files are at the repository's top
    scripts = (sorted(folder.glob(pattern)) for folder in folders for pattern in _SCRIPTS)
    files = [*(file for some in scripts for file in some), *(root / n for n in _SHARED_FILES)]
    for file in filter(Path.is_file, files):
        name, has_commands = relative(file, root), file.name not in _SHARED_FILES
        for number, line in enumerate(file.read_text("utf-8-sig", "replace").split("\n"), 1):
            text = _COMMENT.sub(r"\1", line.strip()).rstrip()
            if file.name in _SHARED_FILES and re.match(r"\[+\w", text):
                has_commands = _SECTION_WITH_COMMANDS.match(text) is not None
            if has_commands:
                yield _Line(name, number, text)


def take(pasted: Sequence[str], root: Path) -> Command:
    """Split a command into paths and flags. It may begin with the program."""
    start = _length_of_program(pasted, root)
    remarks = [f"Left out `{' '.join(pasted[:start])}`: the gate starts mypy."] if start else []
    words = list(mypy_config.expanded(pasted[start:], root, read_if_present))
    paths, flags = [], []
    for group in mypy_config.grouped(words):
        name = group[0]
        refusal = "the gate writes no mypy report" if name.endswith("-report") else None
        refusal = _INSTEAD.get(name) or refusal or mypy_config.refusal(name)
        if refusal:
            remarks.append(f"Left out {name}: {refusal}.")
        elif name:
            flags.append(group)
        else:
            paths.append(_existing(group[1], root))
    version = mypy_config.flag_value(words, "--python-version")
    return Command(tuple(paths), tuple(flags), version, tuple(remarks))


def _length_of_program(words: Sequence[str], root: Path) -> int:
    is_a_folder = list(words) == ["mypy"] and has_code(root / "mypy")
    if is_a_folder or not words or words[0].startswith("-"):
        return 0
    lengths = range(1, _LONGEST_PROGRAM + 1)
    return next((n for n in lengths if _PROGRAM.fullmatch(" ".join(words[:n]))), 0)


def _existing(path: str, root: Path) -> str:
    if path.startswith("MYPYPATH="):
        raise GateError("MYPYPATH is no argument of mypy's. Set `mypy_path` in mypy's config.")
    if not (root / path).exists() and not checks.code_matching(path, root):
        raise GateError(
            f"{path.partition('=')[0]!r} is no file or folder in {root}. After `--`, give only"
            " mypy's arguments, with variables written out and paths from there."
        )
    return relative(root / path, root)
