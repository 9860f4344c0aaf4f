"""Fix one old error of a real package and plant a like one, which the gate must then report.

Usage: planted.py [--delete] [REQUIREMENT...]

A trial takes two of the package's own errors that have one message. The second is taken out
before the baseline is recorded. Then it is put back, and the first is fixed. Many trials share a
run of mypy, each in functions of its own, so any fix may also be mistaken for any other's plant.

The fix is a cast, annotations or a `type: ignore`. With `--delete`, the faulty code is deleted.
"""

import ast
import itertools
import random
import re
import sys
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from common import report, scratch
from published import plain_mypy, unpack

DISTANCES = ["same statement", "same function", "same file", "another file"]
PACKAGES = ["rez==3.4.0", "kombu==5.4.2", "paramiko==3.5.0"]
TRIALS = 500  # at least, over all the packages
PAIRS_PER_MESSAGE = 100  # or missing annotations, by far the commonest, would be all there is
PER_RUN = 40  # trials at each distance
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SIMPLE_STATEMENTS = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)
ABOUT_A_VALUE = {"arg-type", "assignment", "list-item", "return-value"}
ABOUT_AN_ATTRIBUTE = {"attr-defined", "union-attr"}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Fault(NamedTuple):
    """One of the package's errors, and the ways to be rid of it."""

    path: str
    offset: int
    code: str
    message: str
    statement: ast.stmt
    function: ast.AST
    cures: dict  # lists of edits, by name


class Module:
    def __init__(self, path, text):
        self.path, self.text, self.tree = path, text, ast.parse(text)
        self.starts = [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))]
        nodes = list(ast.walk(self.tree))
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.nodes = {self.span(node): node for node in nodes if isinstance(node, ast.expr)}
        self.functions = {node.lineno: node for node in nodes if isinstance(node, FUNCTIONS)}

    def offset(self, line, column):
        return self.starts[line - 1] + column

    def span(self, node):
        start = self.offset(node.lineno, node.col_offset)
        return start, self.offset(node.end_lineno, node.end_col_offset)

    def around(self, node, kinds):
        while node is not self.tree and not isinstance(node, kinds):
            node = self.parents[node]
        return node

    def fault(self, error):
        start = self.offset(error.line, error.column)
        if error.code == "no-untyped-def" and error.line in self.functions:
            node = self.functions[error.line]
            cures = {"typed": self.annotations(node)}
        elif error.code in ABOUT_A_VALUE | ABOUT_AN_ATTRIBUTE:
            node = self.nodes.get((start, self.offset(*error.end)))
            value = getattr(node, "value", None) if error.code in ABOUT_AN_ATTRIBUTE else node
            if not isinstance(value, ast.expr) or self.around(node, ast.JoinedStr) is not self.tree:
                return None
            first, last = self.span(value)
            cast = [Edit(first, first, "typing.cast(typing.Any, ("), Edit(last, last, "))")]
            cures = {"typed": cast}
        else:
            return None
        statement = self.around(node, ast.stmt)
        line_end = self.starts[error.line] - 1
        if not re.search(r"[#\\]|'''|\"\"\"", self.text[self.starts[error.line - 1] : line_end]):
            cures["ignored"] = [Edit(line_end, line_end, "  # type: ignore")]
        if isinstance(statement, (*SIMPLE_STATEMENTS, *FUNCTIONS)):
            cures["deleted"] = [self.deletion(statement)]
        function = self.around(node, FUNCTIONS)
        return Fault(self.path, start, error.code, error.message, statement, function, cures)

    def annotations(self, function):
        bare = [n for n in ast.walk(function.args) if isinstance(n, ast.arg) and not n.annotation]
        ends = [self.span(node)[1] for node in bare if self.parents[node] is function.args]
        edits = [Edit(end, end, ": typing.Any") for end in ends]
        if not function.returns:
            header = self.span(function)[0]
            colon = header + re.search(r"\)\s*(:)", self.text[header:]).start(1)
            edits.append(Edit(colon, colon, " -> typing.Any"))
        return edits

    def deletion(self, statement):
        start, end = self.span(statement)
        if getattr(statement, "decorator_list", None):
            start = self.text.rindex("@", 0, self.span(statement.decorator_list[0])[0])
        block = getattr(self.parents[statement], "body", [])
        return Edit(start, end, "" if statement in block[1:] else "pass")

    def import_of_typing(self):
        docstring = ast.get_docstring(self.tree) is not None
        body = self.tree.body[int(docstring) :]
        first = next(node for node in body if getattr(node, "module", "") != "__future__")
        start = self.deletion(first).start
        return Edit(start, start, "import typing\n")


class Trial(NamedTuple):
    distance: str
    fixed: Fault
    fix: str
    planted: Fault
    absence: str


def distance(one, other):
    same = (
        one.statement is other.statement,
        one.function is other.function,
        one.path == other.path,
    )
    return DISTANCES[[*same, True].index(True)]


def functions_of(fault):
    return {node for node in ast.walk(fault.function) if isinstance(node, FUNCTIONS)}


