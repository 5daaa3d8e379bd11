import sys

import pytest

from purecore.runtime.templates import Unrenderable, preview_template
from purecore.runtime.templates.folders import Folder
from purecore.runtime.templates.visible import visible_text
from tests.support import HEADER, codes_of, write_files
from tests.support.records import run_suite, suite_in

FEE = "formula Fee(amount: Decimal(min=0)) -> Decimal = round(amount / 10, 2)\n"
PEOPLE = 'dataset people from "people.csv" key=id\n'
CSV = "id,Full Name,amount,range\n007,Ana <b>,100,far\n../x,Bo,20.50,near\n"
LETTERS = FEE + PEOPLE + 'template letter from "t.html.j2" on Fee over people {\n%s\n}\n'


def rendering(folder, template, *lines, name="t.html.j2", files=None, **options):
    body = "\n".join(lines or ["expect len(text) >= 0"])
    return run_suite(folder, f'template t from "{name}" {{\n{body}\n}}\n', {name: template, **(files or {})}, **options)


def doubling(step):
    return "{% set s = namespace(x='x') %}\n{% for n in range(25) %}" + step + "{% endfor %}"


def test_a_name_that_is_set_keeps_its_escaping(tmp_path):
    template = (
        "{% set a %}<b>{{ x }}{% endset %}{% set b|upper %}<i>{% endset %}{% set c = x ~ a %}{{ a }}{{ b }}{{ c }}"
    )
    ran = rendering(tmp_path, template, 'given x = "&"', 'expect html == "<b>&amp;<I>&amp;<b>&amp;"')
    assert ran.verdicts == {"rendering": "passed"}


def test_html_is_escaped_and_decimals_keep_their_digits(tmp_path):
    ran = rendering(
        tmp_path,
        "\ufeff<h1>{{ who }}</h1>\r\n<p>{{ price }} {{ price * 1.1 }} {{ order.items[0] }}",
        'given who = "<script>A & B", price = 1200.50, order = {items: [-0.10]}',
        'expect text == "<script>A & B\\n1200.50 1320.550 -0.10"',
        'expect starts_with(html, "<h1>&lt;script&gt;A &amp; B</h1>")',
    )
    assert ran.verdicts == {"rendering": "passed"}
    assert list(ran.files) == ["t.html.j2"]


def test_a_text_template_is_left_as_it_is(tmp_path):
    ran = rendering(tmp_path, "{{ x }}  y\n", 'given x = "<&>"', 'expect text == "<&>  y\\n"', name="t.txt.j2")
    assert ran.verdicts == {"rendering": "passed"}


def test_a_false_claim_shows_the_text(tmp_path):
    problem = rendering(tmp_path, "<p>Hello", 'expect contains(text, "Bye")').problem
    assert (problem.verdict, dict(problem.details)["actual"]) == ("failed", 'text = "Hello"')


def test_each_record_is_rendered_with_its_result_and_every_column(tmp_path):
    suite = LETTERS % 'when id == "007" expect text == "007 Ana <b> far 10.00"\nexpect result < 5'
    ran = run_suite(
        tmp_path, suite, {"people.csv": CSV, "t.html.j2": "{{ id }} {{ full_name }} {{ range }} {{ result }}"}
    )
    assert ran.verdicts == {"007": "failed", "../x": "passed"}
    assert ran.problem.message == "Row 2 of `people.csv`: `result < 5` does not hold."


def test_the_result_comes_from_the_target(tmp_path):
    suite = 'action Fee(n: Int) -> Int\ntemplate t from "t.j2" on Fee {\ngiven n = 4\nexpect text == "5"\n}\n'
    files = {"t.j2": "{{ result }}", "code.py": "def fee(n):\n    return n + 1\n"}
    assert run_suite(tmp_path, suite, files).problem.verdict == "unchecked"
    assert run_suite(tmp_path, suite, files, target=f"python:{tmp_path}/code.py").verdicts == {"rendering": "passed"}


