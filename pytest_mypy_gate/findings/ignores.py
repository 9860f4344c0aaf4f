"""The comments and decorators that silence mypy, as errors of their own: `track_ignores`."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

from pytest_mypy_gate.findings import lexer

CODE = "type-ignore"
DECORATOR_MESSAGE = "Errors are silenced by `@no_type_check`"

_MAY_HAVE_ONE = re.compile(r"#\s*type:\s*ignore|^# mypy: |no_type_check", re.M)
_TYPE_IGNORE = re.compile(r"#\s*type:\s*ignore(?![^\W_])\s*(?:\[(?P<codes>[^]#]*)\])?")
_CONFIGURATION = "# mypy: "  # mypy obeys it only in this spelling, and in the first column
_OPTION = re.compile(r'(?P<name>[\w-]+)\s*(?:=\s*(?:"(?P<quoted>[^"]*)"|(?P<bare>[^,]*)))?')
_OFF = ("false", "no", "off", "0")
# Options that make mypy say more when they are on, and those that make it say less.
_STRICT = ("disallow-", "warn-", "strict-", "check-", "extra-checks", "local-partial-types")
_LENIENT = ("allow-", "ignore-", "implicit-")
_SILENCING_LISTS = ("disable-error-code", "always-true", "always-false")


class Ignore(NamedTuple):
    offset: int
    message: str
    is_about_file: bool


def may_have_ignores(text: str) -> bool:
    """Take a quick look, which spares most files the lexer."""
    return bool(_MAY_HAVE_ONE.search(text))


def ignores(text: str) -> Iterator[Ignore]:
    yield from _comments(text)
    if "no_type_check" in text:
        yield from _decorators(text)


def _decorators(text: str) -> Iterator[Ignore]:
    names = {"no_type_check", *re.findall(r"\bno_type_check\s+as\s+(\w+)", text)}
    for statement in lexer.statements(text):
        if statement.tokens[0] == "@" and statement.tokens[-1] in names:
            yield Ignore(statement.starts[0], DECORATOR_MESSAGE, False)


def _comments(text: str) -> Iterator[Ignore]:
    for comment in lexer.comments(text):
        line_before = text[text.rfind("\n", 0, comment.start) + 1 : comment.start]
        if comment.text.startswith(_CONFIGURATION) and not line_before:
            options = set(_silencing_options(comment.text[len(_CONFIGURATION) :]))
            if options:
                named = ["ignore-errors"] if "ignore-errors" in options else sorted(options)
                yield _about_file(comment, f"mypy: {', '.join(named)}")
            continue
        # After code it may follow another comment. On a line of its own that is disabled code.
        find = _TYPE_IGNORE.search if line_before.strip() else _TYPE_IGNORE.match
        match = find(comment.text)
        if match and comment.is_above_code:
            yield _about_file(comment, "type: ignore")
        elif match:
            codes = sorted(set((match["codes"] or "").replace(",", " ").split()))
            spelled = f"type: ignore[{', '.join(codes)}]" if codes else "type: ignore"
            yield Ignore(comment.start, f"Errors are silenced by `{spelled}`", False)


def _about_file(comment: lexer.Comment, spelled: str) -> Ignore:
    return Ignore(comment.start, f"The file's errors are silenced by `{spelled}`", True)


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
            is_on = value.lower() not in _OFF
            if name.startswith("no-"):
                name, is_on = name[len("no-") :], not is_on
            if is_on and name.startswith(_LENIENT):
                yield name
            elif not is_on and name.startswith(_STRICT):
                yield name[len("dis") :] if name.startswith("disallow-") else f"no-{name}"
