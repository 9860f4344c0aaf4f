"""Spelling paths, as on Windows too."""

import ntpath
import os

import pytest

from pytest_mypy_gate.util.paths import relative


@pytest.mark.parametrize(
    ("path", "spelled"),
    [
        (r"C:\work\app\a.py", "app/a.py"),
        (r"c:\other\a.py", "../other/a.py"),
        (r"D:\temp\a.py", "D:/temp/a.py"),
        (r"\\server\share\a.py", "//server/share/a.py"),
    ],
)
def test_a_path_on_another_drive_stays_absolute(monkeypatch, path, spelled):
    with monkeypatch.context() as patch:
        patch.setattr(os, "path", ntpath)
        found = relative(path, r"C:\work")
    assert found == spelled
