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
from pathlib import Path
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence, TypeVar
from urllib.parse import unquote, urlsplit

from pytest_mypy_gate.environments import interpreters
from pytest_mypy_gate.environments.store import Store, name_for
from pytest_mypy_gate.environments.uv import PLATFORMS, Failed, Table, Uv, read_lock
from pytest_mypy_gate.settings import Dependencies, declared
from pytest_mypy_gate.util import GateError, abridged, versions
from pytest_mypy_gate.util.targets import HOST_PLATFORM, Target

T = TypeVar("T")

_METADATA_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCES = ("sdist", "vcs", "archive")  # of a package that may have to be built
_HOST = (sys.implementation.cache_tag, sysconfig.get_platform())  # in place of a target
_OTHER_LOCKS = ("poetry.lock", "pdm.lock")
_SEE_THE_GUIDE = "docs/guides/packages.md says how to export it"
_UNRESOLVED = (
    "Correct the requirements or the index settings, leave that version out, or name its"
    " interpreter in [tool.mypy-gate.environments]. To run offline, `mypy-gate prepare` first"
)


class Packages(NamedTuple):
    search_path: tuple[str, ...]  # the installed packages, and the path dependencies
    own_path: tuple[str, ...]  # the project and its members


class Resolver:
    def __init__(
        self,
        projects: list[Path],
        chosen: Dependencies,
        installed: Callable[[], Mapping[str, str]],
        store: Store,
        uv: Uv,
        upgrade: bool,
    ) -> None:
        """`projects` has the root's folder and the checks'. `installed` is what to prefer."""
        self._root, self._installed = projects[0], installed
        self._store, self._uv, self._upgrade = store, uv, upgrade
        self._extras = [declared.canonical(name) for name in chosen.extras]
        self._groups = [declared.canonical(name) for name in chosen.groups]
        self._files = [str(self._root / name) for name in chosen.requirements]
        # These are asked now, and so once for all targets.
        self._workspace = self._ask_for_workspace()
        self._projects = list(dict.fromkeys([*projects, *self._workspace[1:]]))
        files = (self._workspace[0] / "uv.lock", self._root / "pylock.toml")
        self._lock_file = next((file for file in files if file.is_file()), None)
        self._lock = self._read_lock(self._lock_file) if self._lock_file else {}

    def packages(self, target: Target | None) -> Packages:
        """Return a target's packages. No target stands for the running Python, for plugins."""
        if target and target.platform not in (*PLATFORMS, HOST_PLATFORM):
            raise GateError(f"uv resolves for {', '.join(PLATFORMS)}, and not {target.platform}")
        whom = f"Python {target.version} on {target.platform}" if target else "mypy's plugins"
        with self._uv.explaining(f"the dependencies for {whom} cannot be had", _UNRESOLVED):
            lock = self._resolution(target)
            local = {
                p["name"]: p["directory"]["path"] for p in lock["packages"] if "directory" in p
            }
            own = declared.names(self._projects)
            others = [p for p in lock["packages"] if p["name"] not in (*local, *own)]
            folder = self._installed_for(target, {**lock, "packages": others}, whom)
            if self._lock_file:
                self._require_declared(
                    target, interpreters.installed([str(folder)]), {*local, *own}
                )
            found = {
                Path(path): self._import_folders(name, Path(path)) for name, path in local.items()
            }
        own_path = [f for p in self._projects for f in found.pop(p, None) or _usual_folders(p)]
        path_dependencies = [f for some in found.values() for f in some]
        return Packages((str(folder), *path_dependencies), tuple(own_path))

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

    def _resolution(self, target: Target | None) -> Table:
        if self._lock_file is None:
            return {
                "packages": self._compiled(target, [*self._project_arguments(), *self._files], {})
            }
        lock = self._lock
        required = lock.get("requires-python", "")
        if target and not versions.admits(required, target.version):
            raise GateError(f"{self._lock_file.name} is only for Python {required}")
        locked = {p["name"]: p.get("version") for p in lock["packages"]}
        more = self._compiled(target, self._files, locked) if self._files else []
        return {
            **lock,
            "packages": [*lock["packages"], *(p for p in more if p["name"] not in locked)],
        }

    def _read_lock(self, file: Path) -> Table:
        if file.name == "pylock.toml":
            lock = read_lock(file)
            self._require_groups(lock.get("dependency-groups", ()))
            return lock
        self._require_groups(())
        flags = ["--locked", "--no-default-groups", *self._selection(self._extras, self._groups)]
        flags += ["--all-packages"] if self._workspace[0] == self._root else []
        stale = "If it is out of date, run `uv lock`"
        with self._uv.explaining("uv cannot export uv.lock as it is", stale):
            return _offline_first(lambda *more: self._uv.export([*flags, *more]), lambda _: True)

    def _compiled(
        self, target: Target | None, arguments: Sequence[str], locked: Mapping[str, str | None]
    ) -> list[Table]:
        """Resolve. The releases of the last answer are kept while they meet the requirements."""
        name = name_for("resolved", declared.name(self._root) or self._root.name, target or _HOST)
        last = (not self._upgrade and self._store.recall(name)) or {}
        of_lock = {name: release for name, release in locked.items() if release}
        preferred = {**self._installed(), **last.get("releases", {}), **of_lock}.items()
        own = declared.names(self._projects) - declared.names(self._workspace)
        flags = ["--refresh"] if self._upgrade else []
        if any(map(_is_dynamic, self._projects)):
            # uv remembers what a build tool told it, and does not know which files that came from.
            flags += [f"--config-setting=mypy-gate={os.urandom(8).hex()}"]
        with self._uv.listed(own) as unknown_to_uv:  # they must not be looked for in an index
            words = [*flags, f"--excludes={unknown_to_uv}", *arguments]

            def ask(*more: str) -> str:
                return name_for(
                    "", self._uv.pins(target, [*more, "--emit-index-annotation", *words], preferred)
                )

            # Offline, uv may settle for what it happens to have. So a change needs the index.
            pins = _offline_first(ask, lambda pins: pins == last["pins"]) if last else ask()
            packages: list[Table] | None = last.get("packages")
            if packages is not None and [pins, _stamps(packages)] == [last["pins"], last["stamps"]]:
                return packages
            packages = self._uv.resolve(target, words, preferred)
        releases = {p["name"]: p["version"] for p in packages if "version" in p}
        notes = {"pins": pins, "releases": releases, "stamps": _stamps(packages)}
        has_login = re.search(r"://[^\s']*[@?]", str(packages))
        with self._store.locked(name):
            self._store.remember(name, notes if has_login else {**notes, "packages": packages})
        return packages

    def _project_arguments(self) -> list[str]:
        self._require_groups(())
        arguments = [str(file) for file in map(self._metadata_file, self._projects) if file]
        arguments += self._selection(self._extras, ())
        for folder in self._projects:
            groups = (group for group in self._groups if group in declared.groups(folder))
            arguments += [f"--group={folder / 'pyproject.toml'}:{group}" for group in groups]
        return arguments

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

    @staticmethod
    def _selection(extras: Sequence[str], groups: Sequence[str]) -> list[str]:
        return [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]

    def _require_groups(self, of_lock: Sequence[str]) -> None:
        known = {*of_lock, *(name for folder in self._projects for name in declared.groups(folder))}
        for group in (group for group in self._groups if group not in known):
            if group in declared.groups(self._root, "tool", "poetry", "group"):
                raise GateError(f"uv cannot read Poetry's group {group!r}. {_SEE_THE_GUIDE}")
            raise GateError(f"[tool.mypy-gate.dependencies]: the project has no group {group!r}")

    def _require_declared(
        self, target: Target | None, releases: Mapping[str, str], local: set[str]
    ) -> None:
        """Refuse a lock that leaves a declared requirement out. uv would install the rest."""
        from pytest_mypy_gate.environments import suitability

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
        if unmet and self._lock_file:
            raise GateError(
                f"{self._lock_file.name} lacks {abridged(unmet)} for it, which the project"
                " declares. Lock again for all the versions, or leave that version out"
            )

    # Installing

    def _installed_for(self, target: Target | None, lock: Table, whom: str) -> Path:
        extras = [name for name in self._extras if name in lock.get("extras", ())]
        groups = [name for name in self._groups if name in lock.get("dependency-groups", ())]
        flags = self._selection(extras, [*lock.get("default-groups", ()), *groups])

        def fill(folder: Path) -> None:
            self._uv.announce(f"the dependencies for {whom}")
            try:
                self._uv.install(target, lock, folder, *flags)
            except Failed:
                if target is None or all(p.keys().isdisjoint(_SOURCES) for p in lock["packages"]):
                    raise
                for package in lock["packages"]:
                    self._install_alone(target, lock, package, folder, flags)

        archives = [
            _digest(p["archive"].get("path", "")) for p in lock["packages"] if "archive" in p
        ]
        return self._store.folder(
            name_for("packages", lock, flags, archives, target or _HOST), fill
        )

    def _install_alone(
        self, target: Target, lock: Table, package: Table, folder: Path, flags: list[str]
    ) -> None:
        """Only the running Python can compile an sdist. Its types hold for the target as well."""
        try:
            self._uv.install(target, {**lock, "packages": [package]}, folder, *flags)
        except Failed:
            if package.keys().isdisjoint(_SOURCES):
                raise
            source = {
                k: v for k, v in package.items() if k not in ("marker", "wheels", "requires-python")
            }
            self._uv.install(None, {"packages": [source]}, folder)

    def _import_folders(self, name: str, project: Path) -> list[str]:
        """Return the folders from which a local package is imported. In doubt, its backend says."""
        module = name.replace("-", "_")
        is_usual = (Path(_usual_folders(project)[0]) / module).is_dir()
        has_backend = declared.table(project, "build-system") or declared.table(
            project, "tool", "setuptools"
        )
        if project == self._root or is_usual or not (has_backend or _has_setup_files(project)):
            return _usual_folders(project)

        def fill(folder: Path) -> None:
            self._uv.announce(f"a link to {name}, to learn where its code is")
            backend = declared.table(project, "build-system").get("build-backend", "setuptools")
            # Else setuptools writes an import hook, which mypy cannot follow.
            flags = ["--config-setting=editable_mode=compat"] if "setuptools" in backend else []
            self._uv.add(
                None, folder, "--no-deps", "--reinstall", *flags, "--editable", str(project)
            )

        texts = [_digest(str(project / file)) for file in _METADATA_FILES]
        links = self._store.folder(name_for("link", project, texts), fill).glob("*.pth")
        lines = (line for link in sorted(links) for line in link.read_text("utf-8").splitlines())
        return list(filter(os.path.isdir, lines)) or _usual_folders(project)


