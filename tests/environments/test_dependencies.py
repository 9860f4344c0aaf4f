"""[tool.mypy-gate.dependencies], with real uv and an index of made-up packages."""

import shutil
import sys
import sysconfig
from hashlib import sha256

import pytest
from harness import GATE, Project
from index import NEW_API, OLD_API, PASSWORD, USE, UV, failing


def declare(project, needs='["arrays"]', table="", more="", gate="", code=USE, **settings):
    settings.setdefault("versions", ["3.11", "3.12"])
    metadata = f'name = "shop"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = {needs}'
    tables = f"{gate}\n[tool.mypy-gate.dependencies]\n{table}\n[project]\n{metadata}\n{more}"
    project.configure(tables, **settings)
    project.write("app/a.py", code)


def stored(env):
    return sorted(env["MYPY_GATE_CACHE_DIR"].glob("store/packages-*/files"))


def test_each_version_gets_the_release_that_it_would_install_once(empty, env, index):
    declare(empty, versions=["3.10", "3.11", "3.12"])
    assert empty.gate("prepare", env=env).stderr.count("Installing the dependencies") == 3
    index.requests.clear()
    index.publish("arrays", "1.1", NEW_API)
    assert failing(empty, env) == [(2, ["3.10", "3.11"])]
    assert index.requests == []

    empty.gate("prepare", "--upgrade", env=env)
    assert failing(empty, env) == []


def test_the_constraints_in_uvs_variable_apply(empty, env):
    declare(empty, versions=["3.12"])
    empty.write("../limits.txt", "arrays<2\n")
    assert failing(empty, {**env, "UV_CONSTRAINT": "../limits.txt"}) == [(2, ["3.12"])]


def test_markers_are_the_targets(empty, env, index):
    index.publish("types-winapi", "1.0", "def beep() -> None: ...\n", package="winapi-stubs")
    needs = """["types-winapi; sys_platform == 'win32'", "arrays; python_version < '3.12'"]"""
    code = "import winapi\nimport arrays\nwinapi.beep(1)\n"
    declare(empty, needs, gate='platforms = ["linux", "win32"]', code=code)
    assert failing(empty, env, key="platforms") == [
        (1, ["linux"]),
        (2, ["linux", "win32"]),
        (3, ["win32"]),
    ]
    assert failing(empty, env)[1] == (2, ["3.12"])


@pytest.mark.parametrize(
    ("table", "more"),
    [
        ('extras = ["cli"]', '[project.optional-dependencies]\ncli = ["arrays"]'),
        ('groups = ["dev"]', '[dependency-groups]\ndev = [{include-group = "a"}]\na = ["arrays"]'),
        ('requirements = ["needs/the list.txt"]', ""),
    ],
    ids=["extra", "group", "file"],
)
def test_what_the_table_names_is_installed_too(empty, env, table, more):
    empty.write("needs/the list.txt", b"\xef\xbb\xbf-r inner.txt\r\n")
    empty.write("needs/inner.txt", "arrays\n")
    declare(empty, "[]", "", more)
    assert failing(empty, env) == [(1, ["3.11", "3.12"])]
    declare(empty, "[]", table, more)
    assert failing(empty, env) == [(2, ["3.11"])]


def test_an_edit_of_an_included_file_resolves_again(empty, env):
    empty.write("requirements.txt", "-r inner.txt\n")
    empty.write("inner.txt", "arrays\n")
    declare(empty, "[]", 'requirements = ["requirements.txt"]', versions=["3.12"])
    assert failing(empty, env) == []
    empty.write("inner.txt", "arrays<2\n")
    assert failing(empty, env) == [(2, ["3.12"])]


@pytest.mark.parametrize("lock", ["uv.lock", "pylock.toml"])
def test_a_lock_file_decides(empty, env, lock):
    declare(empty)
    empty.run(*UV, "lock", "--python", sys.executable, "-P", "arrays==1.0", env=env)
    if lock == "pylock.toml":
        empty.run(*UV, "export", "--frozen", "-o", lock, env=env)
        (empty.root / "uv.lock").unlink()
    before = (empty.root / lock).read_bytes()
    assert failing(empty, env) == [(2, ["3.11", "3.12"])]
    assert (empty.root / lock).read_bytes() == before


