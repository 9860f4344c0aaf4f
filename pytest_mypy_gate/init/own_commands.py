"""The mypy commands that a project already runs, in tox, nox, pre-commit, make and CI."""

from __future__ import annotations

import ast
import configparser
import re
import shlex
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple, Tuple

import yaml

from pytest_mypy_gate.init.shell_lines import MypyCall, call_of, calls_in, logical_lines
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import parse_table, read_text
from pytest_mypy_gate.util.paths import relative

_Calls = Iterator[Tuple[int, MypyCall]]  # each with its line
_SCRIPT_KEYS = ("run", "script", "before_script")  # of GitHub and GitLab
_MIRROR_DEFAULTS = ["--ignore-missing-imports", "--scripts-are-modules"]  # of mirrors-mypy
# As in ^(src|tests)/
_PLAIN_PATHS = re.compile(r"\^?\(?([\w/|-]+)\)?/?(?:\.\*)?(?:\\\.pyi?\??)?\$?")
_BAD_SYNTAX = (GateError, yaml.YAMLError, configparser.Error, SyntaxError, ValueError)
_BAD_SHAPE = (AttributeError, KeyError, TypeError)  # such as a string in place of a table


class OwnCommand(NamedTuple):
    file: str
    line: int
    call: MypyCall

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {shlex.join(['mypy', *self.call.args])}"


def find(root: Path) -> list[OwnCommand]:
    found = []
    for pattern, reader in _READERS.items():
        for file in sorted(filter(Path.is_file, root.glob(pattern))):
            with suppress(*_BAD_SYNTAX, *_BAD_SHAPE):  # its own tool could not run it either
                text = read_text(file).replace("\r\n", "\n")
                calls = reader(text) if "mypy" in text.lower() else ()
                found += [OwnCommand(relative(file, root), line, call) for line, call in calls]
    return list(dict.fromkeys(found))


def _in_script(text: str, first_line: int = 1) -> _Calls:
    has_moved = False
    for number, line in logical_lines(text):
        for call in calls_in(line):
            yield first_line + number, _elsewhere(call) if has_moved else call
        has_moved = has_moved or line.startswith("cd ")


def _in_makefile(text: str) -> _Calls:
    lines = list(logical_lines(text))
    assigned = (re.fullmatch(r"(?:export )?(\w+)\s*[:?]*=\s*([^#]*).*", line) for _, line in lines)
    values = {match[1]: match[2].strip() for match in assigned if match}
    raw = text.split("\n")
    for number, line in lines:
        if raw[number].startswith("\t"):
            for _ in range(3):  # a variable may name another
                line = re.sub(r"\$[({](\w+)[)}]", lambda m: values.get(m[1], m[0]), line)
            yield from ((number + 1, call) for call in calls_in(line.lstrip("@-+")))


def _in_tox_ini(text: str) -> _Calls:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    for name in (name for name in parser.sections() if name.startswith("testenv")):
        section = parser[name]
        for _, line in logical_lines(section.get("commands", "")):
            command = re.sub(r"^[\w{},!.-]+:\s+|^[-!]\s*", "", line)  # factors, and `-`
            command = re.sub(
                r"\{(toxinidir|tox_root)\}(/|\{/\})?", lambda m: "" if m[2] else ".", command
            )
            for call in calls_in(re.sub(r"\{posargs:?([^{}]*)\}", r"\1", command)):
                has_moved = "changedir" in section or "change_dir" in section
                number = _line_of(text, re.escape(" ".join(line.split()[:2])), after=f"[{name}]")
                yield number, _elsewhere(call) if has_moved else call


def _in_tox_toml(text: str, *keys: str) -> _Calls:
    table = parse_table(text, "tox", *keys) or {}
    start = _line_of(text, "legacy_tox_ini") - 1
    yield from ((start + 1 + n, call) for n, call in _in_tox_ini(table.get("legacy_tox_ini", "")))
    for env in (table.get("env_run_base", {}), *table.get("env", {}).values()):
        for command in env.get("commands", ()):
            # A table among the words stands for {posargs}, or for another setting.
            parts = ([word] if isinstance(word, str) else _tox_default(word) for word in command)
            call = call_of([word for part in parts for word in part])
            if call:
                yield _line_of(text, r"""["']mypy["']""", after="commands"), call


def _tox_default(word: Any) -> list[str]:
    is_posargs = isinstance(word, dict) and word.get("replace") == "posargs"
    return list(map(str, word.get("default", ()))) if is_posargs else ["$COMPUTED"]


