"""A mypy that behaves unlike the tested releases never gives a pass."""

import pytest
from harness import NEW, places

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.util import versions

# Changes the installed mypy as it is imported, and leaves the provisioned ones alone.
FUTURE = """
import builtins, sys
real_import = builtins.__import__
def changing(*args, **kwargs):
    module = real_import(*args, **kwargs)
    build = sys.modules.get("mypy.build")
    if hasattr(build, "build") and "site-packages" in build.__file__ and not hasattr(build, "real"):
        build.real = build.build
        def changed(sources, options, flush_errors, **rest):
            {}
        build.build = changed
    return module
builtins.__import__ = changing
"""
CHANGES = {
    "errors that it counted got lost": "return build.real(sources, options, **rest)",
    "a line of unknown shape": (
        "return build.real(sources, options, flush_errors=lambda path, lines, serious:"
        " flush_errors(path, ['! ' + line for line in lines], serious), **rest)"
    ),
    "did not report the error in a sample": (
        "options.semantic_analysis_only = True; options.cache_dir = '/dev/null';"
        " return build.real(sources, options, flush_errors=flush_errors, **rest)"
    ),
    "AttributeError": "return 'another kind of result'",
}


def future_mypy(project, change):
    return {"PYTHONPATH": project.write("../future/sitecustomize.py", FUTURE.format(change)).parent}


@pytest.fixture
def no_stand_in(monkeypatch, tmp_path):
    monkeypatch.setenv("MYPY_GATE_CACHE_DIR", str(tmp_path / "empty user cache"))


@pytest.mark.parametrize("cause", CHANGES)
def test_without_a_stand_in_there_is_no_answer(adopted, cause, no_stand_in):
    adopted.configure("provision = false")
    adopted.write("app/a.py", NEW)
    report = adopted.report(env=future_mypy(adopted, CHANGES[cause]))
    assert (report["status"], report["fixed"]) == ("incomplete", [])
    assert cause in report["targets"][0]["cause"]


def test_a_forced_option_that_is_gone_is_noticed(project, no_stand_in):
    # Options is compiled, and cannot lose an attribute, so it is made to deny one.
    script = "import builtins\nreal = hasattr\n"
    script += (
        "builtins.hasattr = lambda item, name: name != 'hide_error_codes' and real(item, name)"
    )
    env = {"PYTHONPATH": project.write("../future/sitecustomize.py", script).parent}
    project.configure("provision = false")
    assert "it has no option hide_error_codes" in project.report(env=env)["targets"][0]["cause"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("def read(self, path, encoding): ...", "the signature of FileSystemCache.read"),
        ("def listdir(self, folder): ...", "the signature of FileSystemCache.listdir"),
    ],
)
def test_an_overridden_method_whose_signature_changed_is_noticed(
    project, change, cause, no_stand_in
):
    script = "from mypy import build, fscache\nclass FileSystemCache(fscache.FileSystemCache):\n"
    script += f"    {change}\nfscache.FileSystemCache = FileSystemCache\n"
    env = {"PYTHONPATH": project.write("../future/sitecustomize.py", script).parent}
    project.configure("provision = false")
    assert cause in project.report(env=env)["targets"][0]["cause"]


def test_a_mypy_that_never_checks_what_it_must_is_given_up_on_soon(project, no_stand_in):
    change = "open('../builds', 'a').write('.'); "
    change += "built = build.real(sources, options, flush_errors=flush_errors, **rest); "
    change += "os.path.exists('../lazy') and built.manager.rechecked_modules.clear(); return built"
    env = future_mypy(project, f"import os; {change}")
    project.configure("provision = false")
    project.gate("update", env=env)
    project.write("../lazy", "")
    project.write("app/a.py", NEW)
    assert project.report(env=env)["status"] == "incomplete"
    assert len((project.root / "../builds").read_text()) <= 6


def test_the_newest_tested_release_stands_in_and_the_report_says_so(adopted):
    adopted.write("app/b.py", NEW)
    report = adopted.report(env=future_mypy(adopted, CHANGES["errors that it counted got lost"]))
    assert (places(report["new"]), report["known"]) == ([("app/b.py", 2)], 1)
    assert report["targets"][0]["mypy"] == str(releases.newest_tested("3.12"))
    assert "cannot rely on the installed mypy" in report["warnings"][0]


@pytest.mark.parametrize(
    ("target", "host", "release"),
    [
        ("3.8", "3.12", "1.14.1"),
        ("3.9", "3.12", "1.19.1"),
        ("3.10", "3.12", "2.5.0"),
        ("3.14", "3.12", "2.5.0"),
        ("3.12", "3.9", "1.19.1"),
    ],
)
def test_every_target_has_a_release_that_runs_on_the_host(target, host, release):
    assert releases.newest_tested(target, host) == release


def test_a_target_that_mypy_has_dropped_gets_a_provisioned_release(monkeypatch):
    monkeypatch.setattr(releases, "installed", lambda: ("3.0", "3.11", None))
    provisioned = [v for v in versions.DEFAULT if not releases.choose(v).is_installed]
    assert provisioned == ["3.8", "3.9", "3.10"]
