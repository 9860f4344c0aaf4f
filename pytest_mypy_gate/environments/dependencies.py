"""[tool.mypy-gate.dependencies]: the packages that uv would install for a target today.

uv is asked in each exact run, since only uv knows which files its answer depends on. The answer
names an entry of the store.
"""

from __future__ import annotations

import hashlib
import os
import re
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence
from urllib.parse import unquote

from pytest_mypy_gate.environments import Folders, interpreters
from pytest_mypy_gate.environments.store import name_for
from pytest_mypy_gate.environments.uv import PLATFORMS, Failed, Uv, read_lock
from pytest_mypy_gate.settings import Dependencies, declared
from pytest_mypy_gate.util import GateError, Target, abridged, versions
from pytest_mypy_gate.util.files import Table
from pytest_mypy_gate.util.paths import METADATA_FILES

_SOURCES = ("sdist", "vcs", "archive")  # of a package that may have to be built
_HOST = (sys.implementation.cache_tag, sysconfig.get_platform())  # in place of a target
_OTHER_LOCKS = ("poetry.lock", "pdm.lock")
_SEE_THE_GUIDE = "docs/guides/packages.md says how to export it"
_UNRESOLVED = (
    "Correct the requirements or the index settings, leave that version out, or name its"
    " interpreter in [tool.mypy-gate.environments]. To run offline, `mypy-gate prepare` first"
)