@pytest.mark.parametrize(
    ("template", "code", "says"),
    [
        ("\n{{ custmer }}", "undefined_name", "`t.html.j2:2`: `custmer` is undefined. The nearest name is `customer`"),
        ("{% if nothing %}{% endif %}", "undefined_name", "`nothing`"),
        ("{{ [nothing] }}", "undefined_name", "`nothing`"),
        ("{% include 'part.html' %}", "undefined_name", "`part.html:3`"),
        ("\n{% if %}", "template_syntax", "`t.html.j2:2`"),
        ("{{ 1 / 0 }}", "template_fault", "divisor is zero"),
        ("{{ customer.__class__.__mro__ }}", "unsafe_template", "unsafe"),
        ("{% include '../outside.txt' %}", "outside_folder", "outside the suite's folder"),
        ("{% include 'link.txt' %}", "outside_folder", "outside the suite's folder"),
        ("{% include 'absent.html' %}", "missing_file", "`absent.html`"),
        ("{% include 't.html.j2' %}", "template_fault", "without end"),
        ("{{ 9 ** (9 ** 9) }}", "template_fault", "too large"),
        ("{{ 'x' * 10 ** 10 }}", "template_fault", "too large"),
        (doubling("{% set s.x = s.x + s.x %}"), "template_fault", "`t.html.j2:2`: a value has grown too large"),
        (doubling("{% set s.x = s.x|replace('x', 'xx') %}"), "template_fault", "too large"),
        (doubling("{% set s.x %}{{ s.x }}{{ s.x }}{% endset %}"), "template_fault", "too large"),
        ("{% with x = 'x' * 10 ** 7 %}{% with x = x ~ x %}{% endwith %}{% endwith %}", "template_fault", "too large"),
        ("{% macro m(x, n) %}{{ n and m(x ~ x, n - 1) }}{% endmacro %}{{ m('x', 25) }}", "template_fault", "too large"),
        ("{{ customer|center(2 ** 62) }}", "template_fault", "the result of `center` is too large"),
        ("{% for i in range(99) %}{{ 'x' * 10 ** 6 }}{% endfor %}", "template_fault", "16 MiB"),
        ("café".encode("cp1252"), "bad_encoding", "Line 1 of `t.html.j2`"),
    ],
)
def test_a_template_that_cannot_be_rendered_says_where_and_why(tmp_path, template, code, says):
    write_files(tmp_path, {"outside.txt": "private", "suite/part.html": "\n\n{{ nothing }}"})
    (tmp_path / "suite/link.txt").symlink_to(tmp_path / "outside.txt")
    problem = rendering(tmp_path / "suite", template, 'given customer = "Ana"', "expect len(text) >= 0").problem
    assert (problem.verdict, problem.code) == ("error", code)
    assert says in problem.message


@pytest.mark.parametrize(
    "loop",
    [
        "{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% for a in r %}{{ r|list|length }}{% endfor %}",
        "{% for a in r if r|list|length < 0 %}{% endfor %}",
    ],
)
def test_an_endless_template_is_stopped(tmp_path, loop):
    loops = "{% set r = range(100000) %}" + loop
    assert rendering(tmp_path, loops, timeout=0.05).problem.code == "timeout"


def test_a_text_snapshot_is_written_only_on_request_and_then_holds(tmp_path):
    def run(word, *more, **options):
        lines = (f'given x = "{word}"', 'snapshot "kept/t.txt"', 'snapshot "kept/t.html"', *more)
        return rendering(tmp_path, "<h1>Offer</h1><p>{{ x }}</p>", *lines, **options)

    stored = tmp_path / "kept/t.txt"
    assert run("one").problem.code == "no_snapshot"
    assert not stored.exists()
    assert "2 snapshots" in run("one", update_snapshots=True).hints[0]
    assert stored.read_text() == "Offer\none\n"
    assert (tmp_path / "kept/t.html").read_text() == "<h1>Offer</h1><p>one</p>"

    stored.write_bytes(b"\xef\xbb\xbfOffer\r\none")
    assert run("one").verdicts == {"rendering": "passed"}
    assert run("one", update_snapshots=True).hints == []
    assert dict(run("two").problem.details)["diff"].endswith(" Offer\n-one\n+two")
    assert run("two", "expect false", update_snapshots=True).problem.code == "claim"
    assert b"one" in stored.read_bytes()


