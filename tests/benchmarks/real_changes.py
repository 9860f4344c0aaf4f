"""Reformat, move and upgrade under real packages, whose old errors must stay known.

Needs ruff on PATH. Usage: real_changes.py [REQUIREMENT...]
"""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from common import GATE, lay_out, report, scratch

OLD_MYPY = "1.11.2"


def by_line(errors):
    return Counter((error["path"], error["line"]) for error in errors)


def main(requirements):
    with scratch() as old_mypy:
        pip = [sys.executable, "-m", "pip", "install", "-q", "--target", old_mypy]
        subprocess.run([*pip, f"mypy=={OLD_MYPY}"], check=True, capture_output=True)
        for requirement in requirements:
            with scratch() as folder:
                try_package(Path(folder), requirement, ["env", f"PYTHONPATH={old_mypy}", *GATE])


def try_package(root, requirement, old_gate):
    package = lay_out(
        root, requirement, ["3.12"], "disallow_untyped_defs = true\nno_site_packages = true"
    )
    old = report(root, "update", gate=old_gate)
    assert old["targets"][0]["mypy"] == OLD_MYPY
    now = report(root, "check")
    had, has = by_line(old["known_errors"]), by_line(now["known_errors"] + now["new"])
    blamed = [e for e in now["new"] if has[e["path"], e["line"]] <= had[e["path"], e["line"]]]
    print(
        f"{requirement}: mypy {OLD_MYPY} to {now['targets'][0]['mypy']}: {len(blamed)} of"
        f" {old['known']} old errors reported ({len(blamed) / old['known']:.2%}), and"
        f" {len(now['new']) - len(blamed)} on lines where it finds more"
    )
    for error in blamed[:5]:
        print("   ", error["path"], error["line"], error["message"])

    # Formatting moves `type: ignore` comments off their lines, which makes real errors.
    for file in package.rglob("*.py"):
        file.write_bytes(file.read_bytes().replace(b"type: ignore", b"was ignored"))
    baseline = root / "mypy-gate-baseline.txt"
    baseline.unlink()
    report(root, "update")
    before = baseline.read_bytes()
    style = ["--line-length=60", "--config", "format.quote-style='single'"]
    subprocess.run(["ruff", "format", "-q", "--isolated", *style, package], check=True)
    known = report(root, "update")["known"]
    changed = set(before.splitlines()) ^ set(baseline.read_bytes().splitlines())
    print(f"  ruff format: {len(changed)} lines differ in a baseline of {known} errors")
    for line in sorted(changed)[:6]:
        print("   ", line.decode())

    (root / "src").mkdir()
    shutil.move(str(package), root / "src")
    settings = root / "pyproject.toml"
    settings.write_text(settings.read_text().replace('files = ["', 'files = ["src/'))
    moved = report(root, "check")
    print(f"  under src/: {moved['status']}, {len(moved['new'])} new, {len(moved['fixed'])} fixed")


if __name__ == "__main__":
    main(sys.argv[1:] or ["vllm==0.6.3.post1", "kombu==5.4.2"])
