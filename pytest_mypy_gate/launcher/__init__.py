"""The code that runs inside mypy's process. Nothing else in the package imports mypy.

start.py is the script, and build.py has its steps. Here is how they reach into mypy, and give up.
"""

from __future__ import annotations

import gc
import re
from types import FunctionType
from typing import Any

from pytest_mypy_gate.runs import Failure, Job
from pytest_mypy_gate.runs.failures import untrusted


class Stop(BaseException):
    """The exception by which any step gives up: with a failure, or with a job to run instead.

    mypy would report an `Exception` from one of its hooks as a crash.
    """

    def __init__(self, reply: Failure | Job) -> None:
        super().__init__()
        self.reply = reply


def instances(kind: type) -> list[Any]:
    # mypy hands out its objects only after a whole build, and its compiled code cannot be patched.
    return [item for item in gc.get_objects() if type(item) is kind]


def set_for_module(options: Any, pattern: str, **values: object) -> None:
    """Add to a section of the config. Several patterns may share one, so this makes a copy."""
    section = options.per_module_options.get(pattern, {})
    lists: dict[str, list[str]] = {"enable_error_code": [], "disable_error_code": []}
    options.per_module_options[pattern] = {**lists, **section, **values}
    options._per_module_cache = None


def require_methods(base: type, **methods: str) -> None:
    """Stop unless the methods that we override still exist, with no parameter that we lack.

    A renamed method would leave ours uncalled, and mypy would read files behind our back.
    """
    for name, expected in methods.items():
        if not hasattr(base, name):
            raise Stop(untrusted(f"it has no method {base.__name__}.{name}"))
        method = getattr(base, name)  # inspect.signature would take a tenth of a quick run
        if isinstance(method, FunctionType):
            code = method.__code__
            found = list(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount])
        elif method.__text_signature__:  # such as "($self, path, real_only=False)"
            found = re.findall(r", \**(\w+)", method.__text_signature__)
        else:
            continue  # a compiled method does not tell before mypy 1.18
        if found != expected.split()[: len(found) or 1]:
            signature = f"{base.__name__}.{name}({', '.join(found)})"
            raise Stop(untrusted(f"the signature of {signature} has changed"))
