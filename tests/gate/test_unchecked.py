"""Nothing leaves the baseline unfixed: unchecked files, and packages that differ."""

import json
import shutil
import sys

import pytest
from harness import NEW, OLD, annotations, places

TYPED = "def count() -> int:\n    raise NotImplementedError\n"
USES = "import lib\nname: str = lib.count()\n"


class Site:
    """A folder of installed packages, which the gate sees through `env`."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"PYTHONPATH": folder}
        folder.mkdir()

    def install(self, release, source=TYPED, name="lib"):
        self.uninstall(name)
        files = {
            f"{name}/__init__.py": source,
            f"{name}/py.typed": "",
            f"{name}-{release}.dist-info/METADATA": f"Name: {name}\nVersion: {release}\n",
        }
        record = f"{name}-{release}.dist-info/RECORD"
        files[record] = "".join(f"{path},,\n" for path in [*files, record])
        for path, text in files.items():
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / path).write_text(text)

    def uninstall(self, name="lib"):
        for folder in self.folder.glob(f"{name}*"):
            shutil.rmtree(folder)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "site")
    site.install("1.0")
    return site


def paths(errors):
    return sorted({error["path"] for error in errors})


def test_an_entry_whose_file_mypy_no_longer_checks_is_unchecked(project):
    for name in ("stubbed", "excluded", "ignored", "configured", "deleted"):
        project.write(f"app/{name}.py", f"{name}: int = ''\n")
    project.gate("update")
    (project.root / "app/deleted.py").unlink()
    project.write("app/stubbed.pyi", "")
    project.write("app/ignored.py", "# mypy: ignore-errors\nignored: int = ''\n")
    ignoring = '[[tool.mypy.overrides]]\nmodule = "app.configured"\nignore_errors = true'
    project.configure("fail_on_fixed = true", mypy=f'exclude = "excluded"\n{ignoring}')

    report = project.report(command="prune")
    assert (report["status"], paths(report["removed"])) == ("passed", ["app/deleted.py"])
    reasons = {error["path"]: error["reason"] for error in report["unchecked"]}
    assert len(reasons) == 4
    assert ".pyi" in reasons["app/stubbed.py"]
    assert "exclude" in reasons["app/excluded.py"]
    assert "ignore" in reasons["app/ignored.py"]
    assert "ignore_errors" in reasons["app/configured.py"]
    assert "No new errors, 1 known, 4 unchecked" in project.gate("check").stdout

    assert "dropped 4 unchecked errors." in project.gate("update").stdout
    assert len(project.entries()) == 1


def test_every_format_gives_the_reason_and_none_fails_for_it(adopted):
    adopted.write("app/a.pyi", "")
    names = ["json", "sarif", "gitlab", "markdown", "azure", "github", "text"]
    adopted.gate("check", *(f"--report={name}:{name}" for name in names))
    files = {name: (adopted.root / name).read_text() for name in names}
    assert [name for name, text in files.items() if ".pyi" not in text] == []
    assert [line[:9] for line in annotations(files["github"])] == ["::warning"]
    assert [issue["severity"] for issue in json.loads(files["gitlab"])] == ["info"]
    assert json.loads(files["sarif"])["runs"][0]["results"] == []
    assert adopted.report("json", command="combine") == json.loads(files["json"])
    assert "Unchecked: 1 error in app/a.py" in adopted.gate("list").stderr


def test_an_unchecked_entry_follows_its_code_but_excuses_no_copy(adopted):
    adopted.configure(mypy='exclude = "a.py"')
    adopted.write("app/b.py", OLD)
    copied = adopted.report()
    assert (places(copied["new"]), len(copied["unchecked"])) == ([("app/b.py", 2)], 1)
    adopted.write("app/a.py", "from app.b import old\n")
    assert adopted.gate("check").stdout == "No new errors, 1 known (Python 3.12)\n"
    (adopted.root / "app/a.py").unlink()
    (adopted.root / "app/a.py").symlink_to("b.py")  # the old name lives on
    assert adopted.gate("check").stdout == "No new errors, 1 known (Python 3.12)\n"


@pytest.mark.parametrize("lenient", ["true", "false"])
def test_pruning_without_a_dependency_leaves_the_baseline_and_ci_alone(project, site, lenient):
    project.configure("fail_on_fixed = true", mypy=f"ignore_missing_imports = {lenient}")
    project.write("app/direct.py", USES + "pair: str = [lib.count()]\n")
    project.write("app/middle.py", "from lib import count as count\n")
    uses = "".join(f"name{n}: str = count()\n" for n in range(199))
    project.write("app/far.py", f"from app.middle import count\n{uses}")
    project.gate("update", env=site.env)
    recorded = project.baseline.read_bytes()
    assert b"# Package lib 1.0: types for lib\n" in recorded

    out = project.gate("prune", expect=0 if lenient == "true" else 1).stdout
    assert "200 errors in app/direct.py, app/far.py, because lib 1.0 is missing here" in out
    assert project.baseline.read_bytes() == recorded
    assert project.report(env=site.env)["known"] == 202

    project.write("app/a.py", "")
    report = project.report()
    assert (paths(report["fixed"]), len(report["unchecked"])) == (["app/a.py"], 200)
    assert "prune" not in project.gate("check", expect=1).stdout
    project.report(command="prune")
    assert project.report(env=site.env)["status"] == "passed"
    assert b"# Package lib 1.0" in project.baseline.read_bytes()


@pytest.mark.ecosystem
def test_published_stubs_are_recorded_missed_and_named(project, tmp_path):
    def installed(release):
        pip = [sys.executable, "-m", "pip", "install", "--target", tmp_path / release]
        project.run(*pip, f"types-toml=={release}")
        return {"PYTHONPATH": tmp_path / release}

    project.write("app/b.py", "import toml\ntoml.loads(1)\n")
    project.gate("update", env=installed("0.10.8.7"))
    (unchecked,) = project.report(command="prune")["unchecked"]
    assert unchecked["reason"] == "types-toml 0.10.8.7 is missing here"
    project.write("app/b.py", "import toml\ntoml.loads(1)\ntoml.lodes\n")
    report = project.report(env=installed("0.10.8.20240310"))
    assert (places(report["new"]), report["known"]) == ([("app/b.py", 3)], 2)
    assert "types-toml 0.10.8.7 is now 0.10.8.20240310" in report["warnings"][0]


def test_a_dependency_that_the_project_gave_up_is_not_missing(project, site):
    project.write("app/b.py", USES)
    project.gate("update", env=site.env)
    project.write("app/b.py", "")
    assert "removed 1 fixed error" in project.gate("prune").stdout
    assert "lib" not in project.baseline.read_text()


@pytest.mark.stdlib
def test_an_error_that_a_broken_import_hides_is_unchecked_with_no_package_to_go_by(project):
    project.write("app/generated.py", TYPED)
    uses = "from app.generated import count\nname: str = count()\nother: str = 1\n"
    project.write("app/b.py", uses)
    project.gate("update")
    (project.root / "app/generated.py").unlink()
    project.write("app/b.py", uses.replace("= 1", "= ''"))
    report = project.report(command="prune")
    assert [len(report[name]) for name in ("new", "removed", "unchecked")] == [1, 1, 1]
    assert "cannot resolve" in report["unchecked"][0]["reason"]


def test_another_release_is_named_only_where_it_may_explain_something(project, site):
    site.install("1.0", name="other")
    project.write("app/b.py", "import lib\nnumber: int = lib.count()\n")
    project.write("app/c.py", "import other\n")
    project.gate("update", env=site.env)
    recorded = project.baseline.read_bytes()
    site.install("1.1")
    site.install("2.0", name="other")
    assert project.report(command="prune", env=site.env)["warnings"] == []
    assert project.baseline.read_bytes() == recorded

    site.install("1.2", TYPED.replace("int", "float"))
    project.write("app/d.py", NEW)
    (warning,) = project.report(env=site.env)["warnings"]
    assert "lib 1.0 is now 1.2." in warning
    assert "--base" in warning
    assert "other" not in warning
    project.gate("update", env=site.env)
    assert "lib 1.0" not in project.baseline.read_text()


@pytest.mark.stdlib
def test_errors_that_another_release_trades_for_new_ones_are_not_to_be_pruned(project, site):
    project.write("app/b.py", USES + "lib.count().bit_length()\n")
    project.gate("update", env=site.env)
    site.install("0.9", TYPED.replace("int", "str"))
    out = project.gate("check", expect=1, env=site.env).stdout
    assert "1 new error, 1 known, 1 fixed" in out
    assert "prune" not in out


def test_errors_that_an_older_release_lacks_are_not_to_be_pruned(project, site):
    project.write("app/b.py", USES)
    project.gate("update", env=site.env)
    site.install("0.9", TYPED.replace("int", "str"))
    out = project.gate("check", env=site.env).stdout
    assert "Older here than in the baseline: lib. Sync" in out
    assert "prune" not in out
    site.install("1.1", TYPED.replace("int", "str"))
    assert "mypy-gate prune" in project.gate("check", env=site.env).stdout


def test_environments_with_different_releases_do_not_undo_each_others_updates(project, site):
    project.configure(versions=["3.11", "3.12"])
    project.write("app/b.py", USES)
    other = Site(site.folder.with_name("other"))
    other.install("2.0")
    environments = [(site, "3.11"), (other, "3.12"), (site, "3.12")]
    for environment, version in environments:
        project.gate("update", "--python", version, env=environment.env)
    for environment, version in environments:
        assert (
            "up to date" in project.gate("update", "--python", version, env=environment.env).stdout
        )
    assert "# Package lib 2.0: types for lib {only 3.12}\n" in project.baseline.read_text()


def test_entries_of_an_ignored_code_outlive_prune_but_not_update(adopted):
    adopted.configure('ignore_codes = ["return-value"]')
    assert adopted.gate("prune").stdout.endswith("is up to date.\nNo new errors (Python 3.12)\n")
    assert "`ignore_codes` has return-value" in adopted.gate("update").stdout
    assert adopted.entries() == []
