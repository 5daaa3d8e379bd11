"""The scenario config: its text in; its identity, its settings and its diagnostics out."""

from __future__ import annotations

from collections.abc import Generator, Iterator

from purecore.grammar.nodes.lines import Word
from purecore.model.plan.settings import CONFIG_SETTINGS, IDENTITY_KEYS, Form
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source
from purecore.model.source.suggestions import nearest_word, unknown_word
from purecore.model.values import Value
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.edits import repeated
from purecore.semantics.suite.setting_values import check_capabilities, describe_form, empty_item, read_setting
from purecore.semantics.suite.yaml_entries import Collection, Entry, read_entries

CONFIG_KEYS = (*IDENTITY_KEYS, *CONFIG_SETTINGS)


class Config:
    """`entries` holds the first entry of each known key, and `settings` the values that could be read.

    `unread` names the keys that may be there but were not understood, so that their absence is not reported too.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.entries: dict[str, Entry] = {}
        self.identity: dict[str, Word] = {}
        self.settings: dict[str, Value] = {}
        self.unread: set[str] = set()
        self.diagnostics = tuple(self._read())

    def _read(self) -> Iterator[Diagnostic]:
        entries = read_entries(self.source)
        if isinstance(entries, Diagnostic):
            self.unread.update(CONFIG_KEYS)
            yield entries
            return
        for entry in entries:
            yield from self._read_entry(entry)
        allowed, denied = "security_capabilities", "security_denials"
        if allowed in self.settings and denied in self.settings:
            yield from check_capabilities(
                (self.settings[allowed], self.entries[allowed].value.span),
                (self.settings[denied], self.entries[denied].value.span),
            )

    def _read_entry(self, entry: Entry) -> Iterator[Diagnostic]:
        key = entry.key.text
        if key not in CONFIG_KEYS:
            yield self._unknown_key(entry.key)
        elif first := self.entries.get(key):
            # Only a line of its own can be taken out without breaking the YAML around it.
            exact = first.span.text == entry.span.text and self.source.position(entry.span.start).column == 1
            yield repeated(SuiteCode.REPEATED_KEY, f"`{key}` is set twice.", first.span, entry.span, exact=exact)
        elif key in CONFIG_SETTINGS:
            self.entries[key] = entry
            if (value := (yield from _read_value(entry))) is not None:
                self.settings[key] = value
        else:
            self.entries[key] = entry
            if isinstance(entry.value, Word) and entry.value.text:
                self.identity[key] = entry.value
            else:
                self.unread.add(key)
                yield Diagnostic(SuiteCode.BAD_SETTING, f"`{key}` must be a name.", entry.span)

    def _unknown_key(self, key: Word) -> Diagnostic:
        if nearest := nearest_word(key.text, CONFIG_KEYS):
            self.unread.add(nearest)
        # Someone who writes `workers` or `stress` is looking for `stress_workers`.
        related = [name for name in CONFIG_KEYS if key.text in name.split("_", 1)]
        if not related and not nearest:
            related = [name for name in CONFIG_KEYS if name.split("_")[0] == key.text.split("_")[0]]
        message = f"A config has no key `{key.text}`."
        return unknown_word(SuiteCode.UNKNOWN_KEY, message, key.text, key.span, related or CONFIG_KEYS)


def _read_value(entry: Entry) -> Generator[Diagnostic, None, Value]:
    key, written = entry.key.text, entry.value
    setting = CONFIG_SETTINGS[key]
    if isinstance(written, Word):
        return (yield from read_setting(key, setting, written))
    if setting.form is not Form.WORDS or written.is_mapping:
        yield _wrong_shape(f"`{key}` must be {describe_form(setting)}", written)
        return None
    words: list[Value] = []
    for item in written.items:
        if isinstance(item, Collection):
            yield _wrong_shape(f"Each item of `{key}` must be a word", item)
        elif word := item.text.strip():
            words.append(word)
        else:
            yield empty_item(key, item.span)
    return words


def _wrong_shape(demand: str, found: Collection) -> Diagnostic:
    shape = "keys and values" if found.is_mapping else "a list"
    return Diagnostic(SuiteCode.BAD_SETTING, f"{demand}, not {shape}.", found.span)
