"""The packages that each target would install, kept in the user cache.

`resolutions/` has a small file for each project and target, which is written last and names a
folder in `packages/`. Targets and projects whose packages are equal share that folder.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, NamedTuple

from pytest_mypy_gate.environments import checkers, interpreters, requirements
from pytest_mypy_gate.environments.requirements import Requirements
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, versions
from pytest_mypy_gate.util.files import write_atomically
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import Target

_UNUSED_SECONDS = 30 * 24 * 3600  # after which an entry is removed


class Packages(NamedTuple):
    folder: str  # a site-packages
    import_roots: tuple[str, ...]  # of the project, its members and other local packages


class Resolver:
    """Gives each target's packages, and has uv install those that the user cache lacks."""

    def __init__(
        self,
        settings: Settings,
        needs: Requirements,
        say: Callable[[str], None],
        upgrade: bool = False,
    ) -> None:
        self._settings, self.needs, self._say, self._upgrade = settings, needs, say, upgrade
        self._home = checkers.user_cache() / "dependencies"
        self._digest = needs.digest()
        self._found: dict[Target | None, Packages | GateError] = {}

    def packages(self, target: Target | None) -> Packages:
        """Return a target's packages. No target stands for the running Python, for plugins."""
        if target not in self._found:
            try:
                self._found[target] = self._packages(target)
            except (GateError, OSError) as error:
                whose = "its dependencies" if target else "the dependencies for mypy's plugins"
                problem = f"{whose} cannot be installed: {str(error).rstrip('.')}."
                self._found[target] = GateError(f"{problem} {self.needs.unread_lock()}".strip())
        found = self._found[target]
        if isinstance(found, GateError):
            raise found
        return found

    def _packages(self, target: Target | None) -> Packages:
        host = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
        marker = self._home / "resolutions" / f"{self._digest}-{'-'.join(target or [host])}.json"
        found = None if self._upgrade else self._ready(marker)
        if found is None:
            if not self._settings.provision:
                raise GateError("provision = false forbids it")
            marker.parent.mkdir(parents=True, exist_ok=True)
            with Supervisor().locked(marker.with_suffix(".lock")):
                if self._upgrade or not self._ready(marker):
                    self._install(target, marker)
            found = self._ready(marker)
        if found is None:
            raise GateError(f"{marker} was removed meanwhile")
        if not self._found:  # once in a run
            for of_any_target in marker.parent.glob(f"{self._digest}-*.json"):
                self._ready(of_any_target)  # its turn may yet come
            _remove_unused(self._home)
        return found

    def _ready(self, marker: Path) -> Packages | None:
        """Return a marker's packages if they are whole, and note that they are in use."""
        try:
            record = json.loads(marker.read_bytes())
            entry = self._home / "packages" / record["packages"]
            local = list(map(Path, record["local"]))
            if (_entries(entry), self._digest_of(local)) != (record["entries"], record["digest"]):
                return None
            projects = [*self.needs.projects, *local]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        with suppress(OSError):  # the cache may be read-only
            os.utime(marker)
            os.utime(entry)
        roots = (str(root) for folder in projects for root in requirements.import_roots(folder))
        return Packages(str(entry / "site-packages"), tuple(dict.fromkeys(roots)))

    def _install(self, target: Target | None, marker: Path) -> None:
        import tempfile  # these two are slow to import, and seldom needed

        from pytest_mypy_gate.environments.uv import Uv

        whom = f"Python {target.version} on {target.platform}" if target else "mypy's plugins"
        store = self._home / "packages"
        store.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="mypy-gate-") as scratch:
            uv = Uv(self.needs, target, Path(scratch), Supervisor())
            self._say(f"Installing the dependencies for {whom} into {store} (once)")
            lock = uv.resolve(self._installed_releases(), refresh=self._upgrade)
            with tempfile.TemporaryDirectory(prefix="part-", dir=store) as part:
                made = Path(part, "entry")
                local = uv.install(lock, made / "site-packages")
                name, entries = _keep(made, store)
        record = {"packages": name, "entries": entries, "local": list(map(str, local))}
        write_atomically(marker, json.dumps({**record, "digest": self._digest_of(local)}).encode())

    def _digest_of(self, local: list[Path]) -> str:
        """Hash what the packages in other folders declare, which only resolving brings to light."""
        others = tuple(folder for folder in local if folder not in self.needs.projects)
        # The marker's name covers the lock file, which may be large.
        return self.needs._replace(projects=others, lock=None).digest() if others else ""

    def _installed_releases(self) -> dict[str, str]:
        """Return what the project's own environment has, so that targets agree with it."""
        root, check = self.needs.root, self._settings.top_level._replace(environments={})
        python = interpreters.interpreter(check, versions.CURRENT, root, root)
        return interpreters.installed_releases(python) if python else {}


def _keep(made: Path, store: Path) -> tuple[str, list[str]]:
    """Move new packages into the store, unless it has equal ones. Return their name and entries."""
    entries = _entries(made)
    records = sorted(made.glob("site-packages/*.dist-info/RECORD"))
    # Each line has a file's hash. Scripts and metadata differ by where they were installed.
    lines = (line for record in records for line in record.read_bytes().splitlines())
    code = sorted(
        line for line in lines if b".dist-info/" not in line and not line.startswith(b"bin/")
    )
    name = hashlib.sha256(ascii((entries, code)).encode()).hexdigest()[:24]
    with suppress(OSError):
        if _entries(store / name) != entries:
            shutil.rmtree(store / name)  # it is damaged
    try:
        made.rename(store / name)
    except OSError:
        if not (store / name).is_dir():
            raise
    return name, entries


def _entries(entry: Path) -> list[str]:
    return sorted(set(os.listdir(entry / "site-packages")) - {"__pycache__"})


def _remove_unused(home: Path) -> None:
    for entry in home.glob("*/*"):
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime < _UNUSED_SECONDS:
                continue
            if entry.is_dir():  # renamed first, so that no run finds half of it
                shutil.rmtree(entry.rename(entry.with_name(f"part-{os.getpid()}")))
            else:
                entry.unlink()
