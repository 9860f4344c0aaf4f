"""What a project declares: requirements, Python versions and members. No file of it is run."""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple, Sequence

from pytest_mypy_gate.settings import checks, mypy_config
from pytest_mypy_gate.util import git, versions
from pytest_mypy_gate.util.files import read_if_present, read_table, read_text
from pytest_mypy_gate.util.paths import relative

_MAIN_LIST = re.compile(r"requirements([-_/](base|main|common|prod))?\.txt")

# Where a range that is open at the top ends, unless the classifiers say.
NEWEST = "3.14"
_POSSIBLE = versions.parse_set("3.8-3.99")
_CLASSIFIER = re.compile(rf"Programming Language :: Python :: ({versions.PATTERN})\b")
_PINNED = re.compile(rf"(?<![\d.]){versions.PATTERN}\b")
_CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=*)?\s*(\d+(?:\.\d+)*)(\.[*xX])?(?:[.-]?[a-z]+\d*)*")
# A project inside one of these is a sample, a fixture or a template.
_HOLDS_NO_MEMBERS = re.compile(r"(^|/)(docs?|examples?|test(s|ing)?|build|dist)(/|$)|\{\{")


class PackageList(NamedTuple):
    key: str  # under which [tool.mypy-gate.dependencies] takes its name; none for a project's own
    name: str
    lines: tuple[str, ...]  # its requirements, and whatever else it holds
    uv_args: tuple[str, ...]  # with which `uv pip install` installs it
    is_needed: bool = False  # for the code to run


class Metadata(NamedTuple):
    file: str
    field: str  # how to name `required` to the user
    required: object
    classifiers: object
    dependencies: tuple[str, ...] = ()


def package_lists(root: Path, members: Iterable[Path]) -> Iterator[PackageList]:
    """Yield the project's own dependencies, and its extras, groups and requirements files."""
    has_own = False
    for folder in (root, *members):
        for item in (item for item in metadata(folder) if item.dependencies):
            has_own, file = True, relative(folder / item.file, root)
            yield PackageList("", file, item.dependencies, ("-r", file), is_needed=True)
        file = relative(folder / "pyproject.toml", root)
        for name, lines in table(folder, "project", "optional-dependencies").items():
            yield PackageList("extras", name, tuple(map(str, lines)), ("-r", file, "--extra", name))
        for name, lines in table(folder, "dependency-groups").items():
            group = name if folder == root else f"{file}:{name}"
            yield PackageList("groups", name, tuple(map(str, lines)), ("--group", group))
    for path in sorted([*root.glob("*requirements*.txt"), *root.glob("requirements/*.txt")]):
        text, file = path.read_text("utf-8-sig", "replace"), relative(path, root)
        lines = [re.split(r"\s#|\s--|\\$", line)[0] for line in text.splitlines()]
        is_needed = not has_own and _MAIN_LIST.fullmatch(file) is not None
        yield PackageList("requirements", file, tuple(lines), ("-r", file), is_needed)


def requirements(folder: Path, extras: Sequence[str], groups: Sequence[str]) -> list[str]:
    """Return the requirements in a pyproject.toml, with extras and groups by canonical name."""
    lines = list(table(folder, "project").get("dependencies", ()))
    chosen = [(extras, ("project", "optional-dependencies")), (groups, ("dependency-groups",))]
    for wanted, keys in chosen:
        lists = table(folder, *keys).items()
        lines += [line for name, some in lists if canonical(name) in wanted for line in some]
    return list(map(str, lines))


def groups(folder: Path, *keys: str) -> set[str]:
    """Return the canonical names of a project's groups, by default of those that uv reads."""
    older = ["dev"] if not keys and "dev-dependencies" in table(folder, "tool", "uv") else []
    return set(map(canonical, [*table(folder, *(keys or ["dependency-groups"])), *older]))


def name(folder: Path) -> str:
    tables = (table(folder, "project"), table(folder, "tool", "poetry"))
    return next((str(found["name"]) for found in tables if "name" in found), "")


def names(projects: Iterable[Path]) -> set[str]:
    """Return the canonical names of those projects that have one."""
    return set(map(canonical, filter(None, map(name, projects))))


def table(folder: Path, *keys: str) -> dict[str, Any]:
    return read_table(folder / "pyproject.toml", *keys) or {}


def canonical(name: str) -> str:
    from packaging.utils import canonicalize_name  # slow to import

    return canonicalize_name(name)


def metadata(folder: Path) -> Iterator[Metadata]:
    project = table(folder, "project")
    needs = tuple(map(str, project.get("dependencies", ())))
    required, classifiers = project.get("requires-python"), project.get("classifiers")
    yield Metadata("pyproject.toml", "requires-python", required, classifiers, needs)
    if (folder / "setup.cfg").is_file():
        text = re.sub(r"[ \t]#.*", "", read_text(folder / "setup.cfg"))
        sections = defaultdict(dict, mypy_config.ini_sections(text, folder / "setup.cfg"))
        needs = tuple(sections["options"].get("install_requires", "").splitlines())
        required = sections["options"].get("python_requires")
        classifiers = sections["metadata"].get("classifiers")
        yield Metadata("setup.cfg", "python_requires in setup.cfg", required, classifiers, needs)
    if (folder / "setup.py").is_file():
        yield _from_setup_py(folder / "setup.py")
    poetry = table(folder, "tool", "poetry", "dependencies").items()
    rules = {name: rule if isinstance(rule, dict) else {"version": rule} for name, rule in poetry}
    required = rules.pop("python", {}).get("version")
    needs = tuple(name for name, rule in rules.items() if rule.keys() <= {"version", "extras"})
    classifiers = table(folder, "tool", "poetry").get("classifiers")
    yield Metadata("pyproject.toml", "Poetry's python", required, classifiers, needs)


