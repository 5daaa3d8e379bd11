"""Random runs, recorded through the real recorder, against a plain model of what they mean."""

import asyncio
import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from purecore.model.plan.settings import Kind
from purecore.runtime.bundles import read_bundle
from purecore.runtime.history import Recorder
from purecore.runtime.listeners import Summary
from purecore.runtime.options import Options, Selection
from purecore.runtime.results import Result, Verdict
from tests.support import HEADER, compile_text

CASES = ("a", "b", "c")
SUITE = HEADER + "formula Same(x: Int) -> Int = x\n" + "".join(f"case {id} on Same {{ given x = 1 }}\n" for id in CASES)
RUNS = st.lists(
    st.fixed_dictionaries(
        {
            "target": st.sampled_from(["python:one", "python:two"]),
            "verdicts": st.tuples(
                *[st.sampled_from(["passed", "passed", "failed", "error", "unchecked"])] * len(CASES)
            ),
            "only": st.none() | st.sampled_from(CASES),
            "stops_after": st.none() | st.integers(1, len(CASES)),
            # Runs begin in order, and write their results in the order of this.
            "lag": st.integers(0, 3),
        }
    ),
    min_size=1,
    max_size=6,
)


def results_of(run):
    chosen = [pair for pair in zip(CASES, run["verdicts"], strict=True) if run["only"] in (None, pair[0])]
    return chosen[: run["stops_after"]]


def modelled(runs):
    """By target: the count of each verdict, and the first run of the oldest failure that stands."""
    targets = {}
    for number, run in enumerate(runs, 1):
        cases = targets.setdefault(run["target"], {})
        for case, verdict in results_of(run):
            since = cases.get(case, (None, None))[1]
            if verdict in ("failed", "error"):
                cases[case] = verdict, since or number
            elif verdict == "passed" or since is None:
                cases[case] = verdict, None
    return {
        target: (Counter(each for each, _ in cases.values()), min((n for _, n in cases.values() if n), default=None))
        for target, cases in targets.items()
    }


async def record(runs, bundle, history):
    begun = []
    for run in runs:
        selection = Selection(patterns=(f"Same::{run['only']}",) if run["only"] else ())
        recorder, summary = Recorder(history, Options(target=run["target"], selection=selection)), Summary(0)
        recorder.run_began(summary)
        begun.append((run, recorder, summary))
    for run, recorder, summary in sorted(begun, key=lambda each: each[0]["lag"]):
        recorder.test_began(bundle, bundle.plan.tests[0])
        for case, verdict in results_of(run):
            recorder.result(Result("Same", Kind.UNIT, case, Verdict(verdict)))
        recorder.test_ended({})
        summary.interrupted = run["stops_after"] is not None
        recorder.run_ended(summary)


def test_the_pages_and_the_history_command_agree_with_the_model(serve, tmp_path):
    served, history = serve({"a.pcore": SUITE}), tmp_path / "history.db"
    bundle = read_bundle(json.dumps(compile_text(SUITE)).encode(), served.folder / "a.pcore")

    @settings(max_examples=60)
    @given(RUNS)
    def check(runs):
        history.unlink(missing_ok=True)
        asyncio.run(record(runs, bundle, history))
        expected = modelled(runs)

        states = served.get("/api/suites/a.pcore/tests/unit/Same").json()["states"]
        assert {each["target"]: (each["summary"], each["failing_since"]) for each in states} == expected
        last = {each["target"]: each for each in json.loads(served.history("Same", "--format", "json"))}
        for target, (counts, since) in expected.items():
            assert last[target]["failing_since"] == since
            assert Counter(last[target]["unpassed"].values()) == counts - Counter(passed=len(CASES))
        is_failing = any(since for _, since in expected.values())
        for address in ("/", "/suites", "/suites/a.pcore", "/suites/a.pcore/artifacts/Same"):
            assert ("since run" in served.page(address).text) == is_failing, address
        text = served.page("/suites/a.pcore/tests/unit/Same").text
        assert all(f"Failing since run {since}," in text for _, since in expected.values() if since)

    check()
