"""Edits that change what a suite means, most of which leave its syntax sound."""

import re

from tests.grammar.texts import mutate, read

_WORD = re.compile(r"[A-Za-z_]\w*")
_TYPES = (
    *("Int", "Int(min=25)", "Int(max=5)", "Int(step=7)", "Int(secret=true)", "Int(min=3, max=1)", "Int(mim=1)"),
    *("Decimal(max=4.5)", "Decimal(scale=0)", "String(max=2)", 'String(pattern="[0-9]+")', "Date(max=2024-06-30)"),
    *("Bool", "Enum(low, gold)", "Int | Null", "{}", "{}(max=3)", "List({})", "{{ next: {} }}", "Int("),
)


def split_in_two(text):
    """A suite that uses a library, with its types and entities moved there."""
    items = [item.span.text + "\n" for item in read(text).items]
    moved = [item for item in items if item.startswith(("type ", "entity "))]
    kept = [item for item in items if item not in moved]
    return {"suite.pcore": "".join(['use "library.pcore"\n', *kept]), "library.pcore": "".join(moved)}


def edited(files, chance):
    """The files after one edit."""
    name = chance.choice(sorted(files))
    edit = chance.choice([_change_number, _change_type, _change_type, _rename, _rename_one, _break_item, mutate, None])
    return files | {name: edit(files[name], chance)} if edit else _rearrange(files, name, chance)


def _replace_one(pattern, replacement, text, chance):
    if not (matches := list(re.finditer(pattern, text))):
        return text
    found = chance.choice(matches)
    return text[: found.start()] + found.expand(replacement) + text[found.end() :]


def _change_number(text, chance):
    return _replace_one(r"(?<=[= ])[0-9]+", str(chance.choice([0, 1, 3, 10, 25, 5000])), text, chance)


def _change_type(text, chance):
    written = chance.choice(_TYPES)
    if "{}" in written:
        written = written.format(chance.choice(re.findall(r"(?m)^type (\w+)", text) or ["Int"]))
    return _replace_one(r"(?m)^(type \w+ = |.*\b[a-z]+\??: (?=[A-Z]))\w+(\([^()\n]*\))?", rf"\1{written}", text, chance)


def _declared_names(text):
    return re.findall(r"(?m)^[a-z]+ (\w+)", text) or ["absent"]


def _rename(text, chance):
    name = chance.choice(_declared_names(text))
    return re.sub(rf"\b{name}\b", name + "s", text, count=chance.choice([0, 1]))


def _rename_one(text, chance):
    names = chance.choice([_declared_names(text), _WORD.findall(text) or ["absent"]])
    return _replace_one(rf"\b{chance.choice(names)}\b", chance.choice(names) + chance.choice(["", "s"]), text, chance)


def _break_item(text, chance):
    return _replace_one(r"(?m)^[a-z]+ \w+", r"\g<0> ?", text, chance)


def _rearrange(files, name, chance):
    """Delete an item, or move or copy it to any place in any file."""
    if not (items := read(text := files[name]).items):
        return files
    span, how = chance.choice(items).span, chance.choice(["delete", "move", "copy"])
    if how != "copy":
        files = files | {name: text[: span.start] + text[span.end :]}
    if how != "delete":
        text = files[name := chance.choice(sorted(files))]
        at = chance.choice([0, *(item.span.start for item in read(text).items)])
        files = files | {name: f"{text[:at]}{span.text}\n{text[at:]}"}
    return files
