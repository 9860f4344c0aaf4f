"""No branch mode passes an error in a file that the base checked, and none blames a plain move."""

import json
import os
import random

import pytest
from harness import NEW, OLD, SMALL_STDLIB, places

MODES = ["--base=main", "--baseline-at=main"]
SEEDS = range(int(os.environ.get("BRANCH_SEEDS", 4)))


class Tree:
    """Packages that are strict, lax, ignored or excluded, and settings that say so."""

    def __init__(self, project, chance):
        self.project, self.chance = project, chance
        self.top, self.extra = "", {"mypy": "", "gate": ""}
        self.kinds = {
            "core": "strict",
            "web": "strict",
            "old": "lax",
            "dead": "ignored",
            "gen": "excluded",
        }
        self.files = {}  # by module: the package that it is in, and the one that it was in
        for package, kind in self.kinds.items():
            project.write(f"{package}/__init__.py", f'"""The package {package}."""\n')
            for name in (f"{package}_{n}" for n in "ab"):
                debt = {"strict": "", "lax": "def f(x): ...\n"}.get(kind, f"{name}_0 = ''\n")
                lines = "".join(f"{name}_{n} = {n}\n" for n in range(12))
                project.write(f"{package}/{name}.py", f"{lines}{debt}known: int = ''\n")
                self.files[name] = [package, kind]
        self.spells_by_args = chance.random() < 0.5
        self.write_settings()

    def path(self, name):
        return f"{self.top}{self.files[name][0]}/{name}.py"

    def write_settings(self):
        def named(kind):
            return [package for package in self.kinds if self.kinds[package] == kind]

        config = (
            f"[tool.mypy]\n{SMALL_STDLIB}\ndisallow_untyped_defs = true\n{self.extra['mypy']}\n"
        )
        config += f"exclude = {json.dumps([f'^{self.top}{p}/' for p in named('excluded')])}\n"
        paths = json.dumps([self.top + p for p in self.kinds if self.kinds[p] != "excluded"])
        config += "" if self.spells_by_args else f"files = {paths}\n"
        for kind, option in (
            ("lax", "disallow_untyped_defs = false"),
            ("ignored", "ignore_errors = true"),
        ):
            for package in named(kind):
                config += f'[[tool.mypy.overrides]]\nmodule = "{package}.*"\n{option}\n'
        config += f'[tool.mypy-gate]\npython_versions = ["3.12"]\n{self.extra["gate"]}\n'
        self.project.write("pyproject.toml", config + f"paths = {paths}\n" * self.spells_by_args)

    def move(self, old, new):
        (self.project.root / new).parent.mkdir(exist_ok=True)
        self.project.git("mv", old, new)

    def rename_package(self):
        old = self.chance.choice(sorted(self.kinds))
        self.move(self.top + old, f"{self.top}{old}x")
        self.kinds[f"{old}x"] = self.kinds.pop(old)
        for place in self.files.values():
            place[0] = f"{old}x" if place[0] == old else place[0]

    def move_to_src(self):
        for package in self.kinds if not self.top else ():
            self.move(package, f"src/{package}")
        self.top = "src/"

    def move_module(self, name=None, package=None):
        name = name or self.chance.choice(sorted(self.files))
        alike = [p for p in self.kinds if self.kinds[p] == self.files[name][1]]
        old, self.files[name][0] = (
            self.path(name),
            package or self.chance.choice(alike or [self.files[name][0]]),
        )
        if old != self.path(name):
            self.move(old, self.path(name))

    def merge(self, source, into):
        for name in [name for name in self.files if self.files[name][0] == source]:
            self.move_module(name, into)
        self.project.git("rm", "-rqf", self.top + source)
        del self.kinds[source]

    def merge_alike(self):
        strict = [package for package in self.kinds if self.kinds[package] == "strict"]
        if len(strict) == 2:
            self.merge(*self.chance.sample(strict, 2))

    def hide(self, name):
        """Do something that may keep today's settings from reporting an error in a module."""
        package = self.files[name][0]
        laxer = self.chance.choice([p for p in self.kinds if self.kinds[p] != "strict"])
        way = self.chance.choice(["move", "merge", "kind", "mypy", "gate", "stub"])
        if way == "move":
            self.move_module(name, laxer)
        elif way == "merge" and laxer != package:
            self.merge(package, laxer)
        elif way == "kind":
            self.kinds[package] = self.chance.choice(["ignored", "excluded"])
        elif way == "stub":
            self.project.write(f"{self.path(name)}i", "")
        else:
            self.extra = {"mypy": "", "gate": ""}
            key = "disable_error_code" if way == "mypy" else "ignore_codes"
            self.extra["mypy" if way == "mypy" else "gate"] = f'{key} = ["name-defined"]'


@pytest.mark.parametrize("seed", SEEDS)
def test_random_moves_pass_and_hide_no_planted_error(empty, seed):
    chance = random.Random(seed)
    tree = Tree(empty, chance)
    empty.branch_off()
    moves = [tree.rename_package, tree.move_to_src, tree.move_module, tree.merge_alike]
    for move in chance.choices(moves, k=3):
        move()
    tree.write_settings()
    assert [empty.report(mode)["status"] for mode in MODES] == ["passed", "passed"]

    name = chance.choice([name for name in tree.files if tree.files[name][1] in ("strict", "lax")])
    with (empty.root / tree.path(name)).open("a") as file:
        file.write("planted\n")
    tree.hide(name)
    tree.write_settings()
    empty.report(command="update")
    for mode in MODES:
        assert tree.path(name) in [error["path"] for error in empty.report(mode)["new"]]


