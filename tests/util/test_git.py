"""What the gate asks of git."""

import pytest
from harness import Project

from pytest_mypy_gate.util import GateError, git


def test_a_file_is_read_as_it_was_from_the_projects_folder(empty):
    empty.write("inner/[a] é.txt", b"then\r\n\n")
    empty.write("above.txt", "above")
    (empty.root / "inner/link.txt").symlink_to("../above.txt")
    empty.commit()
    empty.write("inner/[a] é.txt", "now")
    empty.write("inner/added.txt", "now")
    inner = empty.root / "inner"
    assert git.file_at(inner, "HEAD", inner / "[a] é.txt") == b"then\r\n\n"
    assert git.file_at(inner, "HEAD", inner / "../above.txt") == b"above"
    assert git.file_at(inner, "HEAD", inner / "link.txt") == b"above"
    assert git.file_at(inner, "HEAD", inner / "added.txt") is None


def test_a_file_whose_content_the_clone_lacks_is_not_taken_for_absent(empty):
    empty.write("a.txt", "then")
    empty.commit()
    blob = empty.git("rev-parse", "HEAD:a.txt").strip()
    (empty.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(GateError, match=r"a\.txt"):
        git.file_at(empty.root, "HEAD", "a.txt")


def test_a_refusal_names_the_option_and_the_command_that_helps(empty, tmp_path):
    with pytest.raises(GateError, match="--baseline-at needs a git repository"):
        git.merge_base(empty.root, "main", "--baseline-at")
    empty.write("a.txt", "first")
    empty.commit()
    first = empty.git("rev-parse", "HEAD").strip()
    with pytest.raises(GateError, match=r"git fetch origin .* use --baseline-at origin/nope"):
        git.merge_base(empty.root, "nope", "--baseline-at")
    empty.git("checkout", "-qb", "topic")
    empty.write("a.txt", "second")
    empty.commit()
    empty.git("clone", "-q", "--depth=1", "--no-single-branch", empty.root.as_uri(), tmp_path / "c")
    clone = Project(tmp_path / "c")
    for ref in ("origin/main", "HEAD^1"):
        with pytest.raises(GateError, match="`git fetch --unshallow`"):
            git.merge_base(clone.root, ref, "--base")
    clone.git("fetch", "--unshallow")
    assert git.merge_base(clone.root, "origin/main", "--base") == first
