"""Giving an older mypy what it can do of a config that was written for a newer one."""

from __future__ import annotations

import functools
import re
from typing import Any, Callable, Iterable, Iterator, Sequence

from mypy import config_parser, errorcodes
from mypy.errors import Errors, ErrorWatcher
from mypy.options import COMPLETE_FEATURES, INCOMPLETE_FEATURES, Options
from mypy.version import __version__ as release

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.launcher import instances
from pytest_mypy_gate.util import OFF

_UNRECOGNIZED = re.compile(r": \[([^]]*)\]: Unrecognized option: (\w+) = (.*)")
_REDEFINITION = re.compile(r"allow(?P<dash>[-_])redefinition(?:[-_](?P<rules>new|old))?")
_COMMENT = re.compile(rb"(?<=^# mypy: )[ -~]*", re.M)
_COMMENT_ITEM = re.compile(r'(?:"[^"]*"|[^,])+')
_FEATURES, _FEATURE_FLAG = "enable_incomplete_feature", "--enable-incomplete-feature"


def has(since: str) -> bool:
    """Tell whether the running mypy has what came with a release."""
    return not releases.is_before(release, since)


class Adapter:
    """Translates options and error codes for the running release.

    Make one before mypy reads its options: one unknown code would cost it a whole list.
    """

    def __init__(self, config_release: str) -> None:
        defaults = Options()
        self._options = {o.name: o for o in releases.NEWER_OPTIONS if not hasattr(defaults, o.name)}
        self._codes = [c for c in releases.NEWER_CODES if c.name not in errorcodes.error_codes]
        for code in self._codes:  # making a code registers it
            former = errorcodes.error_codes.get(code.former_code)
            errorcodes.ErrorCode(code.name, "", "General", sub_code_of=former)
        self.wanted: set[releases.NewerOption] = set()
        self._lacking: set[str] = set()
        self._is_old = not has(releases.NEW_REDEFINITION)
        if not self._is_old:  # it takes this name as an alias
            self._options.pop("allow_redefinition_new", None)
        self._has_new_rules = self._is_old and hasattr(defaults, "allow_redefinition_new")
        self._means_new_rules = not releases.is_before(config_release, releases.NEW_REDEFINITION)
        self._features = set(releases.NEWER_FEATURES) - {*INCOMPLETE_FEATURES, *COMPLETE_FEATURES}
        for converters in (config_parser.ini_config_types, config_parser.toml_config_types):
            converters[_FEATURES] = functools.partial(self._known_features, converters[_FEATURES])

    def renamed(self, text: str) -> str:
        """Give the rules for redefinition, wherever they are set, this release's names."""
        used = {match["rules"] or "" for match in _REDEFINITION.finditer(text)}
        names = {}
        if self._is_old and self._means_new_rules and "" in used:
            if not self._has_new_rules:
                self._lacking.add("new rules for allow_redefinition")
            elif "new" not in used:
                names[""] = "new"
        if "allow_redefinition_old" in self._options and ("" in names or "" not in used):
            names["old"] = ""

        def rename(match: re.Match[str]) -> str:
            rules = names.get(match["rules"] or "", match["rules"])
            return match["dash"].join(filter(None, ("allow", "redefinition", rules)))

        return _REDEFINITION.sub(rename, text)

    def known_comments(self, source: bytes) -> bytes:
        """Translate the `# mypy:` comments of a module."""
        if not self._options or b"# mypy: " not in source:
            return source
        return _COMMENT.sub(lambda match: self._known_comment(match[0].decode()).encode(), source)

    def _known_comment(self, comment: str) -> str:
        items = _COMMENT_ITEM.findall(self.renamed(comment))
        names = [re.sub("^no_", "", item.split("=")[0].strip().replace("-", "_")) for item in items]
        kept = [item for item, name in zip(items, names) if name not in self._options]
        if self._has_new_rules and "allow_redefinition_new" in names:
            kept.append(" local-partial-types")
        return ",".join(kept)

    def _known_features(self, convert: Callable[[Any], list[str]], value: Any) -> list[str]:
        features = convert(value)
        self._lacking.update(self._features.intersection(features))
        return [feature for feature in features if feature not in self._features]

    def known_args(self, args: Sequence[str]) -> Iterator[str]:
        """Yield the flags that this release has, and note what the others ask for."""
        joined = self.renamed("\0".join(args)).replace(f"{_FEATURE_FLAG}\0", f"{_FEATURE_FLAG}=")
        remaining = iter(joined.split("\0") if args else [])
        for arg in remaining:
            flag, has_value, value = arg.partition("=")
            if flag == _FEATURE_FLAG and value in self._features:
                self._lacking.add(value)
                continue
            if not has(releases.NEWER_NEGATIONS.get(flag, "0")):
                continue
            name = flag.replace("-", "_")[2:] if flag.startswith("--") else ""
            option = self._options.get(re.sub("^no_", "", name))
            if option is None:
                yield arg
                continue
            if option.name == name:
                self.wanted.add(option)
            if option.takes_value and not has_value:
                next(remaining, None)

    def other_complaints(self, lines: Iterable[str]) -> Iterator[str]:
        """Take mypy's complaints about newer options, which tell their values. Yield the rest."""
        for line in lines:
            match = _UNRECOGNIZED.search(line)
            option = self._options.get(match[2]) if match else None
            if not match or not option:
                yield line
            elif match[3].strip().lower() not in (*OFF, "[]", ""):
                is_global = match[1] == "mypy"
                self.wanted.add(option if is_global else option._replace(equivalents=None))

    def complete(self, options: Any) -> list[str]:
        """Switch on what stands in for newer options. Return a warning if there are others."""
        sections = options.per_module_options.values()
        for name in (name for option in self.wanted for name in option.equivalents or ()):
            setattr(options, name, True)
        if self._has_new_rules:  # they need this, which mypy 2 has on anyway
            options.local_partial_types |= options.allow_redefinition_new
            for section in (s for s in sections if s.get("allow_redefinition_new")):
                section["local_partial_types"] = True
        enabled = {code for section in sections for code in section.get("enable_error_code", ())}
        enabled.update(options.enable_error_code)
        lacking = {option.name for option in self.wanted if option.equivalents is None}
        lacking.update(c.name for c in self._codes if c.name in enabled and not c.former_code)
        names = " or ".join(sorted(lacking | self._lacking))
        return [f"mypy {release} has no {names}, and checks without."] if names else []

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