class Resolver:
    def __init__(self, uv: Uv, installed: Callable[[], Mapping[str, str]]) -> None:
        """`installed` gives the releases to prefer."""
        self._uv, self._root, self._installed = uv, uv.settings.root, installed
        extras, groups, requirements = uv.settings.dependencies or Dependencies()
        self._extras = [declared.canonical(name) for name in extras]
        self._groups = [declared.canonical(name) for name in groups]
        self._files = [str(self._root / name) for name in requirements]
        # These are asked now, and so once for all targets.
        self._workspace = self._ask_for_workspace()
        self._projects = list(dict.fromkeys([*uv.projects, *self._workspace[1:]]))
        files = (self._workspace[0] / "uv.lock", self._root / "pylock.toml")
        self._lock_file = next((file for file in files if file.is_file()), None)
        self._lock = self._read_lock(self._lock_file)

    def packages(self, target: Target | None) -> tuple[Folders, Folders]:
        """Return where a target's packages are, and where the project's own code is.

        No target stands for the running Python, for plugins.
        """
        if target and target.platform not in (*PLATFORMS, sys.platform):
            raise GateError(f"uv resolves for {', '.join(PLATFORMS)}, and not {target.platform}")
        whom = f"Python {target.version} on {target.platform}" if target else "mypy's plugins"
        with self._uv.explaining(f"the dependencies for {whom} cannot be had", _UNRESOLVED):
            packages = self._resolution(target)
            local = {p["name"]: Path(p["directory"]["path"]) for p in packages if "directory" in p}
            in_the_tree = {*local, *declared.names(self._projects)}
            others = [package for package in packages if package["name"] not in in_the_tree]
            folder = str(self._installed_for(target, {**self._lock, "packages": others}, whom))
            self._require_declared(target, folder, in_the_tree)
            found = {path: self._import_folders(name, path) for name, path in local.items()}
        own = [f for p in self._projects for f in found.pop(p, None) or [_usual_folder(p)]]
        return (folder, *(f for some in found.values() for f in some)), tuple(own)

    def warnings(self) -> Iterator[str]:
        for name in _OTHER_LOCKS if not (self._lock_file or self._files) else ():
            if (self._root / name).exists():
                yield f"uv cannot read {name}, so its releases are not used. {_SEE_THE_GUIDE}."

    def _ask_for_workspace(self) -> list[Path]:
        """Return the folder of uv's workspace, and its members if that is the root."""
        if not (self._root / "pyproject.toml").is_file():
            return [self._root]
        try:
            top = Path(self._uv.run("workspace", "dir").splitlines()[-1])
            members = self._uv.run("workspace", "list", "--paths") if top == self._root else ""
        except Failed:  # the file only configures tools
            return [self._root]
        return [top, *(Path(line) for line in members.splitlines() if os.path.isdir(line))]

    # Resolving

    def _read_lock(self, file: Path | None) -> Table:
        lock = read_lock(file) if file and file.name == "pylock.toml" else {"packages": []}
        known = set(lock.get("dependency-groups", ())).union(*map(declared.groups, self._projects))
        for group in (group for group in self._groups if group not in known):
            if group in declared.groups(self._root, "tool", "poetry", "group"):
                raise GateError(f"uv cannot read Poetry's group {group!r}. {_SEE_THE_GUIDE}")
            raise GateError(f"[tool.mypy-gate.dependencies]: the project has no group {group!r}")
        if not file or file.name == "pylock.toml":
            return lock
        flags = ["--locked", "--no-default-groups", *_selection(self._extras, self._groups)]
        flags += ["--all-packages"] if self._workspace[0] == self._root else []
        stale = "If it is out of date, run `uv lock`"
        with self._uv.explaining("uv cannot export uv.lock as it is", stale):
            with suppress(Failed):
                return self._uv.export(*flags, "--offline")
            return self._uv.export(*flags)

    def _resolution(self, target: Target | None) -> list[Table]:
        if self._lock_file is None:
            words = [str(file) for file in map(self._metadata_file, self._projects) if file]
            for folder in self._projects:
                groups = (group for group in self._groups if group in declared.groups(folder))
                words += [f"--group={folder / 'pyproject.toml'}:{group}" for group in groups]
            return self._compiled(target, [*words, *_selection(self._extras), *self._files], {})
        required = self._lock.get("requires-python", "")
        if target and not versions.admits(required, target.version):
            raise GateError(f"{self._lock_file.name} is only for Python {required}")
        locked = self._lock["packages"]
        more = self._compiled(target, self._files, _releases(locked)) if self._files else []
        return [*locked, *(p for p in more if all(p["name"] != other["name"] for other in locked))]

    def _compiled(self, target: Target | None, words: list[str], locked: Table) -> list[Table]:
        """Resolve. The releases of the last answer are kept while they meet the requirements."""
        name = name_for("resolved", declared.name(self._root) or self._root.name, target or _HOST)
        store = self._uv.store
        last = {} if self._uv.upgrade else store.recall(name)
        preferred = {**self._installed(), **last.get("releases", {}), **locked}.items()
        # uv must not look in an index for those of the project's packages that it does not know.
        own = declared.names(self._projects) - declared.names(self._workspace)
        if any(map(_is_dynamic, self._projects)):
            # uv remembers what a build tool told it, and does not know which files that came from.
            words = [*words, f"--config-setting=mypy-gate={os.urandom(8).hex()}"]

        def ask(*more: str) -> str:
            flags = [*words, *more, "--emit-index-annotation"]
            return name_for("pins", self._uv.pins(target, flags, preferred, excludes=own))

        is_as_before = False  # offline, uv may settle for what it has, so a change needs the index
        with suppress(Failed):
            is_as_before = "pins" in last and ask("--offline") == last["pins"]
        pins = last["pins"] if is_as_before else ask()
        packages: list[Table] | None = last.get("packages")
        if packages is None or [pins, _stamps(packages)] != [last["pins"], last["stamps"]]:
            packages = self._uv.resolve(target, words, preferred, excludes=own)
            notes = {"pins": pins, "releases": _releases(packages), "stamps": _stamps(packages)}
            has_login = re.search(r"://[^\s']*[@?]", str(packages))
            with store.locked(name):
                store.remember(name, notes if has_login else {**notes, "packages": packages})
        return packages

    def _metadata_file(self, folder: Path) -> Path | None:
        """Return the file from which uv can learn a project's dependencies."""
        # Poetry's own tables have to be built, which a file that it exported spares us.
        is_poetry = declared.table(folder, "tool", "poetry") and not self._files
        if declared.table(folder, "project") or is_poetry:
            return folder / "pyproject.toml"
        for file in filter(Path.is_file, (folder / "setup.py", folder / "setup.cfg")):
            if file.suffix == ".py" or b"[options]" in file.read_bytes():
                return file
        return None

    def _require_declared(self, target: Target | None, folder: str, local: set[str]) -> None:
        """Refuse a lock that leaves a declared requirement out. uv would install the rest."""
        if self._lock_file is None:
            return
        from pytest_mypy_gate.environments import suitability

        releases = interpreters.installed([folder])
        lines = declared.requirements(self._root, self._extras, self._groups)
        rules = declared.table(self._workspace[0], "tool", "uv")
        keys = ("override-dependencies", "exclude-dependencies")
        overridden = (str(line) for key in keys for line in rules.get(key, ()))
        exempt = {*local, *(bound.name for bound in suitability.selecting(overridden, target))}
        unmet = [
            f"{bound.name}{bound.releases}"
            for bound in suitability.selecting(lines, target)
            if bound.name not in exempt
            if bound.name not in releases or not bound.admits(releases[bound.name])
        ]
        if unmet:
            raise GateError(
                f"{self._lock_file.name} lacks {abridged(unmet)} for it, which the project"
                " declares. Lock again for all the versions, or leave that version out"
            )

    # Installing

    def _installed_for(self, target: Target | None, lock: Table, whom: str) -> Path:
        extras = [name for name in self._extras if name in lock.get("extras", ())]
        groups = [name for name in self._groups if name in lock.get("dependency-groups", ())]
        flags = _selection(extras, [*lock.get("default-groups", ()), *groups])

        def fill(folder: Path) -> None:
            self._uv.announce(f"the dependencies for {whom}")
            try:
                self._uv.install(target, lock, folder, *flags)
            except Failed:
                if target is None or all(p.keys().isdisjoint(_SOURCES) for p in lock["packages"]):
                    raise
                for package in lock["packages"]:
                    install_alone(package, folder)

        def install_alone(package: Table, folder: Path) -> None:
            try:
                self._uv.install(target, {**lock, "packages": [package]}, folder, *flags)
            except Failed:  # only the running Python can compile an sdist; its types will do
                if package.keys().isdisjoint(_SOURCES):
                    raise
                source = {k: v for k, v in package.items() if k in ("name", "version", *_SOURCES)}
                self._uv.install(None, {"packages": [source]}, folder)

        # A file that the project names may have been rebuilt since the lock got its hash.
        files = [_digest(p.get("archive", {}).get("path", "")) for p in lock["packages"]]
        name = name_for("packages", lock, flags, files, target or _HOST)
        return self._uv.store.folder(name, fill)

    def _import_folders(self, name: str, project: Path) -> list[str]:
        """Return the folders from which a local package is imported. In doubt, its backend says."""
        usual, system = _usual_folder(project), declared.table(project, "build-system")
        has_backend = system or declared.table(project, "tool", "setuptools") or _has_setup(project)
        if project == self._root or Path(usual, name.replace("-", "_")).is_dir() or not has_backend:
            return [usual]

        def fill(folder: Path) -> None:
            self._uv.announce(f"a link to {name}, to learn where its code is")
            flags = ["--no-deps", "--reinstall", "--editable", str(project)]
            if "setuptools" in system.get("build-backend", "setuptools"):
                flags += ["--config-setting=editable_mode=compat"]  # or it writes an import hook
            self._uv.add(None, folder, *flags)

        texts = [_digest(str(project / file)) for file in METADATA_FILES]
        links = self._uv.store.folder(name_for("link", project, texts), fill).glob("*.pth")
        lines = (line for link in sorted(links) for line in link.read_text("utf-8").splitlines())
        return list(filter(os.path.isdir, lines)) or [usual]


