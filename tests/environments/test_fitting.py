"""The default: the project's environment, fitted to each target. With real uv."""

import sys

import pytest
from index import NEW_API, OLD_API, USE, UV, failing

LINKER = """
from mypy import plugin as api
class Linker(api.Plugin):
    def get_additional_deps(self, file):
        if file.fullname == "arrays":
            os.link(file.path, f"../link{os.getpid()}")
        return []
api.Plugin = Linker
"""
PLUGIN = "from mypy.plugin import Plugin\ndef plugin(version): return Plugin\n"
ONLY_312 = "Requires-Python: >=3.12"


def install(project, env, *packages, needs="[]", gate="", code=USE, more=""):
    project.run(*UV, "venv", "-q", "--clear", "--python", sys.executable, "../env", env=env)
    if packages:
        flags = ["--python=../env", "--python-version=3.12", "--no-deps"]
        project.run(*UV, "pip", "install", *flags, *packages, env=env)
    tables = f'{gate}\n[project]\nname = "shop"\nversion = "1"\ndependencies = {needs}\n{more}'
    project.configure(tables, 'python_executable = "../env"', versions=["3.11", "3.12"])
    project.write("app/a.py", code)


def stored(env):
    return sorted(f.name for f in env["MYPY_GATE_CACHE_DIR"].glob("store/*/files/*.dist-info"))


@pytest.mark.parametrize("kind", ["--exact", "--quick"])
def test_a_release_that_a_target_cannot_install_is_replaced_once(empty, env, index, kind):
    install(empty, env, "arrays")
    assert failing(empty, env, kind) == [(2, ["3.11"])]
    index.requests.clear()
    index.publish("arrays", "1.1", NEW_API)
    empty.write("app/a.py", f"\n{USE}")
    assert failing(empty, {**env, "UV_NO_CACHE": 1}, kind) == [(3, ["3.11"])]
    assert index.requests == []
    empty.gate("prepare", "--upgrade", env=env)
    assert failing(empty, env, kind) == []


def test_uv_is_not_started_for_releases_that_suit_or_that_mypy_does_not_read(empty, env, index):
    index.publish("unused", "1.0", metadata=ONLY_312)
    index.publish("untyped", "1.0", metadata=ONLY_312, is_typed=False)
    install(empty, env, "arrays==1.0", "unused", "untyped", code=f"{USE}import untyped\n")
    index.requests.clear()
    assert failing(empty, env) == [(2, ["3.11", "3.12"]), (3, ["3.11", "3.12"])]
    assert index.requests == []
    assert not env["MYPY_GATE_CACHE_DIR"].exists()


def test_no_module_of_the_replaced_release_shows_through(empty, env, index):
    index.publish("arrays", "3.0", metadata=ONLY_312, more={"arrays/new.py": ""})
    install(empty, env, "arrays", code="import arrays.new\n")
    assert failing(empty, env) == [(1, ["3.11"])]


def test_a_replacement_follows_the_installed_release(empty, env):
    install(empty, env, "arrays")
    assert failing(empty, env) == [(2, ["3.11"])]
    install(empty, env)
    assert failing(empty, env) == [(1, ["3.11", "3.12"])]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("", "arrays<1.1; python_version < '3.12'"),
        ("requirements.txt", "arrays<1.1; python_version < '3.12'\n"),
        ("uv.lock", '[[package]]\nname = "arrays"\nversion = "1.0"\n'),
        ("poetry.lock", '[[package]]\nname = "arrays"\nversion = "1.0"\n'),
    ],
)
def test_the_projects_bounds_or_lock_decide_the_replacement(empty, env, index, path, text):
    index.publish("arrays", "1.1", NEW_API)
    install(empty, env, "arrays")
    assert failing(empty, env) == []
    install(empty, env, "arrays", needs="[]" if path else f'["{text}"]')
    empty.write(path or "unrelated", text)
    assert failing(empty, env) == [(2, ["3.11"])]


@pytest.mark.parametrize("helper", ["helper", "other_name"])
def test_a_replacement_gets_the_dependencies_that_mypy_reads(empty, env, index, helper):
    index.publish("helper", "1.0", OLD_API, package=helper)
    index.publish("huge", "1.0", tag="py3-none-manylinux_2_17_x86_64")
    index.publish("private", "1.0")
    needs = "Requires-Dist: helper\nRequires-Dist: huge\nRequires-Dist: private"
    index.publish("arrays", "1.1", f"from {helper} import join as concat\n", needs)
    install(empty, env, "arrays", "private", code=f"{USE}arrays.concat(1)\n")
    index.requests.clear()
    assert failing(empty, env) == [(3, ["3.11", "3.12"])]
    assert stored(env) == ["arrays-1.1.dist-info", "helper-1.0.dist-info"]
    assert "/private/" not in index.requests


def test_a_replacement_stays_when_what_depended_on_it_no_longer_does(empty, env, index):
    index.publish("tables", "1.0", OLD_API)
    index.publish("tables", "1.1", OLD_API, "Requires-Dist: arrays")
    index.publish("tables", "2.0", OLD_API, ONLY_312)
    index.publish("plots", "1.0", metadata="Requires-Dist: tables<1.1")
    index.publish("plots", "2.0", metadata=ONLY_312)
    install(empty, env, "arrays", "tables", "plots", code="import tables\n")
    assert failing(empty, env) == []
    empty.write("app/a.py", f"{USE}import tables\n")
    assert failing(empty, env) == [(2, ["3.11"])]
    empty.write("app/a.py", f"{USE}import tables, plots\n")
    assert failing(empty, env) == [(2, ["3.11"])]


