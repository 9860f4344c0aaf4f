"""Projects whose modules depend on each other indirectly, edited at random.

A project has several chains of modules that know nothing of each other. The first module of a
chain defines something, each later one passes on what an earlier one has, and some use it. So an
edit at the start changes the errors of modules that do not import the edited one.
"""

import copy
import json
import random
import subprocess
from dataclasses import dataclass
from typing import NamedTuple

from harness import GATE, environment, plain_mypy

TARGETS = ["3.8", "3.9", "3.12"]  # one for each mypy release
TYPES = {"int": "0", "str": "''", "bytes": "b''"}
LENGTH = 6
CONFIG = f"""\
files = ["app"]
exclude = ["excluded"]
mypy_path = "stubs"
warn_unused_ignores = true
[tool.mypy-gate]
python_versions = {json.dumps(TARGETS)}
"""


class Kind(NamedTuple):
    """Code, in which T is a type, V a value of it, and `up` the earlier module."""

    defines: str
    passes_on: str
    uses: str


KINDS = {
    "inheritance": Kind(
        "class Base:\n    def run(self, x: {T}) -> None: ...",
        "class Base(up.Base): ...",
        "class Leaf(up.Base):\n    def run(self, x: int) -> None: ...",
    ),
    "descriptor": Kind(
        "class Field:\n    def __get__(self, o: object, t: object) -> int: return 0\n"
        "    def __set__(self, o: object, value: {T}) -> None: ...\nclass Row:\n    size = Field()",
        "class Row(up.Row): ...",
        "def fill(row: up.Row) -> None:\n    row.size = 1",
    ),
    "protocol": Kind(
        "class Source(Protocol):\n    def get(self) -> {T}: ...",
        "class Source(up.Source, Protocol): ...",
        "class Mine:\n    def get(self) -> int: return 0\nmine: up.Source = Mine()",
    ),
    "generic": Kind(
        "B = TypeVar('B', bound={T})\nclass Box(Generic[B]): ...",
        "Box = up.Box",
        "box: up.Box[int]",
    ),
    "decorator": Kind(
        "def wrap(f: object) -> Callable[[{T}], None]: raise OSError",
        "wrap = up.wrap",
        "@up.wrap\ndef task() -> None: ...\ntask(1)",
    ),
    "function": Kind(
        "def make(x: {T}) -> None:\n    print(x)",
        "make = up.make",
        "def use() -> None:\n    up.make(1)",
    ),
    "inferred attribute": Kind(
        "class Base:\n    def __init__(self) -> None:\n        self.size = {V}",
        "class Base(up.Base): ...",
        "class Leaf(up.Base):\n    size: int = 1",
    ),
}
EXTRAS = [
    "",
    "import absent",
    "import absent  # type: ignore",
    "from app.{chain} import later\nlater.f(1)",
    "import app.{chain}\napp.{chain}.later",
    "import app.{chain}.gone  # type: ignore",
    "import app.{chain}\napp.{chain}.gone.f()",
    "def back() -> None:\n    import {last}\n    {last}.nothing",  # makes a cycle
]


@dataclass
class Module:
    place: str  # app, excluded, installed or stubs
    up: int
    style: str = "subclass"  # or star
    type: str = "int"
    uses: bool = True
    extra: str = ""
    heading: str = ""
    body: str = "0"
    stub_type: str = ""  # if set, a stub beside the module defines its own things, of this type
    exists: bool = True


