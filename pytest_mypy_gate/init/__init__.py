"""`mypy-gate init`: settings from what the project declares, and its first baseline."""

from __future__ import annotations

import argparse
import functools
import glob
import posixpath
import re
import shlex
import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.baseline import mypy_baseline
from pytest_mypy_gate.environments import interpreters, suitability
from pytest_mypy_gate.gate import Options, commands, reporting
from pytest_mypy_gate.init import mypy_command
from pytest_mypy_gate.init.mypy_command import Command
from pytest_mypy_gate.reports import Report, text
from pytest_mypy_gate.settings import (
    DEFAULT_BASELINE,
    Check,
    Settings,
    checks,
    declared,
    mypy_config,
    project,
)
from pytest_mypy_gate.settings.declared import PackageList
from pytest_mypy_gate.util import GateError, abridged, as_lines, git, targets, versions
from pytest_mypy_gate.util.files import as_toml, parse_table, read_if_present, write_atomically
from pytest_mypy_gate.util.paths import Places, relative, source_files

_WIDTH = 88  # the usual limit of formatters
_MOST_NAMED_IN_A_FOLDER = 3  # with more files that do not parse, it holds samples or templates
_MOST_IMPORTS = 20
_QUESTION = (
    "This project seems to run mypy already, and init does not interpret scripts.",
    "Nothing was written. Give mypy's arguments, or choose mypy's config alone:",
)
_NAMESPACE_CONFIG = """
[tool.mypy]
# src holds a namespace package, which mypy finds only with these.
mypy_path = "src"
explicit_package_bases = true
"""


def main(args: argparse.Namespace) -> int:
    root = project.find_root(Path.cwd())
    has_table = project.own_table(root) is not None
    baseline = root / (project.load(root).baseline if has_table else DEFAULT_BASELINE)
    if baseline.exists():
        raise GateError(
            f"{baseline} exists, so the gate is set up, and nothing was changed."
            " `mypy-gate update` records today's errors."
        )
    if has_table and (args.mypy_args or args.python):
        raise GateError("pyproject.toml has [tool.mypy-gate]. Put arguments and versions there.")
    if not any(source_files(root)):
        raise GateError(f"{root} has no Python files. Run `mypy-gate init` in the project.")
    if not has_table and args.mypy_args is None and (mentions := mypy_command.mentions(root)):
        start = _init(args.python) + (" --dry-run" if args.dry_run else "")
        choices = (f"    {start} -- MYPY-ARGS", f"    {start} --")
        sys.stderr.write(as_lines([*mentions, "", *_QUESTION, *choices]))
        return 2

    command = mypy_command.take(args.mypy_args or (), root)
    addition = "" if has_table else _proposal(root, command, args.python)
    settings, old = _settings_with(addition, root), _old_baseline(root)
    plan = ["pyproject.toml has [tool.mypy-gate] already, which stays as it is."]
    if addition:
        plan = ["The plan is to add this to pyproject.toml:", ""]
        plan += textwrap.indent(addition, "    ").split("\n")
    plan += [f"Only the errors that {relative(old, root)} covers will be recorded."] if old else []
    print(as_lines([*command.remarks, *plan]), end="", flush=True)
    if args.dry_run:
        return 0

    adopt = old and functools.partial(commands.adopt, file=Path(relative(old, Path.cwd())))
    report = gate.run(adopt or commands.update, settings, Options("update", verbose=args.verbose))
    if report.status == "incomplete":
        ways = () if has_table else _ways_past(report, settings, command, args.python)
        lines = [*map(text.one_line, report.blockers), *report.failures(), ""]
        lines += ["Nothing was written.", *(ways or _again(settings, command, args.python))]
        sys.stderr.write(as_lines(lines))
        return 2
    if addition:
        file = (root / "pyproject.toml").resolve()
        try:
            write_atomically(file, _appended(file.read_bytes() if file.exists() else b"", addition))
        except BaseException:
            baseline.unlink()  # it is no good without its settings
            raise
    sys.stdout.write(text.render(report if report.new else report._replace(advice=())))
    files = ["pyproject.toml", settings.baseline] if addition else [settings.baseline]
    sys.stdout.write(as_lines([*_unresolved(report, settings), *_last_steps(root, files)]))
    return 0


def _last_steps(root: Path, files: Sequence[str]) -> Iterator[str]:
    for file in sorted(git.ignored_among(root, files)):
        yield f"git ignores {file}. Add it with `git add --force {shlex.quote(file)}`."
    yield f"Commit {' and '.join(files)}. `mypy-gate check` now fails on new errors."


def _init(python: str | None, words: Sequence[str] | None = None) -> str:
    flags = ["--python", python] if python else []
    return shlex.join(["mypy-gate", "init", *flags, *([] if words is None else ["--", *words])])


# The settings


