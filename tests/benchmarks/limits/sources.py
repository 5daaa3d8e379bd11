"""The limits on reading a source and its config: ground-rules.md, suites.md, strings.md and expressions.md."""

import os
import sys
import time

from tests.benchmarks.limits.trials import MIB, Trial, aliases, each, has_case, purecore, run, suite

COMPILE = "compile s.pcore"
_PLAIN = '"name":"A"'
_CONFIG = "suite: S\nagent: A\nintent: I\n"
_RANGES = {
    ("unit", "max_events"): (1, 10**9),
    ("load", "repetitions"): (1, 10**9),
    ("load", "max_events"): (1, 10**9),
    ("stress", "workers"): (1, 100_000),
    ("stress", "duration_ms"): (1, 604_800_000),
    ("stress", "max_failures"): (0, 10**9),
}


def formula(expression):
    return suite(f"formula F(x: Int(min=1, max=9)) -> Any = {expression}\nunit F\n")


def action(type):
    return suite(f"action A(x: {type})\nunit A\n")


def pattern(text):
    return action(f"String(max=8, pattern='{text}')")


def uses(count):
    files = {f"l{n}.pcore": f'use "l{n + 1}.pcore"\n' for n in range(count - 1)}
    return files | {f"l{count - 1}.pcore": "type T = Int\n"} | suite('use "l0.pcore"\nunit A\n')


def calls(count, body="F{m}(x) + 1"):
    chain = each(f"formula F{{n}}(x: Int(min=0, max=9)) -> Int = {body}\n", count - 1, "")
    return suite(f"{chain}formula F{count - 1}(x: Int) -> Int = x\nunit F0\n")


def config(text):
    return suite("unit A\n") | {"s.yaml": text}


def broken(lines):
    """Its first and last rules are wrong, and so is the declaration after it."""
    rules = each("r{n}: true\n", lines, "")
    return suite(f"unit V\nvalidationset V() {{\nfirst: 1 1\n{rules}last: 1 1\n}}\ntype T = 1 1\n")


def syntax_errors(count):
    return lambda outcome: outcome.err.count("error[E1") == count


def wraps_at(width):
    return lambda outcome: max(len(line[1:]) for line in outcome.out.splitlines() if line.startswith("+")) <= width


def settings(value_of):
    lines = (f"{kind} A{n} {name}={value_of(*edges)}\n" for n, ((kind, name), edges) in enumerate(_RANGES.items()))
    return suite("".join(lines), "unit,load,stress")


def keeps_settings(edge):
    def check(outcome):
        tests = zip(outcome.json["tests"], _RANGES.items(), strict=True)
        return all(test[name] == edges[edge] for test, ((_, name), edges) in tests)

    return check


def refuses_settings(edge):
    def check(outcome):
        errors = zip(
            (line for line in outcome.err.splitlines() if line.startswith("error[")), _RANGES.items(), strict=True
        )
        return all(name in line and f"{edges[edge]:,}" in line for line, ((_, name), edges) in errors)

    return check


def seed_from_python(folder):
    script = "import purecore\ntry: purecore.compile_source('', seed=2**53)\nexcept ValueError as error: print(error)"
    return run([sys.executable, "-c", script], folder)


def age_the_cache(folder):
    """The outcome's `err` ends with the ages in days of the entries that a compile left."""
    variables = {"XDG_CACHE_HOME": str(folder / "cache"), "HOME": str(folder)}
    purecore(f"{COMPILE} -o out", folder, variables)
    (builds,) = folder.rglob("builds")
    for days in (29, 31, 9999):
        (entry := builds / f"aged{days}").touch()
        os.utime(entry, (time.time() - days * 86_400,) * 2)
    outcome = purecore(f"{COMPILE} -o out --seed 1", folder, variables)
    return outcome._replace(err=f"{outcome.err}\nleft {[entry.name for entry in builds.glob('aged*')]}")


