"""Reading a bundle."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import orjson

from purecore.model.plan.places import Anchor, Place, place_of
from purecore.model.plan.plan import BUNDLE_SCHEMA, TEST_VERSIONS, Plan, Test
from purecore.model.plan.serialization import read_plan
from purecore.model.plan.settings import LINE_SETTINGS, RUN_SETTINGS, Form, Kind, Setting
from purecore.model.values import Value, is_number
from purecore.runtime.options import Options
from purecore.runtime.results import Unrunnable


class Bundle(NamedTuple):
    """`path` is the file that the user named. The files that tests name are found under `root`.

    `compiled` is the plan that was written as `content`, which still knows its places in the source.
    """

    plan: Plan
    content: bytes
    path: Path
    root: Path
    compiled: Plan | None = None
    # Those that a project gives this suite, in place of the run's own.
    options: Options | None = None

    def place_of(self, test: Test, anchor: Anchor | None) -> Place | None:
        pairs = zip(self.plan.tests, self.compiled.tests, strict=True) if self.compiled else ()
        return next((place_of(twin, anchor) for each, twin in pairs if each is test), None)


def read_bundle(content: bytes, path: Path, root: Path | None = None, compiled: Plan | None = None) -> Bundle:
    try:
        document = orjson.loads(content := content.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise Unrunnable(f"`{path}:{error.lineno}:{error.colno}` is not JSON in UTF-8: {error.msg}.") from None
    if not isinstance(document, dict) or "schema" not in document:
        raise Unrunnable(f"`{path}` is not a bundle: it has no `schema`.")
    if document["schema"] != BUNDLE_SCHEMA:
        raise Unrunnable(f"`{path}` has the schema `{document['schema']}`, but this release reads `{BUNDLE_SCHEMA}`.")
    try:
        for test in document["tests"]:
            if test["schema"] not in (f"pcore.test.{test['kind']}.v{each}" for each in TEST_VERSIONS):
                raise Unrunnable(f"In `{path}`, `{test['name']}` has the unknown schema `{test['schema']}`.")
        plan = read_plan(document)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Unrunnable(f"`{path}` is damaged: {cause}. Compile it again.") from None
    _check(plan, path)
    return Bundle(plan, content, path, path.parent if root is None else root, compiled)


def fingerprints_of(content: bytes) -> tuple[str, list[dict[str, int]]]:
    """A bundle's digest, which indenting does not change, and for each test a checksum of each of its unit cases."""
    document = orjson.loads(content)
    digest = hashlib.sha256(orjson.dumps(document, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return digest, list(map(_checksums_of, document["tests"]))


def _checksums_of(test: Mapping[str, Any]) -> dict[str, int]:
    """Of what each unit case sends and expects. The test is as a bundle spells it."""
    return {
        case["id"]: crc32(
            orjson.dumps([case["inputs"], case["expect"], case.get("steps")], option=orjson.OPT_SORT_KEYS)
        )
        for case in (test.get("cases", ()) if test["kind"] == Kind.UNIT else ())
    }


def _check(plan: Plan, path: Path) -> None:
    artifacts = plan.program.artifacts if plan.program else {}
    for test in plan.tests:
        if test.cases is not None and test.name not in artifacts:
            raise Unrunnable(f"`{path}` is damaged: `{test.name}` has cases but no artifact. Compile it again.")
        for setting in LINE_SETTINGS[test.kind].values():
            if setting in RUN_SETTINGS and not _suits(setting, test.settings.get(setting.name)):
                raise Unrunnable(
                    f"`{path}` is damaged: `{test.name}` has no proper `{setting.name}`. Compile it again."
                )


def _suits(setting: Setting, value: Value) -> bool:
    if value is None:
        return setting.default is None
    match setting.form:
        case Form.WHOLE_NUMBER:
            return type(value) is int and setting.least <= value <= setting.most
        case Form.POSITIVE_NUMBER:
            return is_number(value) and value > 0
        case Form.WORDS:
            return isinstance(value, list) and all(isinstance(word, str) for word in value)
    return isinstance(value, str)
