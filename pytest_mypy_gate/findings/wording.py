"""One spelling for the messages that mypy words differently by release, target or position."""

from __future__ import annotations

import functools
import re

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r'; (?:maybe|did you mean) "[^"]*"(?:,? (?:or )?"[^"]*")*\??', ""),
        (r' \(hint: ".*"\)$', ""),
        (r" (?:on|at) line \d+| \(possibly by an import\)", ""),
        (r"(?<=\w)@\d+|(?<=\w)`-?\d+|(?<=>)\d+", ""),
        (r"Missing type parameters", "Missing type arguments"),
        (r"default for argument (.*), argument has", r"default for parameter \1, parameter has"),
        (r"for one or more arguments", "for one or more parameters"),
        (r"<nothing>|\bNoReturn\b", "Never"),
    ]
]
# Most messages need neither step, and these two tests are far quicker than the steps.
_MAY_NEED_REWRITING = re.compile(r"; [md]|\([hp]| line |[@`>]|type param| argument|NoReturn")
_HAS_COMPOUND_TYPE = re.compile(r"[.\[(|,]|List|Dict|Set|Tuple|Type")
# A name that is missing is not a type, and keeps its spelling.
_MISSING_NAME = re.compile(
    r'(?:^Name(?= "[^"]*" is not defined)|has no attribute|explicitly export attribute'
    r"|module named|stubs not installed for|Skipping analyzing|Unexpected keyword argument"
    r'|has no key|Extra keys?|Unused|^Revealed type is) ("[^"]*")'
)
_TYPE_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|\w+(?:\.\w+)*|\s+|.""", re.S)
_OLD_GENERICS = {
    name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")
}
_KEY_LIST = re.compile(r'(?:(?<=keys )|(?<=one of ))\(("[^"]*"(?:, "[^"]*")+)\)')
_ARGUMENT_OF = re.compile(r"(?<=has incompatible type )(\w+\[.*\])(; expected )(\w+\[.*\])$")


@functools.lru_cache(None)
def normalise(message: str) -> str:
    """Baselines are normalised again when read, so text that would not settle is left as it is."""
    once = _normalise(message)
    return once if once == message or _normalise(once) == once else message


def _normalise(message: str) -> str:
    if _MAY_NEED_REWRITING.search(message):
        for pattern, replacement in _REWRITES:
            message = pattern.sub(replacement, message)
    if not _HAS_COMPOUND_TYPE.search(message):
        return message
    kept = {match.start(1) for match in _MISSING_NAME.finditer(message)}

    def quoted(match: re.Match[str]) -> str:
        return match[0] if match.start() in kept else f'"{_respell(match[1])}"'

    message = re.sub(r'"([^"]*)"', quoted, message)
    return _ARGUMENT_OF.sub(lambda m: _respell(m[1]) + m[2] + _respell(m[3]), message)


def with_sorted_lists(message: str) -> str:
    """Put the keys that a message lists, as in `Missing keys ("z", "a")`, in order."""
    return _KEY_LIST.sub(lambda keys: f"({', '.join(sorted(keys[1].split(', ')))})", message)


def normalise_code(code: str, message: str) -> str:
    return "untyped-decorator" if message.startswith("Untyped decorator makes") else code


@functools.lru_cache(None)
def _respell(text: str) -> str:
    """Write a type with short names, built-in generics and sorted `|` unions."""
    # Each open bracket holds its finished arguments, and the union members of the current one.
    stack: list[tuple[list[list[str]], list[str]]] = [([], [""])]
    for token in _TYPE_TOKEN.findall(text):
        arguments, members = stack[-1]
        if token in ("[", "("):
            members[-1] += token
            stack.append(([], [""]))
        elif token in ("]", ")") and len(stack) > 1:
            stack.pop()
            _close(stack[-1][1], [*arguments, members], token)
        elif token == ",":
            arguments.append(members[:])
            members[:] = [""]
        elif token == "|":
            members.append("")
        else:
            name = token.rpartition(".")[2] if token[0].isalpha() or token[0] == "_" else token
            members[-1] += _OLD_GENERICS.get(name, name)
    arguments, members = stack[0]
    if len(stack) > 1 or not all(member.strip() for member in members):
        return text  # not a type, but an operator such as "|"
    return ", ".join(map(_union, [*arguments, members]))


def _close(outer: list[str], arguments: list[list[str]], bracket: str) -> None:
    """Finish `Name[...]`, the last of the `outer` members, with its arguments."""
    flat = [member for argument in arguments for member in argument]
    wrapper = re.fullmatch(r"(?P<label>.*?)\b(?P<name>Optional|Union|Literal)\[", outer[-1], re.S)
    if wrapper is None:
        outer[-1] += ", ".join(map(_union, arguments)) + bracket
        return
    if wrapper["name"] == "Literal":
        flat = [f"Literal[{member.strip()}]" for member in flat]
    elif wrapper["name"] == "Optional":
        flat.append("None")
    outer[-1:] = [wrapper["label"] + flat[0].strip(), *flat[1:]]


def _union(members: list[str]) -> str:
    # A label, as in `x: int | None`, `-> int | None` or `*int`, stays in front.
    label = re.match(r"[^'\[]*(?::|->) |.*\) -> |", members[0].lstrip())
    assert label  # the last alternative matches anything
    names = {
        members[0].lstrip()[label.end() :].strip(),
        *(member.strip() for member in members[1:]),
    }
    return label[0] + " | ".join(sorted(names, key=lambda name: (name == "None", name)))
