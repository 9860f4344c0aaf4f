"""The user's package indexes: how uv gets to know of them, and their credentials stay secret."""

from __future__ import annotations

import configparser
import os
import re
import sys
from pathlib import Path
from typing import Any, Iterator, Mapping
from urllib.parse import quote, unquote

from pytest_mypy_gate.util import OFF, GateError
from pytest_mypy_gate.util.files import read_table

# Settings of pip or uv, and the variables that tell uv the same. These say where to look.
_PLACES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "no-index": "UV_NO_INDEX",  # uv.py makes a flag of it
}
_OLDER_NAMES = ("UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
_PIPS_CONNECTION = {
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "trusted-host": "UV_INSECURE_HOST",
    "proxy": "ALL_PROXY",
}
_UVS_CONNECTION = {
    "allow-insecure-host": "UV_INSECURE_HOST",
    **{"http-proxy": "HTTP_PROXY", "https-proxy": "HTTPS_PROXY", "no-proxy": "NO_PROXY"},
    **{"index-strategy": "UV_INDEX_STRATEGY", "keyring-provider": "UV_KEYRING_PROVIDER"},
    **{"native-tls": "UV_NATIVE_TLS", "system-certs": "UV_SYSTEM_CERTS"},
    **{"offline": "UV_OFFLINE", "cache-dir": "UV_CACHE_DIR", "no-cache": "UV_NO_CACHE"},
}
_LOGIN = re.compile(r"://([^\s\"']+)@")  # up to the last @, as a password may hold anything
_QUERY_VALUE = re.compile(r"(?<=[?&])[\w-]+=([^\s&\"'`)]+)")
_SECRET_NAME = re.compile("PASSWORD|TOKEN|SECRET")
_SHORTEST_PART = 3  # of a credential; hiding shorter ones would only garble the text


def variables(root: Path, of_uv_too: bool = False, with_indexes: bool = True) -> dict[str, str]:
    """Return the variables that carry pip's settings over. Its indexes yield to any of uv's.

    With `of_uv_too` they also carry uv's own, for a uv that may not read its config files.
    """
    of_uv, of_pip = _uv_settings(root), _pip_settings()
    found = _as_variables(of_pip, _PIPS_CONNECTION)
    told = {*of_uv, *(name for name, value in os.environ.items() if value)}
    if with_indexes and told.isdisjoint([*_PLACES, *_PLACES.values(), *_OLDER_NAMES]):
        # pip passes over a folder that is not there, and uv would stop.
        links = of_pip.get("find-links", [])
        links = [link for link in links if "://" in link or (root / link).exists()]
        found.update(_as_variables({**of_pip, "find-links": links}, _PLACES))
        if "UV_INDEX" in found:  # pip takes the best release of all its indexes
            found["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    if of_uv_too:
        found.update(_as_variables(of_uv, {**_PLACES, **_UVS_CONNECTION}))
    return found


def _as_variables(settings: Mapping[str, list[str]], names: Mapping[str, str]) -> dict[str, str]:
    values = {k: ("," if k == "find-links" else " ").join(settings.get(k, ())) for k in names}
    return {names[k]: v for k, v in values.items() if v.lower() not in ("", *OFF)}


def _pip_files() -> list[Path]:
    """Return pip's config files, the weakest first. pip itself may be absent."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if sys.platform == "win32":
        homes = [os.getenv("PROGRAMDATA", "C:/ProgramData"), "~", os.getenv("APPDATA", "~")]
        name, folders = "pip.ini", [f"{home}/pip" for home in homes]
    else:
        shared = os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")
        name, folders = "pip.conf", [*(f"{folder}/pip" for folder in shared), "/etc", "~/.pip"]
        folders += [f"{top}/Library/Application Support/pip" for top in ("", "~")]
        folders += [f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/pip"]
    files = [*(Path(folder, name).expanduser() for folder in (*folders, sys.prefix)), Path(named)]
    return [] if named == os.devnull else [file for file in files if os.path.isfile(file)]


def _pip_settings() -> dict[str, list[str]]:
    parser = configparser.RawConfigParser()
    for file in _pip_files():
        try:
            parser.read(file, "utf-8-sig")
        except (configparser.Error, UnicodeError):  # its text may quote a credential
            raise GateError(f"{file} is not a valid INI file in UTF-8. Correct it.") from None
    pairs = [pair for s in ("global", "install") if s in parser for pair in parser.items(s)]
    pairs += [(name[4:], v) for name, v in os.environ.items() if name.startswith("PIP_")]
    found = {key.lower().replace("_", "-"): value for key, value in pairs}
    return {key: [value] if "cert" in key else value.split() for key, value in found.items()}


def _uv_files(root: Path) -> Iterator[Path]:
    """Yield the files that may configure uv, the strongest first."""
    if os.environ.get("UV_CONFIG_FILE"):
        yield Path(os.environ["UV_CONFIG_FILE"]).absolute()
        return
    for folder in (root, *root.parents):
        yield folder / ("uv.toml" if (folder / "uv.toml").is_file() else "pyproject.toml")
    user = os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    for home in (user, os.environ.get("PROGRAMDATA", "/etc")):
        yield Path(home, "uv", "uv.toml").expanduser()


def _uv_settings(root: Path) -> dict[str, list[str]]:
    """Return what uv's files say about indexes, under the keys that pip has for it."""
    found: dict[str, list[str]] = {}
    for file in _uv_files(root):
        table = read_table(file, *(("tool", "uv") if file.name == "pyproject.toml" else ())) or {}
        for key, value in _flattened({**table, **table.get("pip", {})}):
            is_path = key in (*_PLACES, "cache-dir") and os.path.exists(file.parent / value)
            value = str(file.parent / value) if is_path else value
            if key not in found or key in ("extra-index-url", "find-links", "allow-insecure-host"):
                found.setdefault(key, []).append(value)
    return found


def _flattened(table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for index in table.get("index", ()):
        url = str(index.get("url"))
        if index.get("format") == "flat":
            yield "find-links", url
        elif not index.get("explicit"):  # the name leads uv to a login in its variables
            named = f"{index['name']}={url}" if "name" in index and "://" in url else url
            yield "index-url" if index.get("default") else "extra-index-url", named
    for key in table.keys() & {*_PLACES, *_UVS_CONNECTION}:
        for value in table[key] if isinstance(table[key], list) else [table[key]]:
            yield key, str(value).lower() if isinstance(value, bool) else str(value)


def without_credentials(text: str, root: Path, others: list[Path]) -> str:
    """Remove from a tool's output each credential in the variables and in the files at hand.

    It goes by value, since a tool that stumbles over a URL may print any piece of it.
    """
    files = [*_pip_files(), *_uv_files(root), root / "pyproject.toml", *others]
    texts = [file.read_text("utf-8", "replace") for file in files if os.path.isfile(file)]
    secrets = {value for name, value in os.environ.items() if _SECRET_NAME.search(name.upper())}
    for source in (*texts, *os.environ.values(), text):
        for url in re.findall(r"://\S+", source):
            secrets.update(_LOGIN.findall(url), _QUERY_VALUE.findall(url))
    secrets |= {*map(unquote, secrets), *(quote(os.fsencode(s), safe="") for s in secrets)}
    secrets |= {part for secret in secrets for part in re.split(r"[/\\:?#@\s]", secret)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_PART:
            text = re.sub(re.escape(secret), "****", text, flags=re.I)
    return text