def _offline_first(ask: Callable[..., T], is_good: Callable[[T], bool]) -> T:
    try:
        answer = ask("--offline")
    except Failed:
        return ask()
    return answer if is_good(answer) else ask()


def _stamps(packages: Sequence[Table]) -> list[str]:
    """Return the times and sizes of the packages that are local files, which may be rebuilt."""
    files = [
        f for p in packages for f in (*p.get("wheels", ()), p.get("sdist"), p.get("archive")) if f
    ]
    paths = [file["path"] for file in files if "path" in file]
    urls = [urlsplit(file.get("url", "")) for file in files]
    paths += [re.sub(r"^/(?=\w:)", "", unquote(url.path)) for url in urls if url.scheme == "file"]
    return [f"{s.st_mtime_ns} {s.st_size}" for s in map(os.stat, filter(os.path.isfile, paths))]


def _usual_folders(project: Path) -> list[str]:
    has_src = (project / "src").is_dir() and not (project / "src/__init__.py").exists()
    return [str(project / "src" if has_src else project)]


def _is_dynamic(folder: Path) -> bool:
    """Tell whether only a build tool can say what a project depends on."""
    project = declared.table(folder, "project")
    if not project:
        return _has_setup_files(folder)
    return any("dependencies" in key for key in project.get("dynamic", ()))


def _has_setup_files(folder: Path) -> bool:
    return (folder / "setup.py").exists() or (folder / "setup.cfg").exists()


def _digest(file: str) -> str:
    return hashlib.sha1(Path(file).read_bytes()).hexdigest() if os.path.isfile(file) else ""