def _selection(extras: Sequence[str], groups: Sequence[str] = ()) -> list[str]:
    return [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]


def _releases(packages: Sequence[Table]) -> dict[str, str]:
    return {package["name"]: package["version"] for package in packages if "version" in package}


def _stamps(packages: Sequence[Table]) -> list[str]:
    """Return the times and sizes of the packages that are local files, which may be rebuilt."""
    files = (f for p in packages for f in (*p.get("wheels", ()), p.get("sdist"), p.get("archive")))
    places = (file.get("path") or unquote(file.get("url", "")) for file in files if file)
    paths = (re.sub(r"^file://(localhost)?(/(?=\w:))?|#\w+=\w+$", "", place) for place in places)
    return [f"{s.st_mtime_ns} {s.st_size}" for s in map(os.stat, filter(os.path.isfile, paths))]


def _usual_folder(project: Path) -> str:
    has_src = (project / "src").is_dir() and not (project / "src/__init__.py").exists()
    return str(project / "src" if has_src else project)


def _is_dynamic(folder: Path) -> bool:
    """Tell whether only a build tool can say what a project depends on."""
    project = declared.table(folder, "project")
    return "dependencies" in str(project.get("dynamic")) if project else _has_setup(folder)


def _has_setup(folder: Path) -> bool:
    return (folder / "setup.py").exists() or (folder / "setup.cfg").exists()


def _digest(file: str) -> str:
    return hashlib.sha1(Path(file).read_bytes()).hexdigest() if os.path.isfile(file) else ""