def test_without_a_lock_the_installed_release_is_preferred(empty, env):
    empty.run(*UV, "venv", "--python", sys.executable, "env", env=env)
    empty.run(*UV, "pip", "install", "--python", "env", "arrays==1.0", env=env)
    declare(empty, mypy='python_executable = "env/bin/python"')
    assert failing(empty, env) == [(2, ["3.11", "3.12"])]


@pytest.mark.parametrize("is_locked", [False, True])
def test_members_come_from_the_working_tree_with_their_dependencies(empty, env, is_locked):
    workspace = '[tool.uv.workspace]\nmembers = ["lib"]\n[tool.uv.sources]\nlib.workspace = true'
    declare(empty, '["lib"]', more=workspace, code=f"{USE}import lib\nlib.f()\n")
    member = '[project]\nname = "lib"\nversion = "1"\ndependencies = ["arrays==1.0"]\n'
    empty.write("lib/pyproject.toml", member)
    empty.write("lib/src/lib/py.typed", "")
    empty.write("lib/src/lib/__init__.py", "def f() -> None: ...\n")
    if is_locked:
        empty.run(*UV, "lock", "--python", sys.executable, env=env)
    assert [line for line, _ in failing(empty, env)] == [2]
    empty.write("lib/src/lib/__init__.py", "def f(x: int) -> None: ...\n")
    assert [line for line, _ in failing(empty, env)] == [2, 4]


def test_a_target_that_cannot_be_resolved_is_incomplete_and_no_password_shows(empty, env):
    declare(empty, '["arrays>=2"]')
    done = empty.gate("check", "--verbose", "--report=json:r", env=env, expect=2)
    assert [t["status"] for t in empty.report(env=env)["targets"]] == ["incomplete", "complete"]
    assert "uv: error: No solution found" in done.stderr
    assert "No solution" not in done.stdout + (empty.root / "r").read_text()

    url = env["UV_INDEX_URL"]
    declare(empty, f'["arrays @ {url}arrays/arrays-9.0-py3-none-any.whl"]')
    done = empty.gate("check", "--verbose", env=env, expect=2)
    assert "404" in done.stderr
    assert PASSWORD not in done.stdout + done.stderr


def test_the_hosts_packages_are_out_of_sight(empty, env):
    declare(empty, "[]", code="import filelock\n")
    assert failing(empty, env) == [(1, ["3.11", "3.12"])]


def test_pips_index_applies_and_its_password_is_stored_nowhere(empty, env):
    declare(empty)
    env["PIP_CONFIG_FILE"] = empty.write(
        "../pip.conf", f"[global]\nindex-url = {env.pop('UV_INDEX_URL')}"
    )
    env.update(PIP_EXTRA_INDEX_URL="", PIP_FIND_LINKS="", UV_NO_CACHE=1)
    done = empty.gate("update", "--verbose", env=env)
    assert len(empty.entries()) == 1
    files = (f for top in (empty.root, env["MYPY_GATE_CACHE_DIR"]) for f in top.rglob("*"))
    texts = [done.stdout + done.stderr, *(ascii(f.read_bytes()) for f in files if f.is_file())]
    assert not any(PASSWORD in text for text in texts)


def test_the_baseline_names_each_targets_release_and_which_changed(empty, env, index):
    declare(empty, code=f"{USE}arrays.join()\n")
    empty.gate("update", env=env)
    header = empty.baseline.read_text()
    assert ("arrays 1.0" in header, "arrays 2.0" in header) == (True, True)
    index.publish("arrays", "3.0", NEW_API, "Requires-Python: >=3.12")
    empty.gate("prepare", "--upgrade", env=env)
    report = empty.report(env=env)
    assert [(error["line"], error["versions"]) for error in report["new"]] == [(3, ["3.12"])]
    assert "3.0" in report["warnings"][0]
    assert "1.0" not in report["warnings"][0]


def test_simultaneous_runs_install_once_and_a_damaged_install_heals(empty, env):
    declare(empty, versions=["3.12"])
    runs = [empty.start(*GATE, "prepare", env=env) for _ in range(3)]
    assert sum(run.communicate()[1].count("Installing the dependencies") for run in runs) == 1
    (stored(env)[0] / "arrays").rename(empty.root / "gone")
    assert failing(empty, env) == []


def test_a_lock_file_of_poetry_draws_a_warning(empty, env):
    declare(empty, versions=["3.12"])
    empty.write("poetry.lock", "")
    assert "uv cannot read poetry.lock" in empty.gate("check", env=env).stdout


