"""What could be typed at the cursor.

The text there is rarely whole, so the context comes from the tokens before the cursor, and the names from the rest of
the file.
"""

from __future__ import annotations

import re
from pathlib import Path

from lsprotocol import types

from purecore.grammar.lexing.keywords import DECLARATIONS
from purecore.grammar.lexing.tokens import Kind, loose_tokens
from purecore.lsp.completion.declarations import offers_in_declaration
from purecore.lsp.completion.lines import offers_in_config, offers_on_line
from purecore.lsp.completion.surroundings import Surroundings
from purecore.lsp.places import Places
from purecore.lsp.session import is_config_path
from purecore.model.source.spans import Source
from purecore.workspace import Checked


def complete(checked: Checked, source: Source, offset: int, places: Places) -> list[types.CompletionItem]:
    line, column = source.position(offset)
    text = source.line_text(line)
    before, after = text[: column - 1], text[column - 1 :]
    last = [token for token in loose_tokens(before) if token.kind is not Kind.END][-1:]
    if checked.document is None or (last and last[0].kind is Kind.COMMENT):
        return []
    # An offer replaces the word being typed, or the whole of a string.
    quoted = bool(last) and last[0].kind is Kind.UNCLOSED
    typed = last[0].text if quoted else re.split(r"\W", before)[-1]
    start = offset - len(typed)
    end = offset + (after.find(typed[0]) + 1 if quoted else 0)
    lead = before[: len(before) - len(typed)]

    if is_config_path(Path(source.path)):
        offers = offers_in_config(checked, source, lead)
    else:
        items = checked.document.items
        item = next((each for each in reversed(items) if each.span.start < start), None)
        around = Surroundings(checked, item, start) if item else None
        if around and around.keyword in DECLARATIONS and around.is_inside:
            offers = offers_in_declaration(around)
        else:
            offers = offers_on_line(checked, item, lead, start)

    replaced = places.range(source.span(start, end))
    unique = {offer.label: offer for offer in offers if not quoted or offer.label[0] == typed[0]}
    return [
        types.CompletionItem(
            offer.label,
            kind=offer.kind,
            detail=offer.detail or None,
            # They come with the likeliest first.
            sort_text=f"{index:05}",
            text_edit=types.TextEdit(replaced, offer.label + offer.suffix),
        )
        for index, offer in enumerate(unique.values())
    ]
