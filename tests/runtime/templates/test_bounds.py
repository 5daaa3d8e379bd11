"""A template is refused before it takes much memory, and any other renders as plain Jinja renders it."""

import tracemalloc
from datetime import date
from decimal import Decimal

import jinja2
import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from purecore.runtime.templates.bounds import BoundedEnvironment

ROWS = [{"name": "Ana <b>", "n": 2, "tags": ["a", "b"]}, {"name": "bo & é", "n": 1, "tags": []}]
VALUES = {"n": 400_000_000, "day": date(2024, 1, 31), "price": Decimal("1200.50"), "rows": ROWS, "who": "A & <B>\nc"}
FILES = {
    "flood": "{% for i in range(400) %}{{ 'x' * 10 ** 6 }}{% endfor %}",
    "base": "<{% block body %}{{ who }}{% endblock %}>",
    "parts": "{% macro row(x) %}<i>{{ x }}</i>{% endmacro %}top",
}
BIG = "{% set big = 'x' * 10 ** 6 %}"
FLOOD = FILES["flood"]


def bounded(text, *, escapes=True):
    environment = BoundedEnvironment(120, loader=jinja2.DictLoader(FILES), autoescape=escapes)
    return environment.concat(environment.from_string(text).generate(VALUES))


@pytest.mark.parametrize(
    "text",
    [
        *(
            BIG + "{{ (" + expression + ") is none }}"
            for expression in (
                *(f"'x'.{name}(n)" for name in ("center", "ljust", "rjust", "zfill", "encode().zfill")),
                "'x'|center(400000000)",
                "'x'|center(width=n)",
                "('x'|safe).center(n)",
                "('x'|attr('zfill'))(n)",
                "['x']|map('center', n)|list",
                "range(400)|map('center', 10 ** 6)|list",
                "'\t'.expandtabs(tabsize=n)",
                "'a'|indent(n)",
                "('a\n' * 400)|indent(big)",
                "'%400000000s'|format('x')",
                "'%.400000000f' % 1.5",
                "'%s%*s' % ('', -n, 'x')",
                "'%((a))400000000s' % {'(a)': 1}",
                "('%(a)s' * 400) % {'a': big}",
                "'%400000000d'.encode() % 1",
                "'%400000000d' is odd",
                "['%400000000d']|select('divisibleby', 3)|list",
                "'{:400000000}'.format(1)",
                "'{:.{}f}'.format(price, n)",
                "'{a:>{n}}'.format_map({'a': 1, 'n': n})",
                "('{0}' * 400).format(big)",
                "('{:{}}'|safe).format(1, n)",
                "day.strftime('%1000Y' * 400000)",
                "'x' * n",
                "n * [1]",
                "'x'.encode() * n",
                "[big] * 400",
                "2 ** n",
                "range(400)|join(big)",
                "big.join(range(400)|map('string'))",
                "big.join('x' * 400)",
                "big|replace('x', 'y' * 400)",
                "big.replace('', 'y' * 400)",
                "big.translate({120: 'y' * 400})",
                "[1]|batch(n, 0)|list",
                "[1]|slice(n)|list",
                "[1]|slice(400, big)|list",
                "('a ' * 400)|wordwrap(1, wrapstring=big)",
                "[1]|tojson(indent=n)",
                "range(400)|list|tojson(big)",
                "{big: range(400)|list}|pprint",
                "('www.a.org ' * 400)|urlize(target=big)",
                "1|round(-n)",
                "1.5|round(n, 'ceil')",
                "lipsum(n)",
                "lipsum(1, min=n, max=n + 1)",
                "(1).to_bytes(n, 'big')",
                "('ā' * 10 ** 7)|list",
                "('ā ' * 5 * 10 ** 6).split(' ')",
                "('ā\n' * 5 * 10 ** 6).splitlines()",
                "cycler(*('ā' * 10 ** 7))",
                "('ﷺ' * 10 ** 7).encode('ascii', 'namereplace')",
                "[{'a': big}]|sort(attribute='a,' * 400 ~ 'a')",
                " ~ ".join(["big"] * 400),
                "[" + "big[1:], " * 400 + "]",
            )
        ),
        "{{ 'x'|center(10000000) }}" * 40,
        "{{ '😀' ~ '&' * 16000000 }}",
        "{% set s = namespace(x=[1]) %}{% for i in range(40) %}{% set s.x = [s.x, s.x] %}{% endfor %}{{ s.x }}",
        "{% set s = namespace(x=1) %}{% for i in range(40) %}{% set s.x = dict(a=s.x, b=s.x) %}{% endfor %}{{ s }}",
        BIG + "{% set s = namespace() %}{% set all = [s] * 400 %}{% set s.x = big %}{{ all }}",
        "{% macro m(k) %}{{ m(k - 1, varargs, varargs) if k else varargs }}{% endmacro %}{{ m(40) }}",
        "{% macro m(k) %}{% set x = 'x' * 10 ** 7 %}{{ k and m(k - 1) }}{% endmacro %}{{ m(40) }}",
        "{% macro m() %}" + FLOOD + "{% endmacro %}{{ m()|length }}",
        BIG + "{% set x %}" + "{{ big }}" * 400 + "{% endset %}",
        "{% filter length %}" + FLOOD + "{% endfilter %}",
        "{{ self.b()|length }}{% block b %}" + FLOOD + "{% endblock %}",
        "{% import 'flood' as flood %}",
        "{% include 'flood' without context %}",
    ],
    ids=lambda text: text.removeprefix(BIG)[:70],
)
def test_what_would_be_too_large_is_refused_before_it_is_made(text):
    tracemalloc.start()
    try:
        with pytest.raises(OverflowError, match="too large"):
            bounded(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 200 * 2**20


@pytest.mark.parametrize("escapes", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "{{ who|center(20) }}{{ who.zfill(12) }}{{ who.ljust(12, '.') }}{{ who|indent(2, true) }}{{ who|title }}",
        "{{ '%05d %-8s %.2f %%'|format(3, who, price) }}{{ '%(a)s' % {'a': n} }}{{ '%*d' % (4, n) }}{{ n % 7 }}",
        "{{ '{:,.2f} {x!r:>20} {}'.format(price, n, x=who) }}{{ ('<b>{}'|safe).format(who) }}{{ '{:%Y}'.format(day) }}",
        "{{ day.strftime('20240101 %d/%m') }}{{ day.replace(day=1).isoformat() }}{{ price.quantize(price) }}",
        "{{ rows|join(', ', attribute='name') }}{{ rows|map(attribute='n')|join('<') }}{{ '-'.join(who.split()) }}",
        "{{ rows|sort(attribute='n,name')|first }}{{ rows|groupby('n') }}{{ rows|sum(attribute='n') }}",
        "{{ rows|selectattr('n', 'odd')|list }}{{ range(7)|batch(3, 0)|list }}{{ range(7)|slice(3)|list }}",
        "{{ rows|tojson(indent=2) }}{{ rows|pprint }}{{ rows[0]|xmlattr }}{{ who|urlencode }}{{ rows[0]|dictsort }}",
        "{{ who|replace('&', '<br>'|safe) }}{{ who|wordwrap(3) }}{{ who|truncate(5) }}{{ 'see www.a.org'|urlize }}",
        "{{ who ~ ('<i>'|safe) ~ 1 }}{{ ('<i>'|safe) + who }}{{ who|e|forceescape }}{{ (who|safe).striptags() }}",
        "{{ who.translate(who.maketrans('A', 'x')) }}{{ who.encode().hex() }}{{ 2.567|round(2, 'floor') }}",
        "{% for a, b in rows[0].items() if b %}{{ loop.cycle(a, b) }}{{ loop.changed(a) }}{{ who[1:] }}{% endfor %}",
        "{% for x in [[1, [2]], 3] recursive %}{{ loop(x) if x is iterable else x }}\r\n{% endfor %}",
        "{% set c, j = cycler(1, 2), joiner() %}{% for x in 'ab' %}{% set y = x %}{{ j() }}{{ c.next() }}{% endfor %}",
        "{% macro m(a) %}<p>{{ caller(a) }}{{ kwargs }}{% endmacro %}{% call(x) m(*[who], k=1) %}{{ x }}{% endcall %}",
        "{% extends 'base' %}{% block body %}<{{ super() }}>{% filter upper %}{{ who }}{% endfilter %}{% endblock %}",
        "{% import 'parts' as p %}{{ p.row(who) }}{{ p }}{% set x %}{% include 'base' %}{% endset %}{{ x }}",
        "{% autoescape n < 0 %}<{{ who ~ '<' }}{% endautoescape %}{{ absent|default('<') }}{{ none }}",
        "{% set s = namespace(x='') %}{% for i in range(9000) %}{% set s.x = s.x ~ 'a line of text' %}{% endfor %}"
        "{{ s.x }}",
        "{% set s = namespace(x=[]) %}{% for i in range(9000) %}{% set s.x = s.x + [i] %}{% endfor %}{{ s.x|sum }}",
        "{{ ('x' * 15 * 10 ** 6)|upper|trim }}",
    ],
    ids=lambda text: text[:50],
)
def test_an_ordinary_template_renders_as_in_plain_jinja(text, escapes):
    plain = ImmutableSandboxedEnvironment(loader=jinja2.DictLoader(FILES), autoescape=escapes)

    assert bounded(text, escapes=escapes) == plain.from_string(text).render(VALUES)


def test_every_filter_of_jinja_can_be_used():
    assert jinja2.Environment().filters.keys() <= BoundedEnvironment(1).filters.keys()


def test_a_method_that_has_no_estimate_cannot_be_called():
    with pytest.raises(jinja2.exceptions.SecurityError, match="`from_bytes`"):
        bounded("{{ (1).from_bytes('x'.encode(), 'big') }}")
