"""Finding a mypy command in a line of shell, without running anything."""

from __future__ import annotations

import itertools
import re
import shlex
from typing import Iterator, NamedTuple, Sequence

# What may stand before `mypy` and still run it: `uv run --frozen`, `python -m`, `$(RUN)`.
_RUNNERS = re.compile(
    r"(.*/)?(python[\d.]*|uvx?|poetry|pdm|pipenv|pipx|hatch|rye|pixi|run|exec|time|env)|\W.*"
)
_RUNNERS_FLAGS_WITH_VALUES = (
    *("--with", "--group", "--only-group", "--extra", "--python", "--from", "--package", "-p"),
)
_ASSIGNMENT = re.compile(r"\w+=.*")
_COMPUTED = re.compile(r"\$[\w({@*]|`|^\{|\{\{|\{[\w\[]+[]:}]")


class MypyCall(NamedTuple):
    args: tuple[str, ...]
    obstacle: str = ""  # why these arguments are not all that mypy would get


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number from 0, joined to the next where it ends in a backslash."""
    for match in re.finditer(r"^(?:.*\\\r?\n)*.*", text, re.M):
        yield text.count("\n", 0, match.start()), re.sub(r"\s*\\\r?\n\s*", " ", match[0]).strip()


def calls_in(line: str) -> Iterator[MypyCall]:
    """Yield the mypy commands of a line, such as `cd api && uv run mypy src | tee log`."""
    # A variable of make or of a CI service is kept as one word, and a redirection is dropped.
    line = re.sub(
        r"\$\{\{.*?\}\}|\$\([^)]*\)+", lambda m: "$" + re.sub(r"\W+", "_", m[0]).strip("_"), line
    )
    lexer = shlex.shlex(re.sub(r"\s\d?>>?&?\s*\S+", "", line), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:  # a quote is left open
        return
    obstacle = ""
    for is_separator, command in itertools.groupby(
        words, lambda word: set(word) <= set(";&|") and word != ""
    ):
        simple = list(command)
        if simple[0] == "cd":
            obstacle = "it runs in another folder"
        call = None if is_separator else call_of(simple)
        if call:
            yield call._replace(obstacle=call.obstacle or obstacle)


def call_of(words: Sequence[str]) -> MypyCall | None:
    """Return the arguments that a simple command gives to mypy, if it checks code with it."""
    obstacle = ""
    for index, word in enumerate(words):
        if index and words[index - 1] in _RUNNERS_FLAGS_WITH_VALUES:
            continue
        if re.fullmatch(r"(.*/)?mypy(\.exe)?", word):
            args = tuple(words[index + 1 :])
            if any(map(_COMPUTED.search, args)):
                obstacle = "some of its arguments are computed"
            return None if {"--version", "-V"} & set(args) else MypyCall(args, obstacle)
        if word.startswith("MYPYPATH="):
            obstacle = "it sets MYPYPATH, which belongs in mypy_path"
        elif not (_RUNNERS.fullmatch(word) or _ASSIGNMENT.fullmatch(word)):
            return None
    return None