def test_no_key_leads_a_file_out_of_its_folder(tmp_path):
    files = {"people.csv": CSV, "t.html.j2": "{{ amount }}"}
    run_suite(tmp_path, LETTERS % 'snapshot "kept/l.txt"', files, update_snapshots=True, rendered=tmp_path / "out")
    assert (tmp_path / "kept/l.007.txt").read_text() == "100\n"
    assert sorted(path.read_text() for path in (tmp_path / "kept").iterdir()) == ["100\n", "20.50\n"]
    assert sorted(path.read_text() for path in (tmp_path / "out/Shop").iterdir()) == ["100", "20.50"]


def test_a_snapshot_overwrites_no_source_and_nothing_outside(tmp_path):
    assert codes_of(HEADER + 'template t from "t.j2" {\nsnapshot "./t.j2"\n}\n') == ["E3061"]
    ran = rendering(tmp_path / "suite", "x", 'snapshot "../t.txt"', update_snapshots=True)
    assert ran.problem.code == "outside_folder"
    assert not (tmp_path / "t.txt").exists()


def test_secrets_are_seen_by_claims_but_never_stored_or_shown(tmp_path):
    suite = (
        "validation Ok(pin: String(secret=true)) = len(pin) > 0\n"
        'template t from "t.j2" on Ok {\ngiven pin = "s3cr&t-pin"\nexpect %s\nsnapshot "t.html"\n}\n'
    )
    files = {"t.j2": "<p>{{ pin }}"}
    ran = run_suite(tmp_path, suite % "text == pin", files, update_snapshots=True, rendered=tmp_path / "out")
    assert ran.verdicts == {"rendering": "passed"}
    assert (tmp_path / "t.html").read_text() == (tmp_path / "out/Shop/t.html").read_text() == "<p>***"
    assert "s3cr" not in repr(run_suite(tmp_path, suite % "html == text", files).problem)


def test_pages_without_the_extra_say_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    assert rendering(tmp_path, "x").verdicts == {"rendering": "passed"}
    assert 'pip install ".[pdf]"' in rendering(tmp_path, "x", "expect pages == 1").problem.message


def test_a_preview_shows_one_record_and_stays_in_its_folder(tmp_path):
    plan = suite_in(
        tmp_path, LETTERS % "expect true", {"people.csv": CSV, "t.html.j2": "{{ full_name }}: {{ result }}"}
    ).plan
    subject = (plan.tests[0].template_test, plan.program.artifacts, Folder(tmp_path))
    first = preview_template(*subject)
    assert (first.record, first.html) == ("007", "Ana &lt;b&gt;: 10.00")
    assert preview_template(*subject, record="../x").text == "Bo: 2.05"
    with pytest.raises(Unrenderable, match="no record `9`"):
        preview_template(*subject, record="9")
    with pytest.raises(Unrenderable, match="outside"):
        preview_template(*subject[:2], Folder(tmp_path, within=tmp_path / "elsewhere"))


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<title>T</title><style>p{}</style><!-- c --><p>A\n  <b>B</b>C&nbsp;D<br>E", "A BC D\nE"),
        ("<table><tr><td>1<td>2<tr><td>3</table>", "1 2\n3"),
        ('<ul><li hidden>a<ul><li>b</ul><li>c</ul><div style="display: none"><p>d</div>e', "c\ne"),
        ("<pre>a\nb</pre>", "a\nb"),
        ("a<![if IE]>b<![ ? >c<![other]>d", "abcd"),
        pytest.param(f"&#{'0' * 5000}65;&#{'1' * 5000};", "A\ufffd", id="long references"),
        ("<b><i hidden>a</u>b</b>c<u hidden></i>d</u>e", "ce"),
    ],
)
def test_text_is_what_a_reader_sees(html, text):
    assert visible_text(html) == text
