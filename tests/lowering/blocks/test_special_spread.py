"""The spread of cases reaches places where real code has special cases, though the logic has no edge there."""

from datetime import date, timedelta

import pytest

from purecore.lowering.generated import unit_cases
from tests.support.small_flows import program_of


def cases_of(text, prefix, seed=0, **options):
    artifacts = program_of(text).artifacts
    return [it for it in unit_cases(artifacts["F"], artifacts, seed, **options).cases if it.id.startswith(prefix)]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("formula F(d: Date(min=1000-01-01, max=3000-01-01)) -> Int = weekday(d)", lambda case: case.inputs["d"]),
        (
            "formula F(n: Int(min=0, max=700000)) -> Date = add_days(1000-01-01, n)",
            lambda case: date(1000, 1, 1) + timedelta(case.inputs["n"]),
        ),
    ],
)
def test_a_date_that_is_given_or_worked_out_lands_on_the_turns_of_the_calendar(text, read):
    days = list(map(read, cases_of(text, "spread.calendar.")))

    assert {day.month for day in days if (day + timedelta(1)).day == 1} == set(range(1, 13))
    assert {(day.day, day.year % 400 == 0) for day in days if day.month == 2 and day.year % 100 == 0} == {
        (29, True),
        (28, False),
    }
    assert {(1, 1), (3, 1)} <= {(day.month, day.day) for day in days}


def test_turns_stay_within_the_type():
    found = cases_of("formula F(d: Date(min=2025-02-10, max=2025-04-10)) -> Int = weekday(d)", "spread.calendar.")

    assert found and {case.inputs["d"] for case in found} <= {date(2025, 2, 28), date(2025, 3, 1), date(2025, 3, 31)}


CYCLES = "formula F(n: Int(min=1000, max=5000)) -> Int = n % 7 + n % 11 + n % 13"


@pytest.mark.parametrize("seed", range(2))
def test_each_two_remainders_are_at_their_greatest_together(seed):
    numbers = [case.inputs["n"] for case in cases_of(CYCLES, "", seed)]

    for period in (7 * 11, 7 * 13, 11 * 13):
        assert any(number % period == period - 1 for number in numbers)


def test_asking_for_fewer_keeps_the_first_of_each_sort():
    few, usual = ({it.id: it.inputs for it in cases_of(CYCLES, "spread.", **some)} for some in ({"spread": 2}, {}))

    assert few == {id: usual[id] for id in ("spread.1", "spread.2", "spread.cycle.1", "spread.cycle.2")}
    assert cases_of(CYCLES, "spread.", spread=0) == []


def test_a_range_of_several_orders_of_magnitude_is_sampled_at_each():
    found = cases_of("formula F(n: Int(min=1, max=9999)) -> Int = n", "spread.", spread=64)

    assert {len(str(case.inputs["n"])) for case in found} == {1, 2, 3, 4}