def choose_trials(pairs, fixes, randomness):
    """Pick pairs at each distance, with no function, or function inside it, in two trials."""
    trials, taken, deleted, written = [], set(), set(), set()
    for name in DISTANCES:
        room = len(trials) + PER_RUN
        for fixed, planted in randomness.sample(pairs[name], len(pairs[name])):
            one, other = functions_of(fixed), functions_of(planted)
            if len(trials) == room or (one | other) & taken or (one & other and one != other):
                continue
            if not fixes & fixed.cures.keys():
                continue
            fix = randomness.choice(sorted(fixes & fixed.cures.keys()))
            absence = randomness.choice(sorted(planted.cures.keys() - {"ignored"}))
            if fixed.statement is planted.statement:
                if "typed" not in fixes:
                    continue
                fix = absence = "typed"
            # To delete a statement and write an equal one elsewhere is to move it: no fault.
            gone = {ast.dump(fixed.statement)} if fix == "deleted" else set()
            come = {ast.dump(planted.statement)}
            if (deleted | gone).isdisjoint(written | come):
                taken, deleted, written = taken | one | other, deleted | gone, written | come
                trials.append(Trial(name, fixed, fix, planted, absence))
    return trials


def write(root, modules, cured):
    """Write the package with some faults cured. Return a function that locates any other."""
    edits = {path: [module.import_of_typing()] for path, module in modules.items()}
    for fault, cure in cured:
        edits[fault.path] += fault.cures[cure]
    texts = {path: module.text for path, module in modules.items()}
    for path in modules:
        for start, end, text in sorted(edits[path], key=lambda e: (e.start, e.end))[::-1]:
            texts[path] = texts[path][:start] + text + texts[path][end:]
        (root / path).write_text(texts[path], "utf-8")

    def place(fault):
        earlier = (edit for edit in edits[fault.path] if edit.end <= fault.offset)
        shift = sum(len(edit.text) - (edit.end - edit.start) for edit in earlier)
        above = texts[fault.path][: fault.offset + shift].split("\n")
        return (fault.path, len(above), len(above[-1]) + 1, fault.code)

    return place


def places(errors):
    return {(e["path"], e["line"], e["column"], e["code"]) for e in errors}


def run(root, modules, trials):
    """Yield each trial that mypy bears out, and whether the gate reported its planted error."""
    (root / "mypy-gate-baseline.txt").unlink(missing_ok=True)
    before = write(root, modules, [(trial.planted, trial.absence) for trial in trials])
    recorded = places(report(root, "update")["known_errors"])
    after = write(root, modules, [(trial.fixed, trial.fix) for trial in trials])
    errors = {(e.path, e.line, e.column + 1, e.code) for e in plain_mypy(root)}
    reported = places(report(root, "check")["new"])
    for trial in trials:
        if before(trial.fixed) in recorded and after(trial.planted) in errors:
            yield trial, after(trial.planted) in reported


def like_pairs(faults, randomness):
    alike, pairs = defaultdict(list), defaultdict(list)
    for fault in faults:
        alike[fault.code, re.sub(r"\d+", "", fault.message)].append(fault)
    for group in alike.values():
        # Neighbours in the group are near each other in the code; the rest are a sample.
        near = [*zip(group, group[1:]), *zip(group[1:], group)]
        far = zip(group, randomness.sample(group, len(group)))
        found = [(one, other) for one, other in (*near, *far) if one.offset != other.offset]
        for pair in randomness.sample(found, min(len(found), PAIRS_PER_MESSAGE)):
            pairs[distance(*pair)].append(pair)
    return pairs


def outcomes(root, requirement, fixes, wanted):
    """Return distinct trials of one package, each with whether its planted error was reported."""
    randomness = random.Random(1)
    texts = unpack(root, requirement)
    errors = [error for error in plain_mypy(root) if texts[error.path].isascii()]
    modules = {path: Module(path, texts[path]) for path in sorted({e.path for e in errors})}
    faults = (modules[error.path].fault(error) for error in errors)
    faults = [fault for fault in faults if fault and isinstance(fault.function, FUNCTIONS)]
    found, count = {}, -1
    while count < len(found) < wanted:  # a small package runs out of pairs
        count = len(found)
        trials = choose_trials(like_pairs(faults, randomness), fixes, randomness)
        for trial, is_reported in run(root, modules, trials):
            found.setdefault(describe(trial), (trial, is_reported))
    return found.values()


def describe(trial):
    def where(fault):
        return f"{fault.path}:{fault.statement.lineno} (offset {fault.offset})"

    return (
        f"{where(trial.planted)}, which was {trial.absence}, for {where(trial.fixed)},"
        f" now {trial.fix}: {trial.planted.message}"
    )


def main(arguments):
    fixes = {"deleted"} if "--delete" in arguments else {"typed", "ignored"}
    requirements = [argument for argument in arguments if argument != "--delete"] or PACKAGES
    tried, missed = Counter(), Counter()
    for requirement in requirements:
        with scratch() as folder:
            wanted = TRIALS / len(requirements)
            for trial, is_reported in outcomes(Path(folder), requirement, fixes, wanted):
                tried[trial.distance] += 1
                if not is_reported:
                    missed[trial.distance] += 1
                    print("missed:", describe(trial), flush=True)
    for name in DISTANCES:
        print(f"{name}: missed {missed[name]} of {tried[name]}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # old packages have invalid escapes
    main(sys.argv[1:])