def _proposal(root: Path, command: Command, python: str | None) -> str:
    """Return the text to add to pyproject.toml."""
    check = Check("", root, mypy_config.find_config(root, command.args()), args=(*command.args(),))
    members = declared.Members() if command.names_sources else declared.members(root)
    folders = [root / folder for folder in members.folders]
    of_mypy = command.python_version or mypy_config.option("python_version", check)
    found = declared.python_versions(root, folders, of_mypy)
    found = declared.Versions(versions.parse_set(python), "--python") if python else found
    args, paths = command.args(without="--platform"), command.paths
    if paths == (".",) and not mypy_config.names_sources(check.config):
        paths = ()  # the same, less build folders and what git ignores

    head = ["[tool.mypy-gate]", f"# The versions come from {found.source}."]
    head += _keys(python_versions=found.versions)
    rest = _keys(paths=paths, args=args)
    if _old_baseline(root) and (codes := mypy_baseline.config(root).ignore_categories):
        rest += ["# These are mypy-baseline's ignore_categories.", *_keys(ignore_codes=codes)]
    rest += _checks(root, members, found.versions, args) if folders else ()
    rest += _dependencies(check, folders)
    if not (check.config or command.names_sources or folders) and _has_namespace_in_src(root):
        rest += _NAMESPACE_CONFIG.splitlines()

    draft = _settings_with("\n".join([*head, *rest]), root)
    if not any(check.platforms for check in draft.checks):  # as from a member's own mypy config
        named = mypy_config.flag_value(command.args(), "--platform")
        head += _keys(platforms=targets.platforms_of(checks.plan(draft, platform=named)))
    return as_lines([*head, *rest])


def _checks(
    root: Path, members: declared.Members, python_versions: Sequence[str], args: Sequence[str]
) -> Iterator[str]:
    """Write a check for the code outside the members, and one for the members of each minimum."""
    is_in_member = Places(members.folders).holds
    if not all(is_in_member(file) for file in _modules(root)):
        exclusions = [f"--exclude={_pattern(folder + '/')}" for folder in members.folders]
        yield from ("", "[tool.mypy-gate.checks.root]", *_keys(args=[*args, *exclusions]))
    groups = defaultdict(list)
    for folder in members.folders:
        own = declared.supported(root / folder)
        lowest = versions.minor(own.versions[0]) if own else 0
        shared = [v for v in python_versions if versions.minor(v) >= lowest]
        groups[tuple(shared or python_versions[-1:])].append(glob.escape(folder))
    for shared_versions, each in groups.items():
        name = "members" if len(groups) == 1 else f"members-py{shared_versions[0].replace('.', '')}"
        yield from ("", f"[tool.mypy-gate.checks.{name}]")
        # The workspace's own patterns admit later members too.
        yield from _keys(each=members.patterns if members.patterns and len(groups) == 1 else each)
        if shared_versions != tuple(python_versions):
            yield from _keys(python_versions=shared_versions)


def _dependencies(check: Check, members: Sequence[Path]) -> Iterator[str]:
    """Have uv resolve what the code needs to run, unless that is installed."""
    if mypy_config.option("python_executable", check):
        return
    needed = [found for found in declared.package_lists(check.folder, members) if found.is_needed]
    missing = {bound.name for found in needed for bound in suitability.selecting(found.lines, None)}
    missing -= interpreters.at_hand(check.folder)
    if missing:
        yield from ("", "[tool.mypy-gate.dependencies]")
        yield f"# uv resolves these, as init did not find {abridged(sorted(missing), 3)} installed."
        yield from _keys(requirements=[found.name for found in needed if found.key])


def _has_namespace_in_src(root: Path) -> bool:
    """Tell whether src/a lacks an __init__.py, so that mypy would take src/a/b for `b`."""
    tops = {file.split("/")[1] for file in _modules(root) if file.startswith("src/")}
    folders = [root / "src" / top for top in tops if top.isidentifier()]
    return "__init__.py" not in tops and not all(any(f.glob("__init__.py*")) for f in folders)


def _modules(root: Path) -> list[str]:
    files = {relative(file, root) for file in source_files(root)}
    return sorted(files - git.ignored_among(root, files))


def _pattern(path: str) -> str:
    """Return mypy's `exclude` for a file, or for a folder that ends in a slash."""
    escaped = re.escape(path).replace(r"\-", "-")  # common in names, and special only in [...]
    return f"^{escaped}" if path.endswith("/") else f"^{escaped}$"


def _keys(**lists: Sequence[str]) -> list[str]:
    """Write the lists that are not empty, each on one line if it fits."""
    lines = []
    for key, values in lists.items():
        line = f"{key} = {as_toml(list(values))}"
        if len(line) > _WIDTH:
            lines += [f"{key} = [", *(f"    {as_toml(value)}," for value in values), "]"]
        elif values:
            lines.append(line)
    return lines


def _settings_with(addition: str, root: Path) -> Settings:
    """Return the settings that the project will have. Nothing is written until mypy has run."""
    if not addition:
        return project.load(root)
    file = root / "pyproject.toml"
    whole = _appended((read_if_present(file) or "").encode(), addition).decode()
    name = f"{file} with [tool.mypy-gate] at its end"
    table = parse_table(whole, name, "tool", "mypy-gate") or {}
    return project.from_table(root, table, lambda f: whole if f == file else read_if_present(f))


