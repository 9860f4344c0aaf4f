"""Installed packages: telling them from the user's code, and reading them on an old target."""

from __future__ import annotations

import ast
import glob
import os
import re
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, Collection, Iterable, Iterator

import mypy
from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.cache.inputs import Input, Kind
from pytest_mypy_gate.common.runs import Package
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.util import normalised, versions

# What `typing` gained in each Python 3 release. typing_extensions has it all on every target.
_TYPING_SINCE = {
    9: "Annotated",
    10: "Concatenate ParamSpec ParamSpecArgs ParamSpecKwargs TypeAlias TypeGuard is_typeddict",
    11: "LiteralString Never NotRequired Required Self TypeVarTuple Unpack assert_never"
    " assert_type dataclass_transform reveal_type",
    12: "TypeAliasType override",
    13: "NoDefault ReadOnly TypeIs",
}
_FROM_TYPING = re.compile(
    rb"^([ \t]*)from typing import (\((?:#.*|[^)#])*\)|[\w ,]+(?=[#\r\n]))", re.M
)
_IMPORT_TYPING = re.compile(rb"^([ \t]*)import typing(?: as (\w+))?(?=[ \t]*[#\r\n])", re.M)


class InstalledPackages:
    """The packages that mypy finds installed, as opposed to the user's own code."""

    def __init__(self, files: TrackedFiles, options: Any, version: str) -> None:
        self._files = files
        on_path, site_packages = get_search_dirs(options.python_executable)
        self.site_packages: list[str] = site_packages
        self.search_path: list[str] = list(dict.fromkeys([*on_path, *site_packages]))
        homes = (files.name_of(folder) for folder in self.search_path if _holds_installs(folder))
        self._homes = sorted((f"{home}/" for home in homes if home != "."), key=len, reverse=True)
        typeshed = options.abs_custom_typeshed_dir or os.path.join(mypy.__path__[0], "typeshed")
        self._typeshed = f"{files.name_of(typeshed)}/"
        python = os.path.dirname(os.path.dirname(options.python_executable or sys.executable))
        toolchain = [os.path.dirname(mypy.__path__[0]), sys.prefix, sys.base_prefix, python]
        toolchain += [*site_packages, os.path.dirname(__file__)]
        self._toolchain = [f"{files.name_of(folder)}/" for folder in toolchain]
        newer = (names for since, names in _TYPING_SINCE.items() if since > versions.minor(version))
        self._newer_typing = " ".join(newer).encode().split()

    def home_of(self, name: str) -> str | None:
        """Return the folder into which a file was installed; None for the user's and mypy's."""
        if name in self._files.scripts or name.startswith(self._typeshed):
            return None
        return next((home for home in self._homes if name.startswith(home)), None)

    def is_users(self, name: str) -> bool:
        """Tell whether a file is the user's own, and neither installed nor in typeshed."""
        return not name.startswith(self._typeshed) and self.home_of(name) is None

    def place_if_needed(self, inputs: Iterable[Input]) -> dict[Input, str]:
        """Tie a result to this folder if it used the user's files outside it.

        Those have absolute names, which a copy of the project would go on looking at.
        """
        read = (item.name for item in inputs if item.kind not in (Kind.TYPE, Kind.MODULES))
        installed = (*self._homes, *self._toolchain)
        if any(os.path.isabs(name) and not name.startswith(installed) for name in read):
            return {Input(Kind.PLACE, "."): self._files.folder}
        return {}

    def package_of(self, name: str) -> str:
        """Return the outermost package, namespaces aside, that holds an installed file."""
        home = self.home_of(name) or ""
        parts = name[len(home) :].split("/")
        for depth in range(1, len(parts)):
            init = os.path.join(home, *parts[:depth], "__init__.py")
            if os.path.exists(init) or os.path.exists(f"{init}i"):
                parts = parts[:depth]
                break
        return ".".join(re.sub(r"(\.pyi?|-stubs)$", "", part) for part in parts)

    def allow_newer_python(self) -> None:
        """Let dependencies, but not the user's code, use syntax and `typing` of a newer Python."""
        real_parse: Any = ast.parse

        def parse(source: Any, filename: str = "<unknown>", *args: Any, **kwargs: Any) -> Any:
            if self.home_of(self._files.name_of(os.fsdecode(filename))):
                kwargs.pop("feature_version", None)
            return real_parse(source, filename, *args, **kwargs)

        def adapt(name: str, source: bytes) -> bytes:
            return backported(source, self._newer_typing) if self.home_of(name) else source

        ast.parse = parse  # type: ignore[assignment]
        self._files.adapters.append(adapt)

    def distributions(self, names: Iterable[str]) -> Iterator[tuple[str, Package]]:
        """Yield the distributions that installed some files, each with its .dist-info folder."""
        wanted = defaultdict(set)
        for name in names:
            home = self.home_of(name)
            if home:
                wanted[home].add(name[len(home) :])
        for home, paths in wanted.items():
            for folder in sorted(Path(home).glob("*.dist-info")):
                modules = {self.package_of(home + path) for path in paths & _installed(folder)}
                if modules:
                    name, _, release = folder.stem.rpartition("-")
                    yield str(folder), Package(normalised(name), release, tuple(sorted(modules)))


def backported(source: bytes, names: Collection[bytes]) -> bytes:
    """Take these names from typing_extensions. mypy would quietly make them `Any`."""

    def from_import(match: re.Match[bytes]) -> bytes:
        items = [item.strip() for item in re.sub(rb"#.*|[()]", b"", match[2]).split(b",")]
        newer = [item for item in items if item and item.split()[0] in names]
        older = [item for item in items if item and item not in newer]
        if not newer:
            return match[0]
        statement = b"from typing_extensions import " + b", ".join(newer)
        if older:
            statement += b"; from typing import " + b", ".join(older)
        return match[1] + statement + b"\n" * match[0].count(b"\n")

    if not names:
        return source
    source = _FROM_TYPING.sub(from_import, source)
    for alias in {alias or b"typing" for _, alias in _IMPORT_TYPING.findall(source)}:
        use = rb"(?<![\w.])%s\.(?=(?:%s)\b)" % (alias, b"|".join(names))
        source, uses = re.subn(use, b"_typing_extensions.", source)
        if uses:
            source = _IMPORT_TYPING.sub(rb"\g<0>, typing_extensions as _typing_extensions", source)
    return source


def _holds_installs(folder: str) -> bool:
    is_site = os.path.basename(folder) in ("site-packages", "dist-packages")
    return is_site or bool(glob.glob(os.path.join(glob.escape(folder), "*.dist-info")))


def _installed(dist_info: Path) -> set[str]:
    with suppress(OSError):
        lines = (dist_info / "RECORD").read_text("utf-8", "replace").splitlines()
        return {line.partition(",")[0] for line in lines}  # no module has a comma in its name
    return set()
