"""pip's index settings, for uv, which would otherwise look for private packages on PyPI."""

from __future__ import annotations

import configparser
import os
import sys
from pathlib import Path

from pytest_mypy_gate.environments import installers
from pytest_mypy_gate.util import GateError

_FOR_UV = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
}
_UV_VARIABLES = (*_FOR_UV.values(), "UV_INDEX", "UV_DEFAULT_INDEX", "UV_NO_INDEX")


def for_uv(root: Path) -> dict[str, str]:
    """Return uv's variables for pip's indexes, unless the user has told uv of any."""
    told = {*os.environ, *installers.uv_index_settings(root)}
    if not told.isdisjoint([*_UV_VARIABLES, *_FOR_UV, "index", "no-index"]):
        return {}
    settings = _of_pip()
    found = {variable: settings.get(key, "").split() for key, variable in _FOR_UV.items()}
    # pip passes over a folder that is not there, and uv would stop.
    links = [link for link in found.pop("UV_FIND_LINKS") if "://" in link or os.path.exists(link)]
    variables = {name: " ".join(urls) for name, urls in found.items()}
    variables["UV_FIND_LINKS"] = ",".join(links)
    if links or found["UV_EXTRA_INDEX_URL"]:  # pip takes the best release of all places
        variables["UV_INDEX_STRATEGY"] = os.environ.get("UV_INDEX_STRATEGY", "unsafe-best-match")
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        variables["UV_OFFLINE"] = "1"
    return {name: value for name, value in variables.items() if value}


def _of_pip() -> dict[str, str]:
    """Read pip's files, the weakest first, and then its variables. pip itself may be absent."""
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    user = os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    folders = ["/etc/xdg/pip", "/etc", "~/.pip", "~/Library/Application Support/pip"]
    folders += [os.path.join(user, "pip"), sys.prefix]
    files = [os.path.expanduser(os.path.join(folder, name)) for folder in folders]
    named = os.environ.get("PIP_CONFIG_FILE", "")
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if named == os.devnull else [*files, named], "utf-8-sig")
    except configparser.Error as error:
        raise GateError(f"pip's config cannot be read: {type(error).__name__}") from None
    sections = (parser[section] for section in ("global", "install") if section in parser)
    found = {key.replace("_", "-"): value for section in sections for key, value in section.items()}
    for variable, value in os.environ.items():
        if variable.startswith("PIP_"):
            found[variable[len("PIP_") :].lower().replace("_", "-")] = value
    return found
