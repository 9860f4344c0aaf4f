"""Whether two messages are one complaint: the same but for description, renames or shrinking."""

from __future__ import annotations

import difflib
import re
from typing import Callable

from pytest_mypy_gate.findings import messages
from pytest_mypy_gate.findings.defects import Defect, Extent
from pytest_mypy_gate.findings.model import Finding, Signature
from pytest_mypy_gate.verdict.renames import Renames

# The share of its words that a reworded message keeps. Unrelated ones share a word or two.
_UNDER_ITS_CODE, _UNDER_ANOTHER_CODE = 0.5, 0.8
_COMPOUND_TYPE = re.compile(r"\w\[.*\]| \| ")
_QUOTED = re.compile(r'"([^"]*)"')
_NUMBER = re.compile(r"\b\d+\b")


def same_complaint(entry: Signature, finding: Finding, renames: Renames) -> bool:
    if entry.message == finding.signature.message:
        return True
    old, new, path = entry.defect, finding.signature.defect, finding.signature.path
    if old.key != new.key or len(old.names) != len(new.names):
        return False
    if entry.fingerprint.statement == finding.signature.fingerprint.statement:
        # The same code calls the same thing, whatever mypy now takes it for, and nothing moved.
        if old.position != new.position:
            return False
    elif not _same_call(old, new, path, renames):
        return False
    if old.module != new.module and not renames.module(old.module, new.module):
        return False
    return (
        _same_member(old, new, path, renames)
        and all(_same_name(*pair, entry, finding, renames) for pair in zip(old.names, new.names))
        and is_within(new.extent, old.extent, _item_renamer(new, path, renames))
    )


def is_within(
    new: Extent | None, old: Extent | None, was_renamed: Callable[[str, str], bool]
) -> bool:
    """Tell whether no more is wrong than was."""
    if old is None or new is None:
        return old == new
    added = set(new.listed - old.listed)
    for gone in sorted(old.listed - new.listed):
        added.discard(next((item for item in sorted(added) if was_renamed(gone, item)), ""))
    if not added:
        return new.unlisted <= old.unlisted
    # What a shortened list hid comes into view as the list shrinks.
    has_shrunk = len(new.listed) + new.unlisted < len(old.listed) + old.unlisted
    return has_shrunk and len(added) + new.unlisted <= old.unlisted


def rewording(old: Signature, new: Signature) -> float:
    """Score two messages as two mypy releases' words for one defect, or return 0.

    The table has every wording of the releases that it knows, so one of the two must be unlisted,
    unless the table names their kinds as a pair.
    """
    kinds = (old.defect.kind, new.defect.kind)
    if not messages.SHARPENED.isdisjoint([kinds, kinds[::-1]]):
        return 1 if old.defect.callee == new.defect.callee else 0
    if old.defect.key == new.defect.key or (old.defect.is_listed and new.defect.is_listed):
        return 0
    numbers = [_NUMBER.findall(signature.message) for signature in (old, new)]
    if all(numbers) and numbers[0] != numbers[1]:
        return 0
    if not (_says_what_about(old, new) or _says_what_about(new, old)):
        return 0
    was, now = (_QUOTED.sub("", signature.message).lower().split() for signature in (old, new))
    alike = difflib.SequenceMatcher(None, was, now).ratio()
    same_code = old.code == new.code or "misc" in (old.code, new.code)  # codes are split off misc
    return alike if alike >= (_UNDER_ITS_CODE if same_code else _UNDER_ANOTHER_CODE) else 0


def _says_what_about(one: Signature, other: Signature) -> bool:
    """Tell whether all that one message is about is named in the other."""
    defect = one.defect
    listed = defect.extent.listed if defect.extent else ()
    about = {defect.subject, defect.callee, defect.member, *defect.names, *listed} - {""}
    return about <= {*_QUOTED.findall(other.message), *other.message.split()}


def _same_call(old: Defect, new: Defect, path: str, renames: Renames) -> bool:
    if old.callee != new.callee and not renames.callee(old, new, path):
        return False
    # An argument may change its position or become a keyword. Another keyword is another one.
    are_keywords = old.position.isidentifier() and new.position.isidentifier()
    if are_keywords and old.position != new.position:
        return renames.parameter(old.position, new.position, new, path)
    return True


def _same_member(old: Defect, new: Defect, path: str, renames: Renames) -> bool:
    """`"None" has no attribute` turns into `Item "None" of ...` when its variable is annotated."""
    if not old.member and not new.member:
        return True
    was, now = old.member or old.owner, new.member or new.owner
    return was == now or renames.definition(was, now, path)


def _same_name(old: str, new: str, entry: Signature, finding: Finding, renames: Renames) -> bool:
    if old == new or renames.variable(old, new, entry, finding):
        return True
    if entry.defect.is_listed:
        return False
    # An unlisted message may quote a class, or a type that is no name at all.
    is_type = _COMPOUND_TYPE.search(old) or _COMPOUND_TYPE.search(new)
    return bool(is_type) or renames.definition(old, new, finding.signature.path)


def _item_renamer(defect: Defect, path: str, renames: Renames) -> Callable[[str, str], bool]:
    """Keys, unexpected keywords and error codes have no definition that could be renamed."""
    if defect.kind == messages.MISSING_ARGUMENTS:
        return lambda old, new: renames.parameter(old, new, defect, path)
    if defect.kind == messages.ABSTRACT_CLASS:
        return renames.method
    if defect.kind == messages.UNHANDLED_CASES:
        return lambda old, new: renames.definition(old, new, path)
    return lambda old, new: False