class Chain:
    def __init__(self, name, kind, rng):
        self.name, self.kind, self.rng, self.has_later = name, kind, rng, False
        places = ["app", "app", "app", "excluded", "installed", "stubs"]
        self.modules = [Module(rng.choice(places), up=n - 1) for n in range(LENGTH)]
        self.modules[-1].place = "app"

    def edit_in_place(self):
        """Make an edit that leaves installed packages alone, and adds or removes no file."""

        def layout():
            return {path: path.startswith("..") and text for path, text in self.files().items()}

        before, modules, has_later = layout(), self.modules, self.has_later
        for _ in range(20):
            self.modules = copy.deepcopy(modules)
            edit = self.edit()
            if layout() == before:
                return edit
            self.modules, self.has_later = modules, has_later
        return self.edit()

    def edit(self):
        """Make one edit, and say what it was."""
        rng = self.rng
        number = rng.randrange(LENGTH)
        module = self.modules[number]
        choices = {
            "place": ["app", "excluded", "installed", "stubs"],
            "up": list(range(number)),
            "style": ["subclass", "star"],
            "uses": [True, False],
            "extra": EXTRAS,
            "heading": [
                "",
                "\n",
                "# mypy: ignore-errors\n",
                "# mypy: disable-error-code=override\n",
            ],
            "body": list(TYPES.values()),
            "stub_type": ["", "", *TYPES],
        }
        roll = rng.random()
        gone = [other for other in self.modules if not other.exists]
        if gone and roll < 0.5:
            gone[0].exists = True
            return "a module comes back"
        if roll < 0.35:
            number, module, choices = 0, self.modules[0], {"type": list(TYPES)}
        elif roll > 0.95:
            self.has_later = not self.has_later
            return "a submodule comes or goes"
        elif roll > 0.9:
            choices = {"exists": [False]}
        changes = [
            [(field, value) for value in values if value != getattr(module, field)]
            for field, values in choices.items()
        ]
        field, value = rng.choice(
            rng.choice([some for some in changes if some] or [[("body", "0")]])
        )
        setattr(module, field, value)
        return f"{field} of {self._name(number)}"

    def files(self):
        found = {f"app/{self.name}/__init__.py": ""}
        if self.has_later:
            found[f"app/{self.name}/later.py"] = "def f() -> None: ...\n"
        for number, module in enumerate(self.modules):
            if not module.exists:
                continue
            name = self._name(number).replace(".", "/")
            stem = {"installed": f"../site-packages/{name}/__init__", "stubs": f"stubs/{name}"}.get(
                module.place, name
            )
            found[f"{stem}.py"] = self._text(module)
            if module.stub_type:
                found[f"{stem}.pyi"] = self._text(Module("", -1, type=module.stub_type))
            if module.place == "installed":
                found[f"../site-packages/{name}/py.typed"] = ""
        return found

    def _name(self, number):
        place = self.modules[number].place
        if place in ("installed", "stubs"):
            return f"{self.name}_{number}"
        return f"app.{self.name}.{'excluded' if place == 'excluded' else 'm'}{number}"

    def _text(self, module):
        lines = [module.heading + "from typing import Callable, Generic, Protocol, TypeVar"]
        if module.up < 0:
            lines.append(self.kind.defines.format(T=module.type, V=TYPES[module.type]))
        else:
            up = self._name(module.up)
            lines.append(f"import {up} as up")
            lines.append(f"from {up} import *" if module.style == "star" else self.kind.passes_on)
            lines += [self.kind.uses] if module.uses else []
        lines.append(module.extra.format(chain=self.name, last=self._name(LENGTH - 1)))
        lines.append(f"def _work() -> int:\n    return {module.body}")
        return "\n".join(lines) + "\n"


class Difference(NamedTuple):
    round: int
    edits: list
    lost: list
    invented: list


def compare(root, rounds, chains, seed, gate=GATE, stdlib=""):
    """Edit each chain once a round. Yield None if a quick run then agrees with cold mypy."""
    rng = random.Random(seed)
    kinds = list(KINDS.values())
    all_chains = [Chain(f"c{n}", kinds[(seed + n) % len(kinds)], rng) for n in range(chains)]
    env = environment(PYTHONPATH=root.parent / "site-packages")
    written = {}
    for number in range(rounds + 1):
        # A new file or package may make a cache start afresh, which would hide its other faults.
        edit = Chain.edit_in_place if number % 2 else Chain.edit
        edits = [edit(chain) for chain in all_chains] if number else []
        files = {"pyproject.toml": f"[tool.mypy]\n{stdlib}\n{CONFIG}", "app/__init__.py": ""}
        for chain in all_chains:
            files.update(chain.files())
        _write(root, written, files)
        written = files
        cached, cold = _gate_errors(root, env, gate), plain_errors(root, env)
        differs = cached != cold
        yield (
            Difference(number, edits, sorted(cold - cached), sorted(cached - cold))
            if differs
            else None
        )


def _write(root, old, new):
    root.mkdir(parents=True, exist_ok=True)
    for path in old.keys() - new.keys():
        (root / path).unlink()
    for path, text in new.items():
        if old.get(path) != text:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)


def _gate_errors(root, env, gate):
    command = [*gate, "check", "--quick", "--format=json"]
    done = subprocess.run(command, cwd=root, env=env, capture_output=True)
    return errors_in(json.loads(done.stdout))


def errors_in(report):
    assert report["status"] != "incomplete", report
    return {(v, e["path"], e["line"], e["code"]) for e in report["new"] for v in e["versions"]}


def plain_errors(root, env=None):
    found = {version: plain_mypy(root, version, env=env) for version in TARGETS}
    # The gate reports an unused ignore only if every target does.
    unused = [{e for e in errors if e.code == "unused-ignore"} for errors in found.values()]
    return {
        (version, error.path, error.line, error.code)
        for version, errors in found.items()
        for error in errors
        if error.code != "unused-ignore" or all(error in some for some in unused)
    }