@pytest.mark.parametrize(
    "table", ['groups = ["dve"]', 'requirements = ["dve"]', 'extras = ["dve"]']
)
def test_a_name_that_the_project_lacks_is_refused(empty, env, table):
    declare(empty, table=table)
    done = empty.gate("check", env=env, expect=2)
    assert "dve" in done.stdout + done.stderr


def test_an_interpreter_in_environments_comes_first(empty, env):
    declare(empty, gate=f'environments."3.12" = "{sys.executable}"')
    assert failing(empty, env) == [(1, ["3.12"]), (2, ["3.11"])]


def test_a_target_is_the_latest_patch_of_its_version(empty, env, index):
    index.publish("arrays", "1.1", NEW_API, "Requires-Python: >=3.11.4")
    declare(empty)
    assert failing(empty, env) == []


BACKEND = """\
import pathlib
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    info = pathlib.Path(folder, "shop-1.dist-info")
    info.mkdir()
    needs = pathlib.Path("deps/base.txt").read_text()
    heading = "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n"
    (info / "METADATA").write_text(f"{heading}Requires-Dist: {needs}")
    return info.name
"""


def test_a_pin_counts_in_the_file_that_a_build_tool_reads(empty, env):
    build = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    declare(empty, more=f'{build}\n[tool.backend]\nfile = "deps/base.txt"', versions=["3.12"])
    static = (empty.root / "pyproject.toml").read_text()
    dynamic = static.replace('dependencies = ["arrays"]', 'dynamic = ["dependencies"]')
    empty.write("pyproject.toml", dynamic)
    empty.write("backend.py", BACKEND)
    for pin, errors in (("2.0", []), ("1.0", [(2, ["3.12"])])):
        empty.write("deps/base.txt", f"arrays=={pin}\n")
        assert failing(empty, env) == errors


def test_a_pin_counts_in_a_package_beside_the_project(empty, env):
    declare(empty, '["lib"]', more='[tool.uv.sources]\nlib.path = "../lib"', versions=["3.12"])
    for pin, errors in (("2.0", []), ("1.0", [(2, ["3.12"])])):
        metadata = f'[project]\nname = "lib"\nversion = "1"\ndependencies = ["arrays=={pin}"]\n'
        empty.write("../lib/pyproject.toml", metadata)
        assert failing(empty, env) == errors


@pytest.mark.parametrize("mode", ["--base=main", "--baseline-at=main"])
def test_a_branch_may_add_a_group_and_import_from_it(empty, env, mode):
    declare(empty, "[]", code="", versions=["3.12"])
    empty.gate("update", env=env)
    empty.commit()
    group = '[dependency-groups]\ndev = ["arrays"]'
    declare(empty, "[]", 'groups = ["dev"]', group, versions=["3.12"])
    assert empty.report(mode, env=env)["status"] == "passed"


def test_the_base_finds_a_member_that_the_branch_moved(empty, env):
    members = '[tool.uv.workspace]\nmembers = ["libs/*"]'
    declare(empty, "[]", more=members, code="import lib\nlib.join(1)\n", versions=["3.12"])
    empty.write("libs/old/pyproject.toml", '[project]\nname = "lib"\nversion = "1"\n')
    empty.write("libs/old/lib/__init__.py", OLD_API)
    empty.write("libs/old/lib/py.typed", "")
    empty.commit()
    empty.git("mv", "libs/old", "libs/new")
    report = empty.report("--base=main", env=env)
    assert (report["status"], report["known"]) == ("passed", 1)


def pylock(project, index, heading, *markers):
    wheel = index.folder / "arrays/arrays-1.0-py3-none-any.whl"
    digest = sha256(wheel.read_bytes()).hexdigest()
    wheels = f'wheels = [{{path = "{wheel.as_posix()}", hashes = {{sha256 = "{digest}"}}}}]'
    packages = (
        f'[[packages]]\nname = "arrays"\nversion = "1.0"\nmarker = "{m}"\n{wheels}\n'
        for m in markers
    )
    project.write(
        "pylock.toml", f'lock-version = "1.0"\ncreated-by = "a"\n{heading}\n{"".join(packages)}'
    )


