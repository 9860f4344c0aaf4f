"""Following the edges of a graph, such as that of imports."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Mapping


def reachable(start: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    """Return the starting nodes, and all that any chain of edges leads to from them."""
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(edges.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def reverse(edges: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for node, others in edges.items():
        for other in others:
            found[other].append(node)
    return found