def _in_noxfile(text: str) -> _Calls:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its escape sequences
        tree = ast.parse(text)
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        assignments = (
            node for node in (*tree.body, *function.body) if isinstance(node, ast.Assign)
        )
        values = {n.id: a.value for a in assignments for n in a.targets if isinstance(n, ast.Name)}
        for node in ast.walk(function):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "run":
                call = call_of([word for arg in node.args for word in _nox_words(arg, values)])
                if call:
                    yield node.lineno, call


def _nox_words(node: ast.expr, values: dict[str, ast.expr]) -> list[str]:
    if isinstance(node, ast.Constant):
        return [str(node.value)]
    if isinstance(node, (ast.List, ast.Tuple)):
        return [word for item in node.elts for word in _nox_words(item, values)]
    if isinstance(node, ast.Starred):
        return _nox_words(node.value, values)
    if isinstance(node, ast.BoolOp):  # session.posargs or [...]
        return _nox_words(node.values[-1], values)
    if isinstance(node, ast.Name) and node.id in values:
        return _nox_words(values[node.id], {k: v for k, v in values.items() if k != node.id})
    return [] if getattr(node, "attr", "") == "posargs" else ["$COMPUTED"]


def _in_pre_commit(text: str) -> _Calls:
    config = yaml.safe_load(text)
    repos = config.get("repos", ()) if isinstance(config, dict) else ()
    for hook in (hook for repo in repos for hook in repo.get("hooks", ())):
        entry = hook.get("entry", "mypy" if hook.get("id") == "mypy" else "")
        call = next(calls_in(entry), None)
        if call is None:
            continue
        args = [
            *call.args,
            *map(str, hook.get("args", () if "entry" in hook else _MIRROR_DEFAULTS)),
        ]
        if hook.get("pass_filenames", True):
            args += [f"--exclude={t['exclude']}" for t in (config, hook) if t.get("exclude")]
            paths = _PLAIN_PATHS.fullmatch(hook.get("files", "").strip())
            args += [path.rstrip("/") for path in paths[1].split("|")] if paths else []
            if hook.get("files") and not paths:
                call = call._replace(obstacle="a regular expression chooses its files")
        yield _line_of(text, rf"id:\W*{re.escape(hook['id'])}\b"), call._replace(args=tuple(args))


def _in_pipeline(text: str) -> _Calls:
    for document in yaml.compose_all(text, yaml.SafeLoader):
        yield from _in_yaml(document, is_script=False, has_moved=False)


def _in_yaml(node: Any, is_script: bool, has_moved: bool) -> _Calls:
    if isinstance(node, yaml.ScalarNode) and is_script:
        first_line = node.start_mark.line + (2 if node.style in ("|", ">") else 1)
        for line, call in _in_script(node.value, first_line):
            yield line, _elsewhere(call) if has_moved else call
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _in_yaml(item, is_script, has_moved)
            has_moved = has_moved or (is_script and str(item.value).startswith("cd "))
    elif isinstance(node, yaml.MappingNode):
        fields = {str(key.value): value for key, value in node.value}
        has_moved = has_moved or "working-directory" in (*fields, *_words(fields.get("defaults")))
        for key, value in fields.items():
            yield from _in_yaml(value, key in _SCRIPT_KEYS, has_moved)


def _words(node: Any) -> list[str]:
    return re.findall(r"[\w-]+", yaml.serialize(node)) if node else []


def _elsewhere(call: MypyCall) -> MypyCall:
    return call._replace(obstacle=call.obstacle or "it runs in another folder")


def _line_of(text: str, pattern: str, after: str = "") -> int:
    """Find a line by its text, for the parsers that give no places."""
    start = max(text.find(after), 0)
    match = re.compile(pattern.replace("\\ ", r"\s+")).search(text, start)
    return text.count("\n", 0, match.start() if match else start) + 1


_READERS: dict[str, Callable[[str], _Calls]] = {
    "tox.ini": _in_tox_ini,
    "setup.cfg": _in_tox_ini,
    "tox.toml": _in_tox_toml,
    "pyproject.toml": lambda text: _in_tox_toml(text, "tool", "tox"),
    "noxfile.py": _in_noxfile,
    ".pre-commit-config.y*ml": _in_pre_commit,
    "*[Mm]akefile": _in_makefile,
    ".github/workflows/*.y*ml": _in_pipeline,
    ".gitlab-ci.yml": _in_pipeline,
    "scripts/*.sh": _in_script,
}