_GENERATED = has_case("valid.default")
_LONG_CHAINS = "unit F\nformula F(x: Int(min=1, max=9)) -> Any = x" + " + 1" * 2000 + " > 0" + " and true" * 2000 + "\n"
_ZEROS = "load A rate=0 p95_ms=0 tolerance=0\n"
TRIALS = [
    Trial("a source of 64 MiB", COMPILE, 0, _PLAIN, lambda: suite("unit A\n" + f"#{'x' * 1022}\n" * (64 * 1024 - 1))),
    Trial("a source of 300 MiB", COMPILE, 1, "64 MiB", lambda: suite(" " * 300 * MIB)),
    Trial("64 brackets", COMPILE, 0, _GENERATED, lambda: formula("(" * 64 + "x" + ")" * 64)),
    Trial("a million brackets", COMPILE, 1, "more than 64", lambda: formula("(" * 10**6)),
    Trial("a type 60 deep", COMPILE, 0, _GENERATED, lambda: action("List(" * 60 + "Int" + ")" * 60)),
    Trial("99 operations", COMPILE, 0, _GENERATED, lambda: formula("x" + " - 1" * 99)),
    Trial("100,000 operations", COMPILE, 1, "more than 100 ", lambda: formula("x" + " - 1" * 10**5)),
    Trial("flat chains of 2,000 operations", COMPILE, 0, _GENERATED, lambda: suite(_LONG_CHAINS)),
    Trial("1,000 digits", COMPILE, 0, '"9{1000}"', lambda: action(f"Int(max={'9' * 1000})")),
    Trial("a million digits", COMPILE, 1, "1,000 digits", lambda: action(f"Int(max={'9' * 10**6})")),
    Trial("an exponent of 1,000", COMPILE, 0, '"10{1000}"', lambda: action("Decimal(min=1e-1000, max=1e1000)")),
    Trial("an exponent of 10^9", COMPILE, 1, "beyond 1,000", lambda: action("Decimal(max=1e1000000000)")),
    Trial("a million syntax errors", COMPILE, 1, "500 syntax errors", lambda: suite("type T = )\n" * 10**6)),
    Trial("a broken declaration of 19,000 lines", COMPILE, 1, syntax_errors(3), lambda: broken(19_000)),
    Trial("a broken declaration of a million lines", COMPILE, 1, syntax_errors(2), lambda: broken(10**6)),
    Trial(
        "5,000 parameters to format",
        "fmt s.pcore --diff",
        1,
        wraps_at(100),
        lambda: action(f"Int, {each('p{n}: Int', 5000)}"),
    ),
    Trial("a chain of 64 uses", COMPILE, 0, _PLAIN, lambda: uses(64)),
    Trial("a chain of 2,000 uses", COMPILE, 1, "64 files", lambda: uses(2000)),
    Trial("a chain of 32 calls", COMPILE, 0, _GENERATED, lambda: calls(32)),
    Trial("a chain of 5,000 calls", COMPILE, 1, "more than 32", lambda: calls(5000)),
    Trial("a pattern of 20,000 characters", COMPILE, 0, _GENERATED, lambda: pattern(f"[{'ab' * 9999}]")),
    Trial("a pattern of a million characters", COMPILE, 1, "20,000 characters", lambda: pattern("a" * 10**6)),
    Trial("a pattern 50 deep", COMPILE, 0, _GENERATED, lambda: pattern("(" * 50 + "a" + ")" * 50)),
    Trial("a pattern 9,000 deep", COMPILE, 1, "50 deep", lambda: pattern("(" * 9000 + "a" + ")" * 9000)),
    Trial("a pattern of 9,000 parts", COMPILE, 0, _GENERATED, lambda: pattern("^(ab){0,3000}$")),
    Trial("a class 50,000 times", COMPILE, 0, _GENERATED, lambda: pattern("^[a-z]{1,50000}$")),
    Trial("a pattern of 10^12 parts", COMPILE, 1, "10,000 parts", lambda: pattern("(((ab){9999}){9999}){9999}")),
    Trial("a pattern of 2,000,000 ranges", COMPILE, 1, "100,000 ranges", lambda: pattern(r"\p{L}" * 3000)),
    Trial("a config of 250,000 characters", COMPILE, 0, _PLAIN, lambda: config(_CONFIG.ljust(250_000, "#"))),
    Trial("a config of 9 MiB", COMPILE, 1, "250,000 characters", lambda: config("suite: S\n" * MIB)),
    Trial("a config 100,000 deep", COMPILE, 1, "64 ", lambda: config("suite: " + "[" * 10**5)),
    Trial("a config's aliases", COMPILE, 1, "aliases.*250,000", lambda: config("suite: S\n" + aliases(60))),
    Trial("settings at their least", COMPILE, 0, keeps_settings(0), lambda: settings(min)),
    Trial("settings at their most", COMPILE, 0, keeps_settings(1), lambda: settings(max)),
    Trial("settings below their least", COMPILE, 1, refuses_settings(0), lambda: settings(lambda low, _: low - 1)),
    Trial("settings above their most", COMPILE, 1, refuses_settings(1), lambda: settings(lambda _, high: high + 1)),
    Trial("settings of zero", COMPILE, 1, "(?s)(must be[^\n]*above 0.*){3}", lambda: suite(_ZEROS, "load")),
    Trial(
        "a setting of a million digits",
        COMPILE,
        1,
        "1,000,000,000",
        lambda: suite(f"unit A max_events={'9' * 10**6}\n"),
    ),
    Trial("combine=4", COMPILE, 1, "`combine`.* 2 .* 3", lambda: suite("action A(n: Int)\nunit A combine=4\n")),
    Trial("a cache unused for 31 days", age_the_cache, 0, r"left \['aged29'\]", lambda: action("Int")),
    Trial("the largest seed", f"{COMPILE} --seed {2**53 - 1}", 0, f'"seed":{2**53 - 1}', lambda: action("Int")),
    Trial("a seed of 2^53", f"{COMPILE} --seed {2**53}", 2, f"{2**53 - 1}", lambda: action("Int")),
    Trial("a seed of 2^53 in a config", COMPILE, 1, f"{2**53 - 1:,}", lambda: config(f"{_CONFIG}seed: {2**53}\n")),
    Trial("a seed of 2^53 from Python", seed_from_python, 0, "9,?007,?199,?254,?740,?991"),
]
