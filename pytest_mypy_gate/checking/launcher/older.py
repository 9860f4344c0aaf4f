"""Giving an older mypy what it can do of a config that was written for a newer one."""

from __future__ import annotations

import re
from typing import Any, Iterable, Iterator

from mypy import errorcodes
from mypy.build import State
from mypy.errors import Errors, ErrorWatcher
from mypy.nodes import MypyFile
from mypy.options import Options
from mypy.version import __version__ as release

from pytest_mypy_gate.checking.launcher.objects import instances
from pytest_mypy_gate.checking.protocol import NewerOption, Quirks

_UNRECOGNIZED = re.compile(r": \[([^]]*)\]: Unrecognized option: (\w+) = (.*)")
_OFF = ("false", "no", "off", "0", "[]", "")


class Adapter:
    """Make one before mypy reads its options: one unknown code would cost it a whole list."""

    def __init__(self, quirks: Quirks) -> None:
        defaults = Options()
        self._options = {o.name: o for o in quirks.newer_options if not hasattr(defaults, o.name)}
        self._codes = [c for c in quirks.newer_codes if c.name not in errorcodes.error_codes]
        for code in self._codes:  # making a code registers it
            former = errorcodes.error_codes.get(code.former_code)
            errorcodes.ErrorCode(code.name, "", "General", sub_code_of=former)
        self.wanted: set[NewerOption] = set()

    def known_args(self, args: Iterable[str]) -> Iterator[str]:
        remaining = iter(args)
        for arg in remaining:
            flag, has_value, _ = arg.partition("=")
            name = flag.replace("-", "_")[2:] if flag.startswith("--") else ""
            option = self._options.get(re.sub("^no_", "", name))
            if option is None:
                yield arg
                continue
            if option.name == name:
                self.wanted.add(option)
            if option.takes_value and not has_value:
                next(remaining, None)

    def other_complaints(self, lines: Iterable[str], options: Any) -> Iterator[str]:
        """mypy's complaint about an option in the config tells what that option was set to."""
        for line in lines:
            match = _UNRECOGNIZED.search(line)
            option = self._options.get(match[2]) if match else None
            if not match or not option:
                yield line
            elif match[3].strip().lower() not in _OFF:
                is_global = match[1] == "mypy"
                self.wanted.add(option if is_global else option._replace(equivalents=None))
        for option in self.wanted:
            for name in option.equivalents or ():
                setattr(options, name, True)

    def limits(self, options: Any) -> list[str]:
        """Return a warning about what this release cannot do, if there is anything."""
        sections = options.per_module_options.values()
        enabled = {code for section in sections for code in section.get("enable_error_code", ())}
        enabled.update(options.enable_error_code)
        lacking = {option.name for option in self.wanted if option.equivalents is None}
        lacking.update(c.name for c in self._codes if c.name in enabled and not c.former_code)
        if not lacking:
            return []
        return [f"mypy {release} has no {' or '.join(sorted(lacking))}, and checks without."]

    def honour_newer_codes(self) -> None:
        """Let `type: ignore[code]` and `disable_error_code` silence errors that had no own code.

        Call this once the build has begun.
        """
        renamed = [code for code in self._codes if code.former_code]

        def recode(file: str, error: Any) -> bool:
            for code in renamed:
                has_former = error.code is not None and error.code.code == code.former_code
                if has_former and re.search(code.pattern, error.message):
                    newer = errorcodes.error_codes[code.name]
                    comments = errors.ignored_lines.get(file, {}).values()
                    is_named = any(code.name in ignored for ignored in comments)
                    if is_named or not errors.is_error_code_enabled(newer):
                        error.code = newer
            return False  # mypy itself decides whether to report it

        if renamed:
            for errors in instances(Errors)[:1]:
                ErrorWatcher(errors, filter_errors=recode).__enter__()


class ErrorKeeper:
    """Has a mypy that forgets errors cache their modules all the same; the ledger has the errors.

    Those releases no longer change, so their internals are safe to rely on.
    """

    def __init__(self) -> None:
        self._states: list[Any] = []

    def before_caching(self) -> None:
        """Call this as a module's errors come, just before mypy decides whether to cache it."""
        self._states = self._states or instances(State)
        for state in self._states:
            state.transitive_error = False


def unwritable_module() -> str | None:
    """Return the file of a checked module that mypy crashes on when it writes the cache."""
    for tree in instances(MypyFile):
        try:
            if tree.names:
                tree.serialize()
        except Exception:
            return str(tree.path)
    return None
