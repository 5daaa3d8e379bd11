"""The two things that the other modules ask of a directed graph. Neither recurses, and both keep the given order."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(roots: Iterable[Vertex], following: Callable[[Vertex], Iterable[Vertex]]) -> dict[Vertex, int]:
    """Each vertex that the roots lead to, nearest first, with its distance."""
    distances = dict.fromkeys(roots, 0)
    queue = list(distances)
    for vertex in queue:
        for other in following(vertex):
            if other not in distances:
                distances[other] = distances[vertex] + 1
                queue.append(other)
    return distances


def components(roots: Iterable[Vertex], following: Callable[[Vertex], Iterable[Vertex]]) -> dict[Vertex, Vertex]:
    """For each vertex that the roots lead to, a leader that it shares with those on a cycle with it."""
    leaders: dict[Vertex, Vertex] = {}
    lowest: dict[Vertex, int] = {}
    unassigned: list[Vertex] = []
    for root in roots:
        if root in lowest:
            continue
        path = [(root, iter(following(root)), 0)]
        lowest[root] = 0
        unassigned.append(root)
        while path:
            vertex, others, place = path[-1]
            for other in others:
                if other not in lowest:
                    lowest[other] = len(unassigned)
                    path.append((other, iter(following(other)), len(unassigned)))
                    unassigned.append(other)
                    break
                if other not in leaders:
                    lowest[vertex] = min(lowest[vertex], lowest[other])
            else:
                path.pop()
                if lowest[vertex] == place:
                    leaders.update(dict.fromkeys(unassigned[place:], vertex))
                    del unassigned[place:]
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[vertex])
    return leaders