def _from_setup_py(file: Path) -> Metadata:
    """Read a setup.py. It is parsed and never run, so only what it spells out is found."""
    tree = parsed(file)
    nodes = list(ast.walk(tree)) if tree else []
    bound: dict[object, ast.expr] = {}  # by a keyword, an assignment or a dict
    for node in nodes:
        if isinstance(node, ast.keyword) and getattr(node.value, "id", None) != node.arg:
            bound[node.arg] = node.value
        elif isinstance(node, ast.Assign):
            bound.update({t.id: node.value for t in node.targets if isinstance(t, ast.Name)})
        elif isinstance(node, ast.Dict):
            bound.update(zip((getattr(key, "value", None) for key in node.keys), node.values))
    required, needs = (bound.get(name) for name in ("python_requires", "install_requires"))
    required, needs = (bound.get(n.id) if isinstance(n, ast.Name) else n for n in (required, needs))
    lines = tuple(str(n.value) for n in getattr(needs, "elts", ()) if isinstance(n, ast.Constant))
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    spelled = getattr(required, "value", None)
    return Metadata(file.name, "python_requires in setup.py", spelled, constants, lines)


def parsed(file: Path) -> ast.Module | None:
    with suppress(SyntaxError, ValueError, OSError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its escape sequences
        return ast.parse(file.read_bytes())
    return None


class Versions(NamedTuple):
    versions: tuple[str, ...]
    source: str


class Members(NamedTuple):
    folders: tuple[str, ...] = ()  # from the root
    patterns: tuple[str, ...] = ()  # the workspace's own, if they match the members and no more


def python_versions(root: Path, members: Iterable[Path], of_mypy: str | None) -> Versions:
    """Choose the versions to check. `of_mypy` is the one that mypy is told to."""
    named = re.sub("#.*", "", read_if_present(root / ".python-version") or "")
    pinned = versions.ordered(_PINNED.findall(f"{of_mypy} {named}"))
    of_members = (found.versions for found in map(supported, members) if found)
    of_application = Versions(pinned, "mypy's python_version or .python-version")
    uv, poetry = table(root, "tool", "uv"), table(root, "tool", "poetry")
    is_application = False in (uv.get("package"), poetry.get("package-mode"))
    choices = [
        of_application if is_application else None,
        supported(root),
        Versions(versions.ordered(v for some in of_members for v in some), "the members"),
        of_application,
        Versions(versions.DEFAULT, "the defaults, as the project declares none from 3.8 up"),
    ]
    return next(choice for choice in choices if choice and choice.versions)


def supported(folder: Path) -> Versions | None:
    """Return None if a package names no version from 3.8 up."""
    found = list(metadata(folder))
    listed = versions.ordered(_CLASSIFIER.findall(str([item.classifiers for item in found])))
    for item in found:
        choices = _standard(item.required) if isinstance(item.required, str) else []
        try:
            admitted = [v for v in _POSSIBLE if any(versions.admits(c, v) for c in choices)]
        except ValueError:
            continue
        if admitted and admitted[-1] != _POSSIBLE[-1]:
            return Versions(tuple(admitted), item.field)
        if admitted:
            last, source = NEWEST, item.field
            if listed and listed[-1] in admitted:
                # Classifiers lag behind, and the project is evidently used on the running Python.
                last = max(listed[-1], versions.CURRENT, key=versions.minor)
                source += " and the classifiers"
            some = tuple(v for v in admitted if versions.minor(v) <= versions.minor(last))
            return Versions(some or (admitted[0],), source)
    return Versions(listed, "the classifiers") if listed else None


def _standard(required: str) -> list[str]:
    """Rewrite Poetry's operators and choices, `3.x`, and the `>=3.6.*` that old tools let pass."""

    def rewritten(operator: str, release: str, star: str) -> str:
        if operator in ("^", "~"):
            return f">={release},=={'.'.join(release.split('.')[: 1 if operator == '^' else 2])}.*"
        if operator in ("", "=", "==", "!="):
            return f"{'!=' if operator == '!=' else '=='}{release}{star and '.*'}"
        return f"{operator}{release}"

    choices = map(_CLAUSE.findall, re.split(r"\|\|?", required))
    return [",".join(rewritten(*clause) for clause in clauses) for clauses in choices]


def members(root: Path) -> Members:
    """Find the members that a tool declares, or else the projects one or two folders down."""
    tables = (table(root, "tool", tool, "workspace") for tool in ("uv", "rye"))
    workspace: dict[str, Any] = next(filter(None, tables), {})
    patterns = tuple(workspace.get("members", ()))

    def matching(some: Iterable[str]) -> set[str]:
        return {path for pattern in some for path in checks.code_matching(pattern, root)} - {"."}

    matches = matching(patterns or ("*/", "*/*/"))
    found = matches - matching(workspace.get("exclude", ())) - git.ignored_among(root, matches)
    if not patterns:
        found = {path for path in found if not _HOLDS_NO_MEMBERS.search(path)}
    folders = sorted(path for path in found if (root / path / "pyproject.toml").is_file())
    is_exact = set(folders) == matches and all(matching([pattern]) for pattern in patterns)
    return Members(tuple(folders), patterns if is_exact else ())
