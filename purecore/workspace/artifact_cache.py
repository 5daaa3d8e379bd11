"""Remembers each artifact's findings and each test's generated cases, by the content of all that they depend on."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.program import Program
from purecore.model.source.spans import Anchor, Span
from purecore.workspace.builds import CacheFolder, compiler_digest
from purecore.workspace.digests import Declaration, Digests, digest_of
from purecore.workspace.files import real_path

_Result = TypeVar("_Result")


class ArtifactCache:
    """An artifact has one entry for each job, which its next version replaces, so editing does not fill the disk."""

    def __init__(self, program: Program) -> None:
        self._folder = CacheFolder("artifacts")
        self._digests = Digests(program)
        self._paths: dict[str, str] = {}

    def get(self, artifact: Artifact, job: object, work: Callable[[], _Result]) -> _Result:
        """The result of `work`, which may read only the artifact, what that uses, and what `job` spells out."""
        closure = self._digests.closure(artifact)
        name = ascii((self._path_of(artifact), artifact.name, job))
        key = compiler_digest().encode() + digest_of(closure)
        if (content := self._folder.read(name)) is not None and content.startswith(key):
            result: _Result = _Reader(content[len(key) :], closure).load()
            return result
        result = work()
        with suppress(pickle.PicklingError, RecursionError):
            _Writer(written := io.BytesIO(), closure).dump(result)
            self._folder.write(name, key + written.getvalue())
        self._folder.drop_unused_daily()
        return result

    def _path_of(self, artifact: Artifact) -> str:
        path = artifact.span.source.path if artifact.span else ""
        if path not in self._paths:
            self._paths[path] = str(real_path(path))
        return self._paths[path]


class _Writer(pickle.Pickler):
    """Writes a node or a span as its place in the closure, so that it is read back as its match in today's source."""

    def __init__(self, file: io.BytesIO, closure: Sequence[Declaration]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._closure = closure

    @cached_property
    def _places(self) -> dict[int | Span, tuple[int, int]]:
        return {
            _identity(part): (outer, inner)
            for outer, declaration in reversed(list(enumerate(self._closure)))
            for inner, part in enumerate(declaration.parts)
        }

    def reducer_override(self, item: Any) -> Any:
        if type(item) is Anchor:
            raise pickle.PicklingError("A span that the model does not hold cannot be found again after an edit.")
        is_placed = type(item) is Span or type(getattr(item, "span", None)) is Span
        if is_placed and (place := self._places.get(_identity(item))):
            return _part, place
        return NotImplemented


class _Reader(pickle.Unpickler):
    def __init__(self, content: bytes, closure: Sequence[Declaration]) -> None:
        super().__init__(io.BytesIO(content))
        self._closure = closure

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _part.__name__):
            return lambda outer, inner: _part(outer, inner, self._closure)
        return super().find_class(module, name)


def _part(outer: int, inner: int, closure: Sequence[Declaration]) -> object:
    return closure[outer].parts[inner]


def _identity(part: object) -> int | Span:
    return part if type(part) is Span else id(part)
