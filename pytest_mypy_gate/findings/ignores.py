"""The comments and decorators that silence mypy, as errors of their own: `track_ignores`."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, NamedTuple

from pytest_mypy_gate.findings import Message, lexer
from pytest_mypy_gate.util import OFF

CODE = "type-ignore"

# The codes under which the launcher passes on the comments that mypy obeys, and their texts.
ON_A_LINE = "line"  # the error codes in the brackets
ABOVE_THE_CODE = "file"  # none
OPTIONS = "options"  # what follows `# mypy: `

_SILENCED = "Errors are silenced by"
_IGNORE = re.compile(r"#\s*(?:type|mypy):\s*ignore")
_OPTION = re.compile(r'(?P<name>[\w-]+)\s*(?:=\s*(?:"(?P<quoted>[^"]*)"|(?P<bare>[^,]*)))?')
# Options that make mypy say more when they are on, and those that make it say less.
_STRICT = ("disallow-", "warn-", "strict-", "check-", "extra-checks", "local-partial-types")
_LENIENT = ("allow-", "ignore-", "implicit-")
_SILENCING_LISTS = ("disable-error-code", "always-true", "always-false")


class Ignore(NamedTuple):
    line: int
    column: int
    message: str
    is_about_file: bool = False


def ignores(text: str, comments: Iterable[Message]) -> Iterator[Ignore]:
    """Yield what silences errors in a file, of which mypy obeys these comments."""
    lines = text.split("\n")
    for comment in comments:
        if comment.code == ON_A_LINE:
            said = "".join(lines[comment.line - 1 : comment.line])
            column = max((found.start() for found in _IGNORE.finditer(said)), default=0)
            spelled = f"type: ignore[{comment.text}]" if comment.text else "type: ignore"
            yield Ignore(comment.line, column, f"{_SILENCED} `{spelled}`")
        elif comment.code == ABOVE_THE_CODE:
            line = next((n for n, said in enumerate(lines, 1) if _IGNORE.search(said)), 1)
            yield _about_file(line, "type: ignore")
        elif options := set(_silencing_options(comment.text)):
            named = ["ignore-errors"] if "ignore-errors" in options else sorted(options)
            yield _about_file(comment.line, f"mypy: {', '.join(named)}")
    if "no_type_check" in text:
        yield from _decorators(text)


def loosening(comments: Iterable[Message], code: str) -> bool:
    """Tell whether a file's `# mypy:` comments may silence errors of a code."""
    options = (o for c in comments if c.code == OPTIONS for o in _silencing_options(c.text))
    return any(o == f"disable-error-code={code}" or "disable-error-code" not in o for o in options)


def _decorators(text: str) -> Iterator[Ignore]:
    names = {"no_type_check", *re.findall(r"\bno_type_check\s+as\s+(\w+)", text)}
    for statement in lexer.statements(text):
        if statement.tokens[0] == "@" and statement.tokens[-1] in names:
            start = statement.starts[0]
            column = start - text.rfind("\n", 0, start) - 1
            yield Ignore(text.count("\n", 0, start) + 1, column, f"{_SILENCED} `@no_type_check`")


def _about_file(line: int, spelled: str) -> Ignore:
    return Ignore(line, 0, f"The file's errors are silenced by `{spelled}`", True)


def _silencing_options(configuration: str) -> Iterator[str]:
    """Yield each option that silences errors, in one spelling."""
    for option in _OPTION.finditer(configuration):
        name = option["name"].replace("_", "-")
        value = (option["quoted"] or option["bare"] or "").strip()
        if name in _SILENCING_LISTS:
            yield from (f"{name}={item}" for item in value.replace(",", " ").split())
        elif name == "follow-imports":
            if value in ("skip", "silent"):
                yield f"{name}={value}"
        else:
            is_on = value.lower() not in OFF
            if name.startswith("no-"):
                name, is_on = name[len("no-") :], not is_on
            if is_on and name.startswith(_LENIENT):
                yield name
            elif not is_on and name.startswith(_STRICT):
                yield name[len("dis") :] if name.startswith("disallow-") else f"no-{name}"