def test_a_lock_that_leaves_a_requirement_out_for_a_target_gives_no_verdict(empty, env, index):
    declare(empty)
    pylock(empty, index, "", "python_version >= '3.12'")
    old, new = empty.report(env=env)["targets"]
    assert ("pylock.toml lacks arrays" in old["cause"], new["status"]) == (True, "complete")


@pytest.mark.parametrize("group", ["default", "type-checks"])
def test_a_locks_default_groups_and_those_named_in_any_spelling_count(empty, env, index, group):
    declare(empty, "[]", 'groups = ["Type_Checks"]', versions=["3.12"])
    heading = 'dependency-groups = ["default", "type-checks"]\ndefault-groups = ["default"]'
    pylock(empty, index, heading, f"'{group}' in dependency_groups")
    assert failing(empty, env) == [(2, ["3.12"])]


def test_uvs_lock_holds_whatever_its_variables_say_and_only_while_it_is_fresh(empty, env):
    group = '[dependency-groups]\ndev = ["arrays==1.0"]'
    declare(empty, "[]", 'groups = ["dev"]', group, versions=["3.12"])
    empty.run(*UV, "lock", "--python", sys.executable, env=env)
    assert failing(empty, {**env, "UV_NO_DEV": 1}) == [(2, ["3.12"])]
    declare(empty, "[]", 'groups = ["dev"]', group.replace("==1.0", ""), versions=["3.12"])
    assert "`uv lock`" in empty.gate("check", env={**env, "UV_FROZEN": 1}, expect=2).stdout


def test_a_wheel_that_is_rebuilt_under_its_name_is_seen(empty, env, index):
    for code, errors in ((NEW_API, []), (OLD_API, [(2, ["3.12"])])):
        wheel = index.publish("arrays", "5.0", code)
        declare(
            empty, more=f'[tool.uv.sources]\narrays.path = "{wheel.as_posix()}"', versions=["3.12"]
        )
        assert failing(empty, env) == errors


def test_a_group_of_poetrys_is_refused_by_name(empty, env):
    declare(empty, "[]", 'groups = ["typing"]', '[tool.poetry.group.typing.dependencies]\na = "1"')
    assert "Poetry's group 'typing'" in empty.gate("check", env=env, expect=2).stdout


def test_the_projects_own_code_is_never_silenced_as_installed(empty, env):
    declare(empty, "[]", code="import shop\n", versions=["3.12"])
    empty.write("src/shop/__init__.py", "\n\nx: int = ''\n")
    assert failing(empty, env) == [(3, ["3.12"])]


def test_the_backend_of_a_path_dependency_says_where_its_code_is(empty, env):
    declare(empty, '["lib"]', more='[tool.uv.sources]\nlib.path = "../lib"', versions=["3.12"])
    backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    layout = '[tool.uv.build-backend]\nmodule-root = "odd"\nmodule-name = "arrays"\n'
    empty.write(
        "../lib/pyproject.toml", f'[project]\nname = "lib"\nversion = "1"\n{backend}{layout}'
    )
    empty.write("../lib/odd/arrays/py.typed", "")
    for code, errors in ((NEW_API, []), (OLD_API, [(2, ["3.12"])])):
        empty.write("../lib/odd/arrays/__init__.py", code)
        assert failing(empty, env) == errors


COMPILER = """\
import shutil, sys
def build_wheel(folder, *more, **settings):
    name = "compiled-1.0-cp3{0}-cp3{0}-linux_x86_64.whl".format(sys.version_info[1])
    shutil.copy("built", f"{folder}/{name}")
    return name
"""


@pytest.mark.skipif(sysconfig.get_platform() != "linux-x86_64", reason="the made-up wheel's tag")
def test_an_sdist_that_the_host_compiles_serves_every_target(empty, env, index):
    wheel = index.publish("compiled", "1.0", OLD_API)
    source = Project(empty.root.with_name("compiled-1.0"))
    wheel.rename(source.root / "built")
    source.write("backend.py", COMPILER)
    source.write("PKG-INFO", "Metadata-Version: 2.2\nName: compiled\nVersion: 1.0\n")
    source.write(
        "pyproject.toml",
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
    )
    shutil.make_archive(
        wheel.with_name("compiled-1.0"), "gztar", source.root.parent, "compiled-1.0"
    )
    declare(empty, '["arrays", "compiled"]', code=f"{USE}import compiled\ncompiled.join(1)\n")
    assert failing(empty, env) == [(2, ["3.11"]), (4, ["3.11", "3.12"])]
