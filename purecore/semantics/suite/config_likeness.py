"""Whether a YAML file beside a suite is meant as its config, however badly it is written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from purecore.grammar.nodes.lines import Word
from purecore.model.plan.settings import CASE_OPTIONS, CONFIG_SETTINGS, IDENTITY_KEYS, RUN_SETTINGS, Form, Kind
from purecore.model.source.casing import snake_case
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.similarity import is_typo
from purecore.model.source.spans import Source
from purecore.semantics.suite.config import CONFIG_KEYS
from purecore.semantics.suite.yaml_entries import LONGEST_CONFIG, Node, read_root


def _bare(key: str) -> str:
    return re.sub(r"[\W_]", "", key.casefold())


_KEY = rf"""["']?(?:{"|".join(CONFIG_KEYS)})["']?[ \t]*[:=]"""
_API_DOCUMENT = re.compile(
    r"""(?:^|[\ufeff{]|^\s*(?="))["']?(?:openapi|swagger|asyncapi)["']? *: *["']?\d""", re.MULTILINE
)
# Keys that mark a schema, a compose file, a pipeline or a manifest, in which any word may be a key further in.
_FOREIGN_KEYS = (
    *("$id", "$ref", "$defs", "definitions", "properties", "items", "allOf", "anyOf", "oneOf", "components"),
    *("services", "jobs", "stages", "apiVersion"),
)
_LOOSE_ENTRY = re.compile(
    r"""(?<![\w$.-])([\w$][\w.-]{0,60}+)["']?[ \t]*+(?:[:=][ \t]*+["']?|(?<=[ \t])(?=\d))([^\s,}"']*+)"""
)
_NUMBER = re.compile(r"[<=~+ -]*\.?\d[\d_.,]*(?:e\d+)? ?[a-z/%]*", re.IGNORECASE)

_FULL_KEYS = {_bare(key): setting.form for key, setting in CONFIG_SETTINGS.items() if key != "seed"}
_FORMS = {
    **{_bare(setting.name): setting.form for setting in (*RUN_SETTINGS, *CASE_OPTIONS)},
    **_FULL_KEYS,
    **dict.fromkeys(IDENTITY_KEYS, Form.TEXT),
    **dict.fromkeys(("seed", "duration", "p95"), Form.WHOLE_NUMBER),
}
_NUMERIC = (Form.WHOLE_NUMBER, Form.POSITIVE_NUMBER)
_DISTINCTIVE = {*_FULL_KEYS, "p95ms", "p95", "repetitions", "maxevents", "maxfailures", "denials"}
_EVERYDAY = {*IDENTITY_KEYS, "seed", "rate", "duration", "input", "subject", "paths", "invalid", "recovery"}
_TELLING_WORDS = {*IDENTITY_KEYS, "seed", "workers"}
_TELLING_KINDS = (Kind.LOAD, Kind.STRESS, Kind.CHAOS)

# A file is a config if its keys score more than 1 on average. So it takes one decisive key, more than a third that are
# a setting's, or more than half that are also everyday words.
_DECISIVE, _SETTING, _EVERYDAY_WORD = float("inf"), 3, 2


class _Leaf(NamedTuple):
    """A key and its value, which is None for a list of words. `parents` are the keys above it."""

    parents: tuple[str, ...]
    key: str
    value: str | None
    in_list: bool = False


def is_config(source: Source) -> bool:
    """A broken or misspelt config is still a config, so that its mistakes are reported."""
    if re.search(rf"(?:^|[\r\ufeff]){_KEY}", source.text, re.MULTILINE | re.IGNORECASE):
        return True
    start = source.text[:LONGEST_CONFIG]
    if _API_DOCUMENT.search(start):
        return False
    root = read_root(source)
    if isinstance(root, Diagnostic):
        if re.match(rf"(?:[\s\ufeff{{-]|#.*+)*+{_KEY}", start):
            return True
        leaves = list(_loose_leaves(re.sub(r"(?<!\S)#.*", "", start), ()))
    else:
        leaves = list(_leaves(root, (), in_list=False)) if root else []
    top = {(*leaf.parents, leaf.key)[0] for leaf in leaves if not leaf.in_list or leaf.parents}
    if not isinstance(root, Diagnostic) and top.intersection(CONFIG_KEYS):
        return True
    if top.intersection(_FOREIGN_KEYS) or re.search(r"\$schema.*json-schema\.org", start):
        return any(_score(leaf) == _DECISIVE for leaf in leaves if not leaf.parents or leaf.parents[0] in tuple(Kind))
    return sum(map(_score, leaves)) > len(leaves)


def _leaves(node: Node, keys: tuple[str, ...], *, in_list: bool) -> Iterator[_Leaf]:
    if isinstance(node, Word):
        # `p95_ms=5` is one word to YAML.
        inner = list(_loose_leaves(node.text, keys)) if not keys or _bare(keys[-1]) in tuple(Kind) else []
        yield from inner or [_Leaf(keys[:-1], keys[-1] if keys else "", node.text, in_list)]
    elif node.is_mapping and node.items:
        for key, value in zip(node.items[::2], node.items[1::2], strict=True):
            yield from _leaves(value, (*keys, key.text if isinstance(key, Word) else ""), in_list=in_list)
    elif keys and _bare(keys[-1]) not in tuple(Kind) and all(isinstance(item, Word) for item in node.items):
        yield _Leaf(keys[:-1], keys[-1], None, in_list)
    else:
        # A list of records is most likely data, but not a list of single settings.
        for item in node.items:
            is_record = not isinstance(item, Word) and len(item.items) > 2 and len(node.items) > 1
            yield from _leaves(item, keys, in_list=in_list or is_record)


def _loose_leaves(text: str, parents: tuple[str, ...]) -> Iterable[_Leaf]:
    """The entries of text that YAML cannot read. One that is indented stands under the last that is not."""
    heading: tuple[str, ...] = ()
    for line in text.splitlines():
        is_inner = line.startswith((" ", "\t", "-"))
        entries = _LOOSE_ENTRY.findall(line)
        if not is_inner:
            heading = (entries[0][0],) if entries else ()
        yield from (_Leaf((*parents, *(heading if is_inner else ())), key, value) for key, value in entries)


def _score(leaf: _Leaf) -> float:
    key, parents = _bare(leaf.key), [_bare(each) for each in leaf.parents]
    is_number = bool(leaf.value and _NUMBER.fullmatch(leaf.value))
    kinds = [each for each in parents if each in tuple(Kind)]
    if "purecore" in (*parents, key) or key.endswith(tuple(_FULL_KEYS)) or any(k + key in _FULL_KEYS for k in kinds):
        return _DECISIVE
    if "p95" in key and is_number:
        return _SETTING if leaf.in_list else _DECISIVE
    name = _meant(key) or next((each for each in snake_case(leaf.key).split("_") if each in _TELLING_WORDS), None)
    form = _FORMS.get(name or "")
    fits = is_number if form in _NUMERIC else form is Form.WORDS or leaf.value is not None
    if name is not None and (fits or (name == key and name in _DISTINCTIVE)):
        if name in _DISTINCTIVE and not leaf.in_list:
            return _DECISIVE
        return _EVERYDAY_WORD if name in _EVERYDAY or leaf.in_list else _SETTING
    is_of_a_kind = key.startswith(_TELLING_KINDS) or any(each in _TELLING_KINDS for each in kinds)
    return _EVERYDAY_WORD if is_of_a_kind and is_number else 0


@lru_cache(maxsize=1024)
def _meant(key: str) -> str | None:
    """The setting that a key is, or is a typo for."""
    if len(key) > 2 * max(map(len, _FORMS)):
        return None
    close = get_close_matches(key, _FORMS, n=1, cutoff=0.8)
    return (
        close[0]
        if close
        else next((name for name in _FORMS if sorted(name) == sorted(key) or is_typo(name, key)), None)
    )