def _appended(original: bytes, addition: str) -> bytes:
    newline = "\r\n" if b"\r\n" in original else "\n"
    if original:
        addition = f"\n{addition}" if original.endswith(b"\n") else f"\n\n{addition}"
    return original + addition.replace("\n", newline).encode()


# Recording


def _old_baseline(root: Path) -> Path | None:
    file = root / mypy_baseline.config(root).baseline_path
    return file if file.is_file() else None


def _unresolved(report: Report, settings: Settings) -> Iterator[str]:
    """List the imports that gave mypy no types, beside what is declared and not installed."""
    counts = Counter(dict.fromkeys(report.not_found, 0))  # mypy's config may silence the errors
    for error in (*report.known, *report.new):
        if error.code.startswith("import") and (name := re.search(r'"(\w+)', error.message)):
            counts[name[1]] += 1
    if not counts:
        return
    names = [f"{name} ({n})" if n else name for name, n in counts.most_common()]
    yield ""
    yield f"Unresolved imports, with their errors: {abridged(names, _MOST_IMPORTS)}."
    yield "mypy does not check the code that uses them."
    lists, then = reporting.not_installed(settings), "and run `mypy-gate update`"
    if lists and settings.dependencies is not None:
        yield f"Add what they need of this to [tool.mypy-gate.dependencies], {then}:"
        for key in dict.fromkeys(found.key for found in lists):
            named = [*getattr(settings.dependencies, key), *(x.name for x in lists if x.key == key)]
            yield f"    {key} = {as_toml(list(dict.fromkeys(named)))}"
    elif lists:
        yield f"Declared and not installed: {reporting.named(lists)}. Install them, {then}:"
        yield f"    {_install(lists, settings)}"
    else:
        yield f"Declare and install them or their stubs, {then}."
    yield ""


def _install(lists: Sequence[PackageList], settings: Settings) -> str:
    python = mypy_config.option("python_executable", settings.top_level) or sys.executable
    pairs = dict.fromkeys(p for x in lists for p in zip(x.uv_args[::2], x.uv_args[1::2]))
    return shlex.join(["uv", "pip", "install", "--python", python, *(w for p in pairs for w in p)])


# When mypy cannot run


def _ways_past(
    report: Report, settings: Settings, command: Command, python: str | None
) -> list[str]:
    """Offer the commands that get past a blocker. They check less, so the user has to choose."""
    words = [*command.args(), *command.paths]
    causes = " ".join([*report.failures(), *(error.message for error in report.blockers)])
    answered = set(targets.versions_of(report.targets)) - {t.version for t in report.unanswered}
    if answered:
        some = versions.describe(answered).replace(" ", "")
        return ["To check only the versions that gave an answer:", f"    {_init(some, words)}"]
    if "plugin" in causes:
        weaker = f"    {_init(python, [*words, '--config-file='])}"
        return [*_again(settings, command, python), "Or, weaker, without mypy's config:", weaker]
    if exclusions := _exclusions(report, settings, causes):
        heading = "Fix what mypy cannot read or, if no other code imports it, leave it out:"
        return [heading, f"    {_init(python, [*exclusions, *words])}"]
    named = () if command.names_sources else mypy_config.listed("files", settings.top_level.config)
    present = [path for path in named if checks.code_matching(path, settings.root)]
    if len(present) < len(named):
        heading = "To check only those of mypy's `files` that are there:"
        return [heading, f"    {_init(python, [*words, *(present or ['.'])])}"]
    return []


def _again(settings: Settings, command: Command, python: str | None) -> Iterator[str]:
    if lists := reporting.not_installed(settings._replace(dependencies=None)):
        yield f"Declared and not installed: {reporting.named(lists)}. If mypy needs them:"
        yield f"    {_install(lists, settings)}"
    yield "Once that is mended:"
    yield f"    {_init(python, [*command.args(), *command.paths])}"


def _exclusions(report: Report, settings: Settings, causes: str) -> list[str]:
    """Exclude the file at which mypy stopped. It names one per run, so Python finds its like."""
    root, files = settings.root, _modules(settings.root)
    named = {error.path for error in report.blockers if error.code in ("syntax", "misc", "")}
    named |= {posixpath.normpath(word) for word in re.split(r"""[\s'":]+""", causes)}
    culprits = named.intersection(files)
    patterns: list[str] = []
    for check in settings.checks if culprits else ():
        paths = check.paths or mypy_config.listed("files", check.config)
        places = Places(check._replace(paths=tuple(paths)).places(root))
        broken = [
            relative(root / file, check.folder)
            for file in filter(places.holds, files)
            if file in culprits or not declared.parsed(root / file)
        ]
        by_folder = Counter(map(posixpath.dirname, broken))
        for path in broken:
            folder = posixpath.dirname(path)
            is_package = not folder or (check.folder / folder / "__init__.py").exists()
            has_samples = by_folder[folder] > _MOST_NAMED_IN_A_FOLDER and not is_package
            patterns.append(_pattern(f"{folder}/" if has_samples else path))
    return [word for pattern in dict.fromkeys(patterns) for word in ("--exclude", pattern)]
