"""Telling which settings differ between two commits, or from those that a baseline records."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from typing import Any, Iterable, Iterator, Mapping, NamedTuple

from pytest_mypy_gate.settings import Check, MypyConfig, Settings, mypy_config
from pytest_mypy_gate.util import OFF, ON

_CHOOSING_KEYS = ("paths", "each", "python_versions", "platforms", "environments", "dependencies")
# As `pydantic-mypy`. `pylsp-mypy` is an editor's.
_PLUGINS_SECTION = re.compile(r"(?!mypy$|mypy[-_]|pylsp-mypy$)(.*mypy.*|.*-stubs)")
_LONG_NAMES = {"": "files", "-p": "packages", "--package": "packages", "-m": "modules"}
_SWITCHES = {**dict.fromkeys(ON, "true"), **dict.fromkeys(OFF, "false")}


class Option(NamedTuple):
    name: str
    modules: str = ""  # the pattern of its section; empty for a global one

    def __str__(self) -> str:
        return f"{self.name} for {self.modules}" if self.modules else self.name


def differ(one: Settings, other: Settings) -> bool:
    """Tell whether the gate's table or any mypy config differs as parsed, order included."""

    def parsed(check: Check) -> object:
        """Other tools' sections count only if they may be a plugin's."""
        plugins = " ".join(mypy_config.listed("plugins", check.config))
        sections = check.config.sections.items() if check.config else ()
        own = [s for s in sections if re.search("mypy|stubs|DEFAULT", s[0]) or s[0] in plugins]
        return (check.name, check.args, check.discover, check.config and check.config.path, own)

    both = {ascii((s.table, s.python_versions, [*map(parsed, s.checks)])) for s in (one, other)}
    return len(both) > 1


def differences(one: Settings, other: Settings) -> list[str]:
    """Name the settings of the gate and of mypy that differ. This is only for the report."""
    keys = _differing(_of_gate(one), _of_gate(other))
    for check in one.checks:
        twin = next((c for c in other.checks if c.name == check.name), other.top_level)
        keys += _differing(_of_check(check), _of_check(twin))
        if twin.discover != check.discover and mypy_config.names_sources(check.config):
            keys.append("files")  # of a member, for which only its own config's count
    return list(dict.fromkeys(keys))


def to_record(settings: Settings) -> frozenset[tuple[str, str]]:
    """Return mypy's settings in short, as pairs of name and value. Regrouping checks keeps them."""
    values = defaultdict(set)
    for check in settings.checks:
        for option, value in _of_check(check).items():
            if option.name not in mypy_config.ABOUT_PLACES and option.name != "overrides":
                values[option.name].add((option.modules, value))
    pairs = set()
    for name, found in values.items():
        # Only a global switch is spelled out. Another value may be long, or a path of this machine.
        digest = hashlib.sha256(ascii(sorted(found)).encode()).hexdigest()[:6]
        pairs.add((name, min(found)[1] if found in ({("", "true")}, {("", "false")}) else digest))
    return frozenset(pairs)


def changed(recorded: frozenset[tuple[str, str]] | None, settings: Settings) -> tuple[str, ...]:
    """Name mypy's settings that are not as a baseline was recorded with, if it knows."""
    pairs = () if recorded is None else recorded ^ to_record(settings)
    return tuple(sorted({name for name, _ in pairs}))


def codes_brought_by(names: Iterable[str], settings: Settings) -> set[str] | None:
    """Return the error codes that a change of these options can bring, or None for any."""
    codes: set[str] = set()
    for name in names:
        if name == "enable_error_code":
            options = (item for check in settings.checks for item in _of_check(check).items())
            codes.update(*(value.split(",") for option, value in options if option.name == name))
        elif name in mypy_config.CODES_OF_SWITCHES:
            codes.update(mypy_config.CODES_OF_SWITCHES[name])
        else:
            return None
    return codes


def _differing(one: Mapping[Any, object], other: Mapping[Any, object]) -> list[str]:
    return sorted(str(key) for key in {*one, *other} if one.get(key) != other.get(key))


def _of_gate(settings: Settings) -> dict[str, object]:
    found: dict[str, object] = {key: settings.table.get(key) for key in _CHOOSING_KEYS}
    for name, table in settings.table.get("checks", {}).items():
        found[f"checks.{name}"] = {key: table.get(key) for key in _CHOOSING_KEYS}
    found.update(python_versions=settings.python_versions, platforms=settings.platforms)
    found.update(ignore_codes=set(settings.ignore_codes), track_ignores=settings.track_ignores)
    return found


def _of_check(check: Check) -> dict[Option, str]:
    """Return each value in one spelling, whether from TOML, INI or a flag."""
    found: dict[Option, str] = {}
    globs = []
    for modules, section in _sections(check.config) if check.config else ():
        globs += [modules] if "*" in modules.rstrip("*") else []
        found.update({Option(name, modules): _spelled(value) for name, value in section.items()})
    if len(globs) > 1:  # among patterns such as `*.migrations.*`, the last one wins
        found[Option("overrides")] = ",".join(globs)
    for flag, *values in mypy_config.grouped(check.args):  # each as an option of the config
        name = _LONG_NAMES.get(flag) or flag.lstrip("-").replace("-", "_")
        value = _spelled(values) if values else "true"
        earlier = found.get(Option(name)) if value != "true" else None
        found[Option(name)] = f"{earlier},{value}" if earlier else value
    return {o: value for o, value in found.items() if o.name not in mypy_config.WITHOUT_EFFECT}


def _sections(config: MypyConfig) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Yield each section with the pattern of its modules. A plugin's has the plugin's name."""
    yield "", {name: value for name, value in config.options.items() if name != "overrides"}
    if config.path.suffix == ".toml":
        for override in (o for o in config.options.get("overrides", []) if isinstance(o, dict)):
            values = {name: value for name, value in override.items() if name != "module"}
            yield from ((name, values) for name in mypy_config.items(override.get("module", "")))
    for name, section in config.sections.items():
        if name.startswith("mypy-") and config.path.suffix != ".toml":
            yield from ((pattern, section) for pattern in mypy_config.items(name[len("mypy-") :]))
        elif _PLUGINS_SECTION.fullmatch(name) and isinstance(section, dict):
            yield name, section


def _spelled(value: object) -> str:
    text = ",".join(mypy_config.items(value))
    return _SWITCHES.get(text.lower(), text)
