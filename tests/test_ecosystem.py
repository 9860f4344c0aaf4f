"""The installed package among real libraries and tools."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import (
    ALL,
    NEW,
    REPOSITORY,
    Project,
    annotations,
    install,
    interpreters,
    snippets,
)

pytestmark = pytest.mark.ecosystem

LOCKED = REPOSITORY / "tests/constraints.txt"


@pytest.fixture
def published(tmp_path):
    """A git repository of this package as it stands in the working tree."""
    copy = Project(tmp_path / "published")
    shutil.copytree(REPOSITORY / "pytest_mypy_gate", copy.root / "pytest_mypy_gate")
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", ".gitignore"):
        shutil.copy(REPOSITORY / name, copy.root)
    copy.commit()
    return copy


@pytest.mark.stdlib
def test_current_libraries_check_on_every_release_beside_other_pytest_plugins(project, published):
    python = interpreters().get("3.12") or pytest.skip("needs Python 3.12")
    others = ["click", "pydantic", "pytest-mypy", "pytest-github-actions-annotate-failures"]
    install(project, f"git+{published.root.as_uri()}", *others, python=python)
    targets = ALL[:3]  # one for each mypy release, and the oldest that each accepts
    project.configure(versions=targets, mypy='plugins = ["pydantic.mypy"]')
    project.write(
        "app/a.py",
        """\
        import click, pydantic
        class Model(pydantic.BaseModel):
            size: int
        def f() -> None:
            click.echo("a", loud=True)
            Model()
        """,
    )
    command = [
        project.root / "env/bin/pytest",
        "-p",
        "pytest_mypy_gate",
        "--mypy-gate-report=json:r",
    ]
    done = project.run(*command, expect=1, env={"GITHUB_ACTIONS": "true"})
    new = json.loads((project.root / "r").read_text())["new"]
    assert [(error["line"], error["versions"]) for error in new] == [(n, targets) for n in (5, 6)]
    assert len(annotations(done.stdout + done.stderr)) == 2


@pytest.mark.stdlib
def test_from_a_bare_environment_each_target_gets_its_own_pydantic_and_the_plugin_loads(
    project, published
):
    tools = install(project, published.root)
    metadata = '[project]\nname = "x"\nversion = "1"\ndependencies = ["pydantic"]'
    settings = f"[tool.mypy-gate.dependencies]\n{metadata}"
    project.configure(settings, 'plugins = ["pydantic.mypy"]', versions=["3.8", "3.12"])
    project.write(
        "app/a.py",
        """\
        import pydantic
        class Model(pydantic.BaseModel):
            size: int
        pydantic.ConfigDict(validate_by_name=True)  # from 2.11, which needs Python 3.9
        Model.model_construct()  # only the plugin knows its parameters
        """,
    )
    command = [tools / "mypy-gate", "check", "--format=json"]
    new = json.loads(project.run(*command, expect=1).stdout)["new"]
    assert [(e["line"], e["versions"]) for e in new] == [(4, ["3.8"]), (5, ["3.8", "3.12"])]


def test_the_documented_tox_setup_passes_on_a_baseline_from_one_python(project, published):
    pythons = interpreters()
    if "3.8" not in pythons:
        pytest.skip("needs Python 3.8")
    project.configure(versions=ALL, mypy="warn_unused_ignores = true")
    project.write(
        "app/b.py",
        """\
        from typing import List, Optional, ParamSpec
        def f(rows: Optional[List[int]] = 1) -> int:
            return f"{rows!r:>{3}}".removeprefix("a")  # type: ignore[attr-defined]
        """,
    )
    project.gate("update")
    project.write("tox.ini", snippets("ini", "pytest-and-tox.md")[0])
    project.write("requirements-dev.txt", f"-c {LOCKED}\n{published.root}\n")
    path = os.pathsep.join(
        [*(str(python.parent) for python in pythons.values()), os.environ["PATH"]]
    )
    tox = [sys.executable, "-m", "tox", "run", "--skip-pkg-install", "-e"]
    env = {"PATH": path, "PIP_NO_COMPILE": 0}  # pip's way to say that it need not compile
    out = project.run(*tox, "py38", env=env).stdout
    assert " known (Python 3.8)\n" in out
    assert "fixed" not in out

    project.write("app/c.py", NEW)
    out = project.run(*tox, "py38", expect=1, env={**env, "GITHUB_ACTIONS": "true"}).stdout
    assert len(annotations(out)) == 1


def test_the_pre_commit_hook_stops_a_commit_with_a_new_error(adopted, published, tmp_path):
    hook = {"repo": str(published.root), "rev": published.git("rev-parse", "HEAD").strip()}
    config = {"repos": [{**hook, "hooks": [{"id": "mypy-gate"}]}]}
    env = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": tmp_path / "pre-commit",
    }
    adopted.write(".pre-commit-config.yaml", json.dumps(config))
    adopted.commit()
    adopted.run(sys.executable, "-m", "pre_commit", "install", env=env)
    adopted.write("app/b.py", NEW)
    adopted.git("add", "-A")
    assert "app/b.py:2:12" in adopted.run("git", "commit", "-m", "bad", expect=1, env=env).stderr

    adopted.write("app/b.py", "")
    adopted.write(".pre-commit-config.yaml", snippets("yaml", "pytest-and-tox.md")[0])
    adopted.git("add", "-A")
    assert "Passed" in adopted.run("git", "commit", "-m", "good", env=env).stderr
