import pytest

import purecore
from tests.support import codes_of, compile_text, write_files

SUITE = "suite Shop\nagent Clerk\nintent Sell\nunit A\nload A\nstress A\nchaos A\nsecurity A\n"
IDENTITY = "suite: Shop\nagent: Clerk\nintent: Sell\n"


def settings(lines):
    return {
        f"{test['kind']}_{key}": value
        for test in compile_text(SUITE, config_text=IDENTITY + lines)["tests"]
        for key, value in test.items()
    }


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("stress_workers", "010", 10),
        ("stress_workers", "'+1_000'", 1000),
        ("stress_workers", "100000", 100_000),
        ("stress_max_failures", "0", 0),
        ("load_rate", "0.5", 0.5),
        ("load_rate", "50.0", 50),
        ("chaos_recovery", "no", "no"),
        ("chaos_recovery", "1:30", "1:30"),
        ("chaos_recovery", "", ""),
        ("chaos_recovery", '"\\ud83d\\ude00"', "😀"),
        ("chaos_faults", "", []),
        ("chaos_faults", "[]", []),
        ("chaos_faults", "[off, 010, null, 'a, b']", ["off", "010", "null", "a, b"]),
        ("chaos_faults", "\n\t- a\n\t- b", ["a", "b"]),
    ],
)
def test_a_scalar_is_text_until_its_key_types_it(key, written, value):
    assert settings(f"{key}: {written}\n")[key] == value


def test_pasted_no_break_spaces_count_as_spaces_except_within_a_value():
    read = settings("stress_workers:\xa016\xa0\nchaos_faults:\n\xa0-\xa0a\nchaos_recovery:\xa0'wait:\xa05\xa0s'\xa0\n")

    assert (read["stress_workers"], read["chaos_faults"], read["chaos_recovery"]) == (16, ["a"], "wait:\xa05\xa0s")


def test_an_alias_repeats_a_value():
    read = settings("chaos_faults: &risks [network, disk]\nsecurity_denials: *risks\n")

    assert read["security_denials"] == ["network", "disk"]


@pytest.mark.parametrize(
    ("lines", "code", "marked"),
    [
        ("stress_workers: 100001", "E2010", "100001"),
        ("stress_workers: " + "9" * 5000, "E2010", "9" * 5000),
        ("seed: 9007199254740992", "E2010", "9007199254740992"),
        ("load_rate: 0", "E2010", "0"),
        ("load_rate: 0.12345678901234567890", "E2010", "0.12345678901234567890"),
        *[("load_rate: " + text, "E2009", text) for text in ("1,5", "1e3", ".inf", "NaN", "0x10", "١٢", "1__0", "5ms")],
        ("stress_workers: 1.5", "E2009", "1.5"),
        ("stress_workers: [4]", "E2009", "[4]"),
        ("stress_workers:", "E2009", ""),
        ("chaos_faults: [a, [b]]", "E2009", "[b]"),
        ("chaos_faults: {a: b}", "E2009", "{a: b}"),
        ("workers: 4", "E2103", "workers"),
        ("suite: Shop", "E2104", "suite: Shop"),
        ("chaos_faults: [😀😀, b]\nsecurity_denials: [😀, ab, a]\nsecurity_capabilities: a", "E2011", "a"),
        ("chaos_faults: [a, b", "E2101", "["),
        ('chaos_recovery: "open', "E2101", '"'),
        ("seed:4\nstress_workers: 2", "E2101", "s"),
        ("chaos_recovery: !!python/name:os.system", "E2101", "!!python/name:os.system"),
        ("chaos_recovery: *nowhere", "E2101", "*nowhere"),
        ("chaos_faults: &loop [*loop]", "E2101", "*loop"),
        ('chaos_recovery: "\\ud800"', "E2101", '"\\ud800"'),
        ("chaos_recovery: a\x1bb", "E2101", "\x1b"),
        ("---\nseed: 1", "E2101", "seed: 1"),
        ("chaos_faults: " + "[" * 100_000, "E2102", "["),
    ],
    ids=lambda part: part[:30],
)
def test_one_mistake_gives_one_error_at_its_place(lines, code, marked):
    text = f"{IDENTITY}{lines}\n"

    (found,) = purecore.compile_source(SUITE, config_text=text).diagnostics

    assert (found.code, found.path) == (code, "<config>")
    assert text.split("\n")[found.line - 1][found.column - 1 : found.end_column - 1] == marked


def test_aliases_cannot_multiply_without_bound():
    levels = [f"k{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]" for level in range(1, 30)]

    assert codes_of(SUITE, config_text="\n".join(["k0: &a0 lol", *levels])) == ["E2102"]


def test_an_enormous_config_is_refused():
    assert codes_of(SUITE, config_text=IDENTITY + "# padding\n" * 30_000) == ["E2102"]


def test_a_misspelt_identity_key_is_not_also_missing():
    assert codes_of(SUITE, config_text=IDENTITY.replace("agent", "agnet")) == ["E2103"]


def test_a_line_can_clash_with_the_config_or_lift_its_list():
    config = IDENTITY + "security_capabilities: disk\nsecurity_denials: network\n"

    assert codes_of(SUITE + "security B capabilities=network\n", config_text=config) == ["E2011"]
    assert codes_of(SUITE + "security B capabilities=network denials=disk\n", config_text=config) == []


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("", []),
        ("openapi: 3.1.0\ncomponents:\n  Thing:\n    seed: {type: integer}\n", []),
        ("{{ not yaml\n", []),
        ('{"suite": "Other", "agent": "Clerk", "intent": "Sell"}', ["E2106"]),
        ("  suite: Other\n  agent: Clerk\n  intent: Sell\n", ["E2106"]),
        ("# ours\n  suite: Shop\n agent: Clerk\n", ["E2101"]),
        ("suite=Shop\n", ["E2101"]),
        ("\ufeffstress_workers: 2\n", ["E2105"]),
    ],
)
@pytest.mark.parametrize("name", ["shop.yaml", "shop.yml"])
def test_a_file_beside_the_suite_is_a_config_only_if_it_has_a_configs_key(tmp_path, name, text, codes):
    write_files(tmp_path, {"shop.pcore": SUITE, name: text})

    assert [found.code for found in purecore.compile_file(tmp_path / "shop.pcore").diagnostics] == codes
