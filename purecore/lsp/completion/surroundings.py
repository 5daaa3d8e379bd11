"""Where the cursor is in a declaration that may be half typed, and which names it can see from there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from purecore.grammar.lexing.tokens import CLOSERS, CONTINUING, OPENERS, Kind, Token, loose_tokens
from purecore.grammar.nodes.declarations import Action
from purecore.grammar.nodes.document import Damaged, Item
from purecore.grammar.parsing.parser import parse
from purecore.lsp.completion.offers import fields_in
from purecore.model import types as t
from purecore.model.logic.artifacts import RESULT, Artifact
from purecore.model.logic.flows import Flow
from purecore.model.source.spans import Source
from purecore.semantics.expressions.signatures import ARTIFACT_KEYWORDS, Signature, fixture_type, read_signature
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort
from purecore.workspace import Checked


class Bracket(NamedTuple):
    """One that is open at the cursor. `owner` is the word before it, and `place` its index among the words."""

    symbol: str
    owner: str
    place: int


class Surroundings:
    """`words` are the texts of the item's tokens up to the cursor, and `statement` those since the last line ended."""

    def __init__(self, checked: Checked, item: Item, cursor: int) -> None:
        self.checked = checked
        text = item.span.source.text[item.span.start : max(item.span.end, cursor)]
        tokens = [each for each in loose_tokens(text) if each.kind not in (Kind.COMMENT, Kind.END)]
        self.all_words = [_word(token) for token in tokens]
        self.words = [_word(token) for token in tokens if token.end <= cursor - item.span.start]
        self.keyword = item.keyword if isinstance(item, Damaged) else self.all_words[0]
        self.brackets: list[Bracket] = []
        self.statement_start = 0
        for index, word in enumerate(self.words):
            self._pass(index, word)
        self.statement = [word for word in self.words[self.statement_start :] if word != "\n"]

    def _pass(self, index: int, word: str) -> None:
        previous = next((each for each in reversed(self.words[max(index - 50, 0) : index]) if each != "\n"), "")
        in_row = self.keyword == "table" and self.words[self.statement_start] == "|"
        if word == "\n":
            in_block = not self.brackets or self.brackets[-1].symbol == "{"
            if in_row or (in_block and previous not in CONTINUING):
                self.statement_start = index + 1
        elif in_row:
            # A range's brackets need not pair.
            return
        elif word in OPENERS:
            self.brackets.append(Bracket(word, previous, index))
            if word == "{" and previous not in CONTINUING and previous not in OPENERS:
                self.statement_start = index + 1
        elif word in CLOSERS and self.brackets:
            self.brackets.pop()

    @property
    def is_inside(self) -> bool:
        return bool(self.brackets) or self.statement_start == 0 or self.words[-1:] == ["}"]

    @property
    def previous(self) -> str:
        return self.statement[-1] if self.statement else ""

    @cached_property
    def signature_end(self) -> int:
        """The index of the first word after an artifact's parameters and result, or 0 in another declaration."""
        if self.keyword not in ARTIFACT_KEYWORDS.values():
            return 0
        depth, words = 0, self.all_words
        for index, word in enumerate(words):
            opens_body = word == "{" and words[index - 1] not in ("->", "|")
            if depth == 0 and (word == "=" or opens_body or words[index : index + 2] == ["hit", "="]):
                return index
            depth += (word in OPENERS) - (word in CLOSERS)
        return len(words)

    @cached_property
    def signature(self) -> Signature | None:
        return self._read(self.all_words[2 : self.signature_end]) if self.signature_end else None

    def _read(self, words: Sequence[str]) -> Signature | None:
        """A signature by itself is a whole action, however broken the body after it is."""
        actions = parse(Source("", "action _ " + "".join(_spaced(words)))).every(Action)
        declared = self.checked.declared
        return read_signature(actions[0], Work(declared.scope, actions[0])) if actions and declared else None

    @cached_property
    def subject(self) -> Artifact | None:
        """The artifact that a case, a policy or a test is on."""
        head = self.all_words[: self.all_words.index("{")] if "{" in self.all_words else self.all_words
        names = [word for before, word in pairwise(head) if before == "on"]
        program = self.checked.program
        return program.artifacts.get(names[-1].strip("`")) if names and program and not self.signature_end else None

    def after(self, *markers: str) -> Iterator[tuple[str, int]]:
        """Each word in the item that follows one of these, with its index."""
        words = self.all_words
        return ((words[at], at) for at in range(1, len(words)) if words[at - 1] in markers and _is_name(words[at]))

    @cached_property
    def variables(self) -> list[t.Field]:
        found: list[t.Field] = []
        for _, index in self.after("var"):
            if read := self._read(["(", *self._until(index, "="), ")"]):
                found += read.parameters
        return found

    def _until(self, start: int, closer: str) -> Iterator[str]:
        depth = 0
        for word in self.all_words[start:]:
            if depth == 0 and word in (closer, "\n"):
                return
            depth += (word in OPENERS) - (word in CLOSERS)
            yield word

    @cached_property
    def names(self) -> dict[str, t.Type]:
        """What an expression at the cursor can read."""
        owner = self.signature or self.subject
        found = {each.name: each.type for each in (*(owner.parameters if owner else ()), *self.variables)}
        if self.signature and self.keyword in ("flow", "formula") and self.signature.named_outputs:
            found |= {each.name: each.type for each in self.signature.outputs}
        if owner and (self.subject or self.statement[:1] in (["ensure"], ["cleanup"])):
            found[RESULT] = owner.result_type
        if isinstance(self.subject, Flow):
            found.setdefault("terminal", t.EnumType(self.subject.terminals))
        found |= {name.strip("`"): t.ANY for name, index in self.after("let") if index < self.statement_start}
        events = [index for _, index in self.after("on") if self.keyword == "flow" and index < len(self.words)]
        if events and self.all_words[events[-1] + 1 : events[-1] + 2] == ["("]:
            read = self._read(["(", *self._until(events[-1] + 2, ")"), ")"])
            found |= {each.name: each.type for each in (read.parameters if read else ())}
        for name, index in self.after("for"):
            if index > self.statement_start and self.all_words[index + 1 : index + 2] == ["in"]:
                found[name.strip("`")] = t.item_type(self._follow(_path_from(self.all_words[index + 2 :]), found))
        return found

    def type_before(self, words: Sequence[str]) -> t.Type:
        """The type of the path, such as `order.lines[0].sku` or `Rate(a, b).rate`, that these words end with."""
        path: list[str] = []
        rest = list(words)
        while rest:
            word = rest.pop()
            if word in (")", "]"):
                depth = 1
                while rest and depth:
                    inner = rest.pop()
                    depth += (inner in CLOSERS) - (inner in OPENERS)
                path += ["["] * (word == "]")
                continue
            path.append(word)
            if rest[-1:] != ["."]:
                break
            rest.pop()
        return self._follow(path[::-1], self.names)

    def _follow(self, path: Sequence[str], names: dict[str, t.Type]) -> t.Type:
        first, *steps = [each.strip("`") for each in path] or [""]
        type, declared = names.get(first, t.ANY), self.checked.declared
        if first not in names and declared:
            if fixture := declared.scope.nodes[Sort.FIXTURE].get(first):
                type = fixture_type(fixture, Work(declared.scope, fixture))
            elif artifact := declared.program.artifacts.get(first):
                type = artifact.result_type
        for step in steps:
            type = (
                t.item_type(type) if step == "[" else next((f.type for f in fields_in(type) if f.name == step), t.ANY)
            )
        return type


def _word(token: Token) -> str:
    return "\n" if token.kind is Kind.NEWLINE else token.text


def _is_name(word: str) -> bool:
    return word.isidentifier() or word.startswith("`")


def _spaced(words: Sequence[str]) -> Iterator[str]:
    """Only two words in a row need a space, and `date-time` must get none."""
    for before, word in zip(["", *words], words, strict=False):
        yield " " * (_is_name(word) and (_is_name(before) or before in CLOSERS)) + word


def _path_from(words: Sequence[str]) -> list[str]:
    length = 1
    while words[length : length + 1] == ["."]:
        length += 2
    return list(words[:length:2])
