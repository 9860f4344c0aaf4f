"""The docs' snippets work as typed. Their output is that of the mypy in constraints.txt."""

import inspect
import re
import shlex
import shutil
import sys

import pytest
from guide import GUIDES, fits, follow
from harness import REPOSITORY, Project, snippets

from pytest_mypy_gate import cli
from pytest_mypy_gate.settings.project import load

WORKFLOWS = sorted((REPOSITORY / ".github/workflows").iterdir())
PIPELINES = [*snippets("yaml", "ci.md"), *(path.read_text() for path in WORKFLOWS)]
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")]


@pytest.mark.ecosystem
def test_the_example_prints_what_the_readme_shows(tmp_path):
    example = Project(shutil.copytree(REPOSITORY / "docs/example", tmp_path / "example"))
    assert example.gate("check", expect=1).stdout == snippets("text", "README.md")[0]


@pytest.mark.ecosystem
@pytest.mark.parametrize("page", sorted(GUIDES.glob("*.md")), ids=lambda page: page.stem)
def test_a_guides_commands_print_what_it_shows(tmp_path, page):
    steps = list(follow(page.read_text("utf-8"), tmp_path / "project"))
    assert steps
    for command, shown, output in steps:
        assert fits(shown, output), f"$ {command}\n{output}"


def test_every_link_within_the_docs_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page.name, path, anchor)


def test_the_reference_has_every_flag_and_the_architecture_every_folder():
    reference = (REPOSITORY / "docs/reference.md").read_text("utf-8")
    flags = set(re.findall(r'"(--[a-z-]+)"', inspect.getsource(cli)))
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", reference)] == []
    architecture = (REPOSITORY / "docs/internals/architecture.md").read_text("utf-8")
    folders = {file.parent.name for file in REPOSITORY.glob("pytest_mypy_gate/*/__init__.py")}
    assert set(re.findall(r"^\| `(\w+)/` \|", architecture, re.M)) == folders


def test_ci_runs_the_readmes_test_command():
    (command,) = [block for block in snippets("sh", "README.md") if "[test]" in block]
    assert command.strip() in (REPOSITORY / ".ci/run").read_text()


def test_tox_reads_our_own_environments(empty):
    shutil.copy(REPOSITORY / "tox.ini", empty.root)
    config = [sys.executable, "-m", "tox", "config", "-e", "ALL", "-k", "pass_env", "commands"]
    environments = empty.run(*config).stdout.split("[testenv:")
    (types,) = [text for text in environments if text.startswith("types]")]
    assert {"MYPY_GATE_CACHE_DIR", "GITHUB_*"} <= set(types.split())


@pytest.mark.parametrize("text", PIPELINES, ids=range(len(PIPELINES)))
def test_a_pipeline_is_valid_for_its_service(empty, text):
    schema = "github-workflows" if "runs-on" in text else "gitlab-ci"
    schema = "azure-pipelines" if "vmImage" in text else schema
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}"]
    if sys.version_info[:2] == (3, 9):  # by default, its release refuses its own schema for Azure
        check.append("--regex-variant=nonunicode")
    assert "ok" in empty.run(*check, empty.write("pipeline.yml", text)).stdout


def test_every_documented_command_parses():
    text = "".join(block for language in ("sh", "yaml", "ini") for block in snippets(language))
    commands = re.findall(r"(?:^|exec |bin/|- |script: )mypy-gate ([a-z][^)\n]*)", text, re.M)
    assert len(commands) > 10
    for command in commands:
        words = shlex.split(re.sub(r"\$\{\{.*?\}\}", "x", command), comments=True)
        assert cli.parser().parse_args(words).command == words[0]


@pytest.mark.parametrize("text", snippets("toml"))
def test_documented_settings_load(empty, text):
    empty.write("pyproject.toml", text)
    for named in re.findall(
        r'"([\w/*.]+)"', "".join(re.findall(r"(?s)(?:paths|each) = .*?]", text))
    ):
        path = named.replace("*", "any")
        empty.write(path if path.endswith(".py") else f"{path}/a.py", "")
    assert "3.12" in load(empty.root).python_versions
