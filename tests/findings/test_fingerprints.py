"""What changes a fingerprint or a normalised message, and what does not."""

import pytest

from pytest_mypy_gate.findings.defects import normalise
from pytest_mypy_gate.findings.outline import Outline


def fingerprints(text):
    statements = Outline(text).statements
    return [(s.scope.symbol, s.fingerprint, s.definition_fingerprint) for s in statements]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("f('a',b)", 'f(\n    "a",  # why\n    b,\n)'),
        ("x = a + \\\n  b", "x = (\n    a\n    + b\n)"),
        ("x = 'it\\'s' 'on'", 'x = "it\'son"'),
        ("x = U'\\xAB', 0XAB, 1E5, .5, 1_0", 'x = "\\xab", 0xAB, 1e5, 0.5, 10'),
        ("""x = f'{d["k"]+1:>{w}}'""", 'x = f"{d["k"] + 1:>{w}}"'),
        ("x = f'{a}' '{b}'", 'x = f"{a}{{b}}"'),
        ("class A(): pass", 'class A:\n    """Words."""\n\n    pass'),
        ("def f():\n\tif a: b; c\n\td", "def f():\n  if a:\n    b\n    c\n  d"),
        ("if f(lambda: 1): g = lambda: 2", "if f(lambda: 1):\n    g = lambda: 2"),
        ("match x:\n case 1: y", "match (x):\n    case 1:\n        y"),
        ("x = a[1:-1]; y: List[int]=[]", "x = a[1 : -1]\ny: List[int] = []"),
    ],
)
def test_formatting_does_not_change_a_fingerprint(one, other):
    assert fingerprints(one) == fingerprints(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("f(80)", "f('80')"), ("f(a)", "f(b)"), ("x = f'{a}'", "x = f'{b}'"), ("f('#a')", "f('#b')")],
)
def test_meaning_does(one, other):
    assert fingerprints(one) != fingerprints(other)


def test_symbols_are_found_in_syntax_that_the_host_may_not_know():
    text = (
        "class A[T]:\n  @wrap\n  async def f[U](self):\n    s = '''\ndef no():'''\n  type X = T\ny"
    )
    assert [symbol for symbol, *_ in fingerprints(text)] == [
        *("A", "A.f", "A.f", "A.f", "A", "<module>")
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('got "Optional[List[int]]"', 'got "list[int] | None"'),
        (
            'got "Union[str, Dict[str, Union[int, B]], None]"',
            'got "dict[str, B | int] | str | None"',
        ),
        ('got "Callable[[Optional[int]], Type[A]]"', 'got "Callable[[int | None], type[A]]"'),
        ("got \"Optional[Literal['a', 'b']]\"", "got \"Literal['b'] | Literal['a'] | None\""),
        ('supertype "Far"', 'supertype "lib.Far"'),
        ('got "mod.A@45"', 'got "mod.A@46"'),
        ('Name "f" already defined on line 2', 'Name "f" already defined on line 20'),
        ('"A" has no attribute "x"; maybe "y", "z", or "w"?', '"A" has no attribute "x"'),
        (
            'Missing type parameters for generic type "List"',
            'Missing type arguments for generic type "list"',
        ),
    ],
)
def test_wordings_of_one_defect_are_equal(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('Name "a.x" is not defined', 'Name "b.x" is not defined'),
        ('Name "List" is not defined', 'Name "list" is not defined'),
        ('module named "a.x"', 'module named "b.x"'),
        ("got \"Literal['a.x']\"", "got \"Literal['b.x']\""),
        ('got "tuple[int, str]"', 'got "tuple[str, int]"'),
    ],
)
def test_different_defects_stay_different(one, other):
    assert normalise(one) != normalise(other)
