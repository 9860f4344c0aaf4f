"""Compare exact runs with cold plain mypy while a real package is edited at random.

Usage: real_edits.py [REQUIREMENT [ROUNDS [SEED]]]. A round makes one edit in one function.
"""

import ast
import json
import random
import subprocess
import sys
from pathlib import Path

from common import GATE, lay_out, scratch

sys.path.insert(0, str(Path(__file__).parent.parent))
from generated import TARGETS, errors_in, plain_errors


def _insert(lines, statement, code):
    indent = " " * statement.col_offset
    lines.insert(statement.lineno - 1, f"{indent}{code}\n")


def add_error(lines, function, rng):
    _insert(lines, rng.choice(function.body), "len(1)")


def expose_types(lines, function, rng):
    """The error depends on a type that mypy may have to infer in another module."""
    attributes = [node for node in ast.walk(function) if isinstance(node, ast.Attribute)]
    value = ast.unparse(rng.choice(attributes)) if attributes else "None"
    _insert(lines, function.body[-1], f"({value}).no_such_attribute")


def drop_statement(lines, function, rng):
    statement = rng.choice(function.body)
    del lines[statement.lineno - 1 : statement.end_lineno]
    _insert(lines, statement, "pass")


def add_parameter(lines, function, rng):
    name = f"added_{rng.randrange(10**6)}"
    lines[function.lineno - 1] = lines[function.lineno - 1].replace("(", f"({name}: bytes, ", 1)


def rename(lines, function, rng):
    lines[function.lineno - 1] = lines[function.lineno - 1].replace("(", "_renamed(", 1)


def add_function(lines, function, rng):
    lines.append(f"\n\ndef added_{rng.randrange(10**6)}() -> int:\n    return ''\n")


IN_BODIES = [add_error, expose_types, drop_statement]
AT_THE_TOP = [add_parameter, rename, add_function]


def edit(files, rng):
    while True:
        file, change = rng.choice(files), rng.choice(IN_BODIES + AT_THE_TOP)
        text = file.read_text("utf-8")
        tree = ast.parse(text)
        nodes = ast.walk(tree) if change in IN_BODIES else tree.body
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        if not functions:
            continue
        lines, function = text.splitlines(keepends=True), rng.choice(functions)
        change(lines, function, rng)
        try:
            compile("".join(lines), file, "exec")
        except SyntaxError:
            continue
        file.write_text("".join(lines), "utf-8")
        return f"{change.__name__} in {file.name}:{function.lineno}"


def main(requirement="rich==13.9.4", rounds="50", seed="1"):
    rng, differed = random.Random(int(seed)), 0
    with scratch() as folder:
        root = Path(folder)
        files = sorted(lay_out(root, requirement, TARGETS, "no_site_packages = true").rglob("*.py"))
        subprocess.run([*GATE, "check"], cwd=root, capture_output=True)
        for _ in range(int(rounds)):
            what = edit(files, rng)
            # A quick run first, so that the cache holds all that could mislead the exact one.
            subprocess.run([*GATE, "check", "--quick"], cwd=root, capture_output=True)
            command = [*GATE, "check", "--exact", "--format=json"]
            done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8")
            cached, cold = errors_in(json.loads(done.stdout)), plain_errors(root)
            if cached != cold:
                differed += 1
                print(what, "lost", cold - cached, "invented", cached - cold, flush=True)
    print(f"{rounds} edits of {requirement}: {differed} differed")
    return differed > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