@pytest.mark.parametrize("kind", ["dist-info", "egg-info"])
def test_a_release_without_a_list_of_its_files_is_replaced_too(empty, env, kind):
    install(empty, env, "arrays")
    (info,) = empty.root.glob("../env/**/arrays-2.0.dist-info")
    (info / "RECORD").unlink()
    if kind == "egg-info":
        (info / "METADATA").rename(info / "PKG-INFO")
        info.rename(info.with_name("arrays-2.0-py3.12.egg-info"))
    assert failing(empty, env) == [(2, ["3.11"])]


def test_a_release_without_a_list_of_its_files_claims_none_of_a_namespace(empty, env, index):
    index.publish("acme-one", "1.0", metadata=ONLY_312, package="acme/one")
    index.publish("acme-two", "1.0", OLD_API, package="acme/two")
    install(empty, env, "acme-one", "acme-two", code="import acme.two\nacme.two.join(1)\n")
    for info in empty.root.glob("../env/**/acme_*.dist-info"):
        (info / "RECORD").unlink()
        (info / "top_level.txt").write_text("acme\n" if "one" in info.name else "")
    assert failing(empty, env) == [(2, ["3.11", "3.12"])]


def test_a_declared_backport_is_added(empty, env):
    code = "import sys\nif sys.version_info < (3, 12):\n    import arrays\n    arrays.join(1)\n"
    marker = f"python_version != '3.{sys.version_info[1]}'"
    install(empty, env, needs=f'["arrays; {marker}"]', code=code)
    assert failing(empty, env) == [(3 if sys.version_info[1] == 11 else 4, ["3.11"])]


def test_a_package_without_a_release_for_the_target_is_left_out_by_name(empty, env, index):
    index.publish("modern", "1.0", metadata=ONLY_312)
    install(empty, env, "arrays", "modern", code=f"{USE}import modern\n")
    assert failing(empty, env) == [(2, ["3.11"]), (3, ["3.11"])]
    assert "3.11 is checked without modern," in empty.report(env=env)["warnings"][0]


@pytest.mark.parametrize("obstacle", ["offline", "login", "no index", "provision"])
def test_without_an_answer_from_the_index_there_is_no_verdict(empty, env, index, obstacle):
    install(empty, env, "arrays", gate="provision = false" * (obstacle == "provision"))
    hindered = {
        "offline": {"UV_OFFLINE": 1, "UV_NO_CACHE": 1},
        "login": {"UV_INDEX_URL": index.url.replace("user", "nobody"), "UV_NO_CACHE": 1},
        "no index": {"UV_NO_INDEX": 1},
    }.get(obstacle, {})
    old, new = empty.report(env={**env, **hindered})["targets"]
    assert (old["status"], new["status"]) == ("incomplete", "complete")
    assert "mypy-gate prepare" in old["cause"]
    empty.gate("prepare", env=env)
    assert failing(empty, {**env, **hindered}) == [(2, ["3.11"])]


def test_a_release_that_claims_to_suit_and_cannot_be_read_is_named(empty, env, index):
    index.publish("arrays", "3.0", "whenever x: go\n")
    install(empty, env, "arrays")
    target = empty.report(env=env)["targets"][0]
    assert "cannot read arrays 3.0" in target["cause"]
    assert "follow_imports" in target["remedy"]


def test_a_plugin_loads_from_the_installed_release(empty, env, index):
    index.publish("arrays", "3.0", NEW_API, ONLY_312, more={"arrays/hook.py": PLUGIN})
    install(empty, env, "arrays")
    settings = empty.root / "pyproject.toml"
    settings.write_text(
        settings.read_text().replace("python_e", 'plugins = "arrays.hook"\npython_e')
    )
    assert failing(empty, env) == [(2, ["3.11"])]


def test_a_link_that_uv_makes_to_an_installed_file_meanwhile_is_no_edit(empty, env):
    install(empty, env, "arrays==1.0")
    settings = (empty.root / "pyproject.toml").read_text()
    empty.plugin(LINKER)
    empty.write("pyproject.toml", settings.replace("python_e", 'plugins = "hook.py"\npython_e'))
    assert failing(empty, env) == [(2, ["3.11", "3.12"])]


def test_a_plugin_that_comes_with_stubs_is_of_the_same_release_as_they(empty, env, index):
    for release, metadata in (("1.0", ""), ("2.0", ONLY_312)):
        plugin = f"open('../loaded', 'a').write('{release} ')\n{PLUGIN}"
        index.publish("web-stubs", release, "", metadata, "web-stubs", more={"web_hook.py": plugin})
    install(empty, env, "web-stubs", code="import web\n")
    settings = empty.root / "pyproject.toml"
    settings.write_text(settings.read_text().replace("python_e", 'plugins = "web_hook"\npython_e'))
    assert failing(empty, env, "--python=3.11") == []
    assert (empty.root / "../loaded").read_text().split()[-1] == "1.0"
