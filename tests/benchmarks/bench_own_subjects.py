"""Mutants of business logic and contracts that we wrote: the share killed, beside Hypothesis and Schemathesis.

Every tool's inputs are labelled by the same specification and judged by the same code, so only the choice of inputs
differs. Each figure is a mean over several seeds. Name some subjects to run only those, and list their survivors.
"""

import pickle
import resource
import shutil
import subprocess
import sys
import tempfile
import tomllib
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from purecore.model.logic.artifacts import Action
from purecore.runtime.fuzzing.strategies import Cases
from purecore.runtime.payloads import BadPayload, payload_of
from tests.benchmarks.harness import report
from tests.benchmarks.mutation import peers
from tests.benchmarks.mutation.mutants import mutants_of
from tests.benchmarks.mutation.oracle import Tried, described, labelled, plan_of

HERE = Path(peers.__file__).parent
SEEDS = range(5)
OURS, AS_MANY, HUNDRED, SCHEMATHESIS = "PureCore", "Hypothesis, as many", "Hypothesis, 100", "Schemathesis"
# So many more examples of each artifact try to refute the claim that a mutant is equivalent.
CHALLENGES = 1500
# It tests contracts, and sees only their JSON Schema. From that of the bookings it draws next to no valid input.
FOR_SCHEMATHESIS = ("signup",)


def suites_for(subject, folder):
    """For each tool and seed, its cases, and how many examples they came from."""
    plans = {seed: plan_of(HERE / "subjects" / f"{subject}.pcore", seed) for seed in SEEDS}
    suites, counts, requests = defaultdict(list), Counter(), {}
    for seed, plan in plans.items():
        for test in plan.tests:
            suites[OURS, seed] += [(test.name, case) for case in test.cases]
            counts[OURS] += len(test.cases)
            artifact = described(plan.program.artifacts[test.name])
            requests[AS_MANY, seed, test.name] = "hypothesis", artifact, len(test.cases), seed
            requests[HUNDRED, seed, test.name] = "hypothesis", artifact, 100, seed
            if subject in FOR_SCHEMATHESIS:
                requests[SCHEMATHESIS, seed, test.name] = "schemathesis", artifact, 100, seed
    for file in (HERE / "peers.py", HERE / "subjects" / f"{subject}.py"):
        shutil.copy(file, folder)
    request = pickle.dumps((subject, list(requests.values())))
    drawn = pickle.loads(subprocess.check_output([sys.executable, "peers.py"], input=request, cwd=folder))
    for (tool, seed, name), examples in zip(requests, drawn, strict=True):
        for inputs, events in examples:
            try:
                suites[tool, seed] += labelled(plans[0], name, payload_of(inputs), events)
            except BadPayload:
                continue
            counts[tool] += 1
    return plans[0], suites, counts


def challenges_for(plan):
    cases = []
    for test in plan.tests:
        strategies = Cases(artifact := plan.program.artifacts[test.name], plan.program.artifacts, test.cases)
        either = strategies.valid(refusals=True)
        either = either | strategies.invalid if isinstance(artifact, Action) else either
        cases += [(test.name, case) for case in peers.drawn(either, CHALLENGES, 0)]
    return cases


def measure(subject):
    source = (HERE / "subjects" / f"{subject}.py").read_text()
    claims = tomllib.loads((HERE / "equivalent.toml").read_text()).get(subject, [])
    equivalent = {line for claim in claims for line in claim["lines"]}
    with tempfile.TemporaryDirectory() as folder:
        plan, suites, counts = suites_for(subject, folder)
        challenges = challenges_for(plan)
        for cases in (*suites.values(), challenges):
            assert (wrong := Tried(plan, source, folder).first_failure(cases)) is None, (subject, wrong)
        # A mutant may ask for a number of any size.
        resource.setrlimit(resource.RLIMIT_AS, (6 << 30, resource.getrlimit(resource.RLIMIT_AS)[1]))
        warnings.simplefilter("ignore", SyntaxWarning)
        killed, survivors, tally = Counter(), [], Counter()
        for mutant in mutants_of(source):
            tried = Tried(plan, mutant.source, folder)
            kills = Counter(tool for (tool, _), cases in suites.items() if tried.first_failure(cases))
            witness = None if kills[OURS] == len(SEEDS) else tried.first_failure(challenges)
            tally["mutants"] += 1
            if mutant.line in equivalent and not kills and witness is None:
                tally["equivalent"] += 1
                continue
            killed += kills
            if kills[OURS] < len(SEEDS):
                refuted = f"; killed by {dict(witness[1].inputs)}" if witness else ""
                survivors.append(f"{mutant.line}    {dict(kills)}{refuted}")
    return tally, killed, counts, survivors


def row(title, tools, tally, killed, counts):
    real = tally["mutants"] - tally["equivalent"]
    shares = {tool: 100 * killed[tool] / len(SEEDS) / real for tool in tools if counts[tool]}
    cells = [f"{shares[t]:.1f}% with {counts[t] / len(SEEDS):,.0f}" if t in shares else "" for t in tools]
    print(f"| {title} | {tally['mutants']:,} | {tally['equivalent']} | {' | '.join(cells)} |", flush=True)
    return shares


def main(chosen):
    subjects = chosen or sorted(path.stem for path in (HERE / "subjects").glob("*.pcore"))
    with ProcessPoolExecutor() as pool:
        results = dict(zip(subjects, pool.map(measure, subjects), strict=True))
    total = [sum((each[part] for each in results.values()), Counter()) for part in range(3)]
    tools = (OURS, AS_MANY, HUNDRED, SCHEMATHESIS)
    print(f"| Subject | Mutants | Equivalent | {' | '.join(tools)} |")
    by_subject = {subject: row(subject, tools, *result[:3]) for subject, result in results.items()}
    shares = row("All", tools[:3], *total)
    report("Mutants killed", shares[OURS], at_least=98, unit="%")
    for peer in (AS_MANY, HUNDRED):
        report(f"Lead over {peer}", shares[OURS] - shares[peer], at_least=0.1, unit=" points")
    for subject in filter(by_subject.get, FOR_SCHEMATHESIS):
        lead = by_subject[subject][OURS] - by_subject[subject][SCHEMATHESIS]
        report(f"Lead over Schemathesis, on {subject}", lead, at_least=0.1, unit=" points")
    for subject, result in results.items():
        for survivor in result[3]:
            print(f"survived, in {subject}: {survivor if chosen else survivor.partition('    ')[0]}")


if __name__ == "__main__":
    main(sys.argv[1:])
