"""The suite's `suite`, `agent` and `intent`: each stands once, and the config agrees."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from purecore.grammar.nodes.lines import Header, RunLine, Word
from purecore.model.plan.settings import IDENTITY_KEYS
from purecore.model.source.diagnostics import Diagnostic, Edit, Fix, Label
from purecore.model.source.suggestions import listed
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.draft import Draft
from purecore.semantics.suite.edits import insert_above, insert_below, repeated

if TYPE_CHECKING:
    from purecore.semantics.suite.config import Config

_NAME = r"[^\s=#`][^\s=]*"


def check_identity(draft: Draft) -> Iterator[Diagnostic]:
    if draft.is_library:
        return
    headers: dict[str, Header] = {}
    for header in draft.document.headers:
        key = header.keyword.text
        if (first := headers.setdefault(key, header)) is not header:
            message = f"This suite has two `{key}` lines."
            exact = first.name.text == header.name.text
            yield repeated(SuiteCode.REPEATED_LINE, message, first.span, header.span, exact=exact)

    if headers or not (draft.document.scenarios or draft.may_have_lost("Entity")):
        draft.identity = {key: header.name.text for key, header in headers.items()}
        yield from _check_headers_present(draft, headers)
    elif draft.config:
        draft.identity = {key: name.text for key, name in draft.config.identity.items()}
    elif scenarios := draft.document.scenarios:
        actions = (line.action.text for line in scenarios[0].lines if isinstance(line, RunLine))
        entity = scenarios[0].entity.text
        draft.identity = {"suite": entity, "agent": entity, "intent": next(actions, "")}

    if draft.config:
        yield from _check_config_present(draft.config, headers)
        # Of two clashing headers, the config may well agree with the one that the author will keep.
        written = {(header.keyword.text, header.name.text) for header in draft.document.headers}
        for key, name in draft.config.identity.items():
            if key in headers and (key, name.text) not in written:
                yield _mismatch(key, name, headers[key].name)


def _check_headers_present(draft: Draft, headers: dict[str, Header]) -> Iterator[Diagnostic]:
    missing = [key for key in IDENTITY_KEYS if key not in headers and not draft.may_have_lost(key)]
    if not missing:
        return
    configured = draft.config.identity if draft.config else {}
    known = {key: name.text for key, name in configured.items() if re.fullmatch(_NAME, name.text)}
    lines = [f"{key} {known.get(key, f'My{key.capitalize()}')}" for key in missing]
    earlier = [headers[key] for key in IDENTITY_KEYS[: IDENTITY_KEYS.index(missing[0])] if key in headers]
    first = next(iter(headers.values()), draft.document.items[0])
    edit = insert_below(earlier[-1].span, lines) if earlier else insert_above(first.span, lines)
    yield Diagnostic(
        SuiteCode.MISSING_HEADER,
        f"This suite has no {listed(missing)} line.",
        first.span,
        help="A suite says what it is with three lines: `suite NAME`, `agent NAME` and `intent NAME`.",
        # A name from the config is the only one that would compile. Any other is a placeholder.
        fix=Fix(f"Add {listed(lines, 'and')}", (edit,), safe=all(key in known for key in missing)),
    )


def _check_config_present(config: Config, headers: dict[str, Header]) -> Iterator[Diagnostic]:
    missing = [key for key in IDENTITY_KEYS if key not in config.identity and key not in config.unread]
    if not missing:
        return
    entries = list(config.entries.values())
    span = entries[0].key.span if entries else config.source.span(0, 0)
    fix = None
    # A line can be added only where the keys stand on lines of their own.
    if all(key in headers for key in missing) and config.source.position(span.start).column == 1:
        lines = [f"{key}: {_yaml_text(headers[key].name.text)}" for key in missing]
        earlier = [
            config.entries[key] for key in IDENTITY_KEYS[: IDENTITY_KEYS.index(missing[0])] if key in config.entries
        ]
        edit = insert_below(earlier[-1].span, lines) if earlier else insert_above(span, lines)
        fix = Fix(f"Add {listed(lines, 'and')}", (edit,), safe=bool(config.identity))
    yield Diagnostic(
        SuiteCode.MISSING_IDENTITY,
        f"This config has no {listed(missing)}.",
        span,
        labels=tuple(Label(headers[key].name.span, f"the suite's `{key}`") for key in missing if key in headers),
        help="A config repeats the suite's `suite`, `agent` and `intent`, so that it is never used with another."
        + ("" if entries else " If this file is no config, give it another name than the suite's."),
        fix=fix,
    )


def _mismatch(key: str, configured: Word, declared: Word) -> Diagnostic:
    alike = unicodedata.normalize("NFC", configured.text) == unicodedata.normalize("NFC", declared.text)
    return Diagnostic(
        SuiteCode.IDENTITY_MISMATCH,
        f"The config's `{key}` is `{configured.text}`, but the suite's is `{declared.text}`.",
        configured.span,
        labels=(Label(declared.span, f"the suite's `{key}`"),),
        help="They look alike, but their accents are encoded differently." if alike else "",
        # The config may belong to another suite, so the author must confirm.
        fix=Fix(f"Change to `{declared.text}`", (Edit(configured.span, _yaml_text(declared.text)),), safe=alike),
    )


def _yaml_text(name: str) -> str:
    return name if re.fullmatch(r"\w[\w./-]*", name) else json.dumps(name, ensure_ascii=False)
