"""Completion, nearly always in text that does not parse."""

import pytest
from lsprotocol import types

from tests.support import HEADER, write_files

pytestmark = pytest.mark.asyncio(loop_scope="session")

PRELUDE = """
type Tier = Enum(gold, silver)
type Item = { kg: Int, tier: Tier }
entity loan { principal: Int, tier: Tier }
action SignUp(email: String) -> (id: Int)
fixture user = SignUp()
formula Fee(amount: Int, tier: Tier) -> (net: Int, tax: Int) = {net: amount, tax: 0}
flow Door() {
  start Shut
  terminal Gone
  Shut -> Gone on push(force: Int)
}

"""
FLOW = "flow F(order: Item) -> (status: Enum(ok, bad)) {\n start New\n terminal Done, Lost\n var tries: Int = 0\n"


async def offered(editor):
    return (await editor.client.text_document_completion_async(types.CompletionParams(**editor.cursor))).items


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("‸", "action unit Entity", "Input Int"),
        ("unit ‸", "Fee Door", "Tier workers"),
        ("stress Fee workers=2 ‸", "duration_ms invariants", "workers paths"),
        ("unit Door ‸", "paths refusals", "workers"),
        ("unit Door paths=‸", "edges all pairs", "true"),
        ("Entity: A\nInput cpf = 1\n‸", "Input Run Expect", "cpf"),
        ("Entity: A\nInput cpf = 1\nRun check(‸", "cpf", "Fee"),
        ("Entity: A\nInput e = 1\nRun SignUp(e) as made\nExpect made.‸", "id", "e"),
        ("Entity: A\nInput e = 1\nRun f(e)\nExpect ‸", "isTruth equals result", "Run"),
        ("action A(a: ‸", "String Tier", "Fee min"),
        ("action A(\n a: List(‸", "Item Int", "min"),
        ("action A(a: String(min=1, ‸", "max pattern secret", "min scale Int"),
        ("action A(a: String(format=‸", "email cpf", "Int"),
        ("action A(a: OneOf(Int, ‸", "String Tier Except", "min"),
        ("action A(a: List(Int) in query ‸", "style", "Int"),
        ("action A(a: List(Int) in query style=‸", "comma pipe", "Int"),
        ("action A(a: Int from user.‸", "id", "email"),
        ("action A() {\n  needs ‸", "user", "SignUp"),
        ("type T = { a: Int\n b: ‸", "Tier", "min"),
        ("action A(n: Int) {\n ‸\n}", "require ensure http", "unit"),
        ("action A(n: Int) -> (id: Int) {\n ensure a: result.‸", "id", "n"),
        ("validation V(i: Item) = ‸", "i Fee len", "SignUp Tier"),
        ("validation V(i: Item) = i.‸", "kg tier", "i"),
        ('validation V(i: Item) = "😀" != "" and i.tier == ‸', '"gold" "silver"', '"ok"'),
        ('validation V(i: Item) = i.tier in ["gold", "‸', '"silver"', "i"),
        ("validation V(xs: List(Item)) = sum(x.‸ for x in xs)", "kg", "xs"),
        ('validation V(n: Int) = Fee(n, "gold").‸', "net tax", "n"),
        ("table T(t: Tier) -> Int hit=‸", "first collect", "Int"),
        ("table T(n: Int, t: Tier) -> Int {\n | n | t | result |\n | [1..2) | ‸", "gold silver -", "n"),
        ("table T(n: Int, t: Tier) -> Int {\n | ‸", "n t result", "gold"),
        ("tree T(n: Int) -> Tier {\n when n > 1 then ‸", '"gold"', "Tier"),
        (FLOW + " New -> ‸", "Done Lost New", "order"),
        (FLOW + " New -> Done on pay(sum: Int) when ‸", "sum order tries", "Done"),
        (FLOW + " New -> Done: go {\n ‸", "set save call", "start"),
        (FLOW + " New -> Done: go {\n set ‸", "status tries", "order"),
        (FLOW + " New -> Done: go {\n set status = ‸", '"ok"', '"gold"'),
        (FLOW + " New -> Done: go {\n save ‸", "loan", "Fee"),
        (FLOW + " New -> Done: go {\n save loan(principal = 1, ‸", "tier", "principal order"),
        ("case c on ‸", "Fee", "loan"),
        ("case c on Fee {\n given amount = 1, ‸", "tier", "len"),
        ("case c on Fee {\n given tier = ‸", '"gold"', "amount"),
        ("case c on Door {\n steps ‸", "push", "Shut"),
        ("policy P on Fee {\n expect result.‸", "net", "amount"),
        ("type T = Int # ‸", "", "Int action"),
    ],
)
async def test_completion_knows_its_context(editor, text, present, absent):
    await editor.open(PRELUDE + text)

    labels = {item.label for item in await offered(editor)}

    assert (set(present.split()) - labels, set(absent.split()) & labels) == (set(), set())


async def test_an_offer_replaces_what_was_typed(editor):
    await editor.open(PRELUDE + 'validation V(t: Tier) = "😀" != "" and t == "si‸l"\n')

    [item] = [each for each in await offered(editor) if each.label == '"silver"']

    assert editor.edited(editor.uri("a.pcore"), [item.text_edit]).endswith('and t == "silver"\n')


async def test_a_config_offers_the_keys_that_it_lacks(editor):
    write_files(editor.folder, {"a.pcore": HEADER + "unit Pay\n"})
    await editor.open("suite: Shop\nseed: 1\nstr‸", "a.yaml")

    labels = [item.label for item in await offered(editor)]

    assert ("stress_workers" in labels, "agent" in labels, "seed" in labels) == (True, True, False)


async def test_another_yaml_file_of_the_same_stem_is_left_alone(editor):
    write_files(editor.folder, {"a.pcore": HEADER + "unit Pay\n"})
    await editor.open("openapi: 3.1.0\npaths: {}\ns‸", "a.yaml")

    assert (list(await offered(editor)), editor.found("a.yaml")) == ([], [])