HIDING = {
    "stub": lambda project: project.write("app/a.pyi", ""),
    "gitignore": lambda project: project.write(".gitignore", "a.py"),
    "move": lambda project: project.git("mv", "app/a.py", "a.py"),
    "suffix": lambda project: project.git("mv", "app/a.py", "app/a.pyw"),
}


@pytest.mark.parametrize(("way", "mode"), list(zip(HIDING, MODES * 2)))
def test_an_edited_file_that_leaves_the_check_fails_by_name(project, mode, way):
    project.configure(mypy="exclude_gitignore = true")
    project.write("unchecked.py", "")
    project.branch_off()
    HIDING[way](project)
    project.write("unchecked.py", NEW)
    assert project.report(mode)["status"] == "passed"
    path = {"move": "a.py", "suffix": "app/a.pyw"}.get(way, "app/a.py")
    project.write(path, f"{OLD}x = 1\n")
    (error,) = project.report(mode, "--allow-revealed")["new"]
    assert (error["path"], error["code"]) == (path, "unchecked-file")


@pytest.mark.parametrize("mode", MODES)
def test_settings_of_the_base_that_cannot_be_read_give_no_verdict(adopted, mode):
    adopted.configure("no_such_key = 1")
    adopted.commit()
    adopted.configure()
    assert "no_such_key" in adopted.gate("check", mode, expect=2).stderr


def test_a_project_that_moved_beyond_recognition_gets_no_verdict(empty, service):
    empty.git("rm", "-rq", "service")
    empty.write("pyproject.toml", '[tool.mypy-gate]\npython_versions = ["3.12"]\n')
    empty.write("b.py", "".join(f"missing{n}\n" for n in range(9)))
    empty.gate("update")
    assert "has the gate in service/" in empty.gate("check", MODES[1], expect=2).stderr


def test_a_branch_cannot_spend_what_the_base_fixed_and_did_not_prune(project):
    project.write("app/lib.py", "def size(): return 1\n")
    project.write("app/use.py", "from app.lib import size\nsize().absent\n")
    project.gate("update")
    project.write("app/a.py", "")
    project.commit()
    project.write("app/lib.py", "def size() -> int: return 1\n")
    project.gate("update")
    out = project.gate("check", MODES[1], "--allow-revealed", expect=1).stdout
    assert "the total rises by 1" in out


@pytest.mark.parametrize("mode", MODES)
def test_a_package_that_the_base_names_may_be_deleted(project, mode):
    project.write("gone/__init__.py", "x = 1\n")
    project.write(
        "pyproject.toml",
        f'[tool.mypy]\n{SMALL_STDLIB}\npackages = ["gone", "app"]\n'
        '[tool.mypy-gate]\npython_versions = ["3.12"]\n',
    )
    project.branch_off()
    project.git("rm", "-rq", "gone")
    project.configure(mypy='exclude = "b.py"')
    assert project.report(mode)["status"] == "passed"
    project.write("app/b.py", NEW)
    assert places(project.report(mode)["new"]) == [("app/b.py", 2)]


def test_a_plugin_may_move(project):
    project.plugin("")
    project.branch_off()
    project.git("mv", "hook.py", "renamed.py")
    project.configure(mypy='plugins = ["renamed.py"]')
    assert project.report(MODES[1])["status"] == "passed"


@pytest.mark.parametrize("mode", MODES)
def test_a_file_that_moves_into_an_ignored_package_keeps_its_old_options(project, mode):
    project.configure(mypy='[[tool.mypy.overrides]]\nmodule = "app.dead.*"\nignore_errors = true')
    project.write("app/dead/__init__.py", "")
    project.branch_off()
    project.git("mv", "app/a.py", "app/dead")
    assert project.report(mode)["status"] == "passed"
    project.write("app/dead/a.py", f"{OLD}planted\n")
    assert places(project.report(mode)["new"]) == [("app/dead/a.py", 3)]


def test_a_file_that_takes_in_an_ignored_one_keeps_its_own_options(project):
    small, large = (
        "".join(f"{name}_{n} = {n}\n" for n in range(len(name) * 40)) for name in ("a", "wxyz")
    )
    ignoring = '[[tool.mypy.overrides]]\nmodule = "app.{}"\nignore_errors = true'.format
    project.configure(mypy=ignoring("dead"))
    project.write("app/b.py", f"{small}# {'padding ' * 20}\n")
    project.write("app/dead.py", large)
    project.branch_off()
    project.git("rm", "-q", "app/dead.py")
    project.write("app/b.py", f"planted\n{small}{large}")
    project.configure(mypy=ignoring("b"))
    assert places(project.report(MODES[1])["new"]) == [("app/b.py", 1)]


def test_a_moved_script_needs_no_hashbang_to_be_followed(project):
    script = "# -*- python -*-\n" + "".join(f"x{n} = {n}\n" for n in range(9))
    project.write("tool", script)
    project.configure('paths = ["app", "tool"]')
    project.branch_off()
    project.git("mv", "tool", "helper")
    project.write("helper", f"{script}planted\n")
    project.configure('paths = ["app"]')
    assert places(project.report(MODES[1])["new"]) == [("helper", 11)]


def test_a_file_that_only_an_older_target_checked_may_not_leave_the_check(project):
    project.configure(versions=["3.11", "3.12"])
    project.write("app/b.py", "import sys\nif sys.version_info < (3, 12):\n    import compat\n")
    project.write("compat.py", "x = 1\n")
    project.branch_off()
    project.write("compat.pyi", "")
    project.write("compat.py", NEW)
    (error,) = project.report(MODES[1])["new"]
    assert (error["path"], error["code"]) == ("compat.py", "unchecked-file")
