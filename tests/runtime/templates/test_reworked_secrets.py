"""What is stored or shown does not depend on a secret, whatever the template makes of it."""

import pytest

from tests.support.records import run_suite

SUITE = """
formula Pay(name: String, pin: String(secret=true), salary: Decimal(secret=true), born: Date(secret=true))
  -> Decimal = salary * 12
dataset staff from "staff.csv" key=id
template t from "t.txt.j2" on Pay over staff {
  %s
}
""".replace("\n  ->", " ->")
ANA, OTHER = "open sesame!,81234.56,1984-03-09", "Zw9 q-x#,950017.25,2001-11-27"


def ran(folder, template, secrets=ANA, line='snapshot "s.txt"', **options):
    files = {"t.txt.j2": template, "staff.csv": f"id,name,pin,salary,born\n1,Ana,{secrets}\n"}
    return run_suite(folder, SUITE % line, files, **options)


@pytest.mark.parametrize(
    "expression",
    [
        '"{:,.2f}".format(salary)',
        '"{:,.0f}".format(salary).replace(",", " ")',
        "pin|upper",
        "pin|reverse",
        "pin[:2]",
        "pin[-1]",
        "(salary * 1.1)|round(2)",
        "salary // 1000",
        "salary|int % 10",
        '"{:,.2f}".format(result)',
        "born.strftime('%d %B %Y')",
        "born.year",
        "PIN|upper",
    ],
)
@pytest.mark.parametrize("secrets", [ANA, OTHER])
def test_a_reworked_secret_is_masked_in_the_snapshot_and_the_kept_rendering(tmp_path, expression, secrets):
    template = "{{ name }} has {{ " + expression + " }} today.\n"
    assert ran(tmp_path, template, secrets, update_snapshots=True, rendered=tmp_path / "out").verdicts == {
        "1": "passed"
    }
    assert (tmp_path / "s.1.txt").read_text() == (tmp_path / "out/Shop/t.1.txt").read_text() == "Ana has *** today.\n"


def test_a_secret_that_is_printed_as_it_is_leaves_the_rest_of_the_page_alone(tmp_path):
    template = "{{ pin }}, {{ salary }}; {{ born }} {% if salary > 80000 and salary < 82000 %}grade 7{% endif %}"
    ran(tmp_path, template, update_snapshots=True)
    assert (tmp_path / "s.1.txt").read_text() == "***, ***; *** grade 7"


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("{{ pin|upper }}", 'expect text == "no"'),
        ("{{ pin|upper }}", 'expect html == "no"'),
        ("{{ {}[pin|upper] }}", "expect true"),
        ("{% include pin|upper %}", "expect true"),
        ("{{ {'open sesame!': 'SESAME'}[pin] }}", 'snapshot "s.txt"'),
    ],
)
def test_a_failure_does_not_quote_a_reworked_secret(tmp_path, template, line):
    assert "SESAME" not in repr(ran(tmp_path, template, line=line).problem)


def test_a_diff_does_not_quote_a_secret_that_an_older_snapshot_holds(tmp_path):
    (tmp_path / "s.1.txt").write_text("OPEN SESAME!")
    problem = ran(tmp_path, "{{ pin|upper }}").problem
    assert problem.code == "snapshot"
    assert "SESAME" not in repr(problem)


def test_a_change_beside_a_reworked_secret_still_fails_with_a_diff(tmp_path):
    ran(tmp_path, "Dear {{ pin|upper }}", update_snapshots=True)
    assert "+Hello ***" in dict(ran(tmp_path, "Hello {{ pin|upper }}").problem.details)["diff"]
