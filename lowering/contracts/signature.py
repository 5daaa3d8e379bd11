"""The cases of a unit test that follow from an artifact's signature and its `require` lines."""

from __future__ import annotations

from collections.abc import Mapping

from purecore.lowering.case_set import DEFAULT, CaseSet, Draft
from purecore.lowering.contracts.boundaries import edge_candidates, member_candidates, stripped
from purecore.lowering.contracts.inputs import SignatureCases, inputs_of, no_inputs
from purecore.lowering.contracts.invalid_values import branch_faults, last_item_faults, type_faults
from purecore.lowering.contracts.traversal import survey
from purecore.model.http.parameters import Obstacle
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.coverage import Reason
from purecore.model.types.validation import surely_fits
from purecore.model.values.paths import ABSENT, Inputs, count_parts, differences, get

# With more values than this in `valid.default`, the other cases start from `valid.minimal`.
MOST_VALUES_OF_A_BASE = 100

_MINIMAL = "valid.minimal"


def default_inputs(artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int) -> Inputs | Reason:
    """The inputs of `valid.default`."""
    inputs = SignatureCases(artifact, artifacts, seed, CaseSet()).default_inputs()
    return inputs.reason if isinstance(inputs, Obstacle) else inputs


def add_unit_cases(cases: SignatureCases, default: Draft, *, invalid: bool, combine: int | None) -> None:
    artifact = cases.artifact
    home = add_home(cases, default)
    sites = []
    for site, branches in survey(cases, home):
        members = []
        if site.path[0] not in cases.from_fixtures:
            members = [cases.add(candidate) for candidate in member_candidates(site)]
            for candidate in [candidate for each in branches for candidate in edge_candidates(each, cases.values)]:
                cases.add(candidate)
        # Where a union lets no value stand, being there would be a second fault.
        if site.judge is None or branches or any(members) or get(site.home.inputs, site.path) is not ABSENT:
            sites.append((site, branches))
    # Each import below is paid for only by the contracts that need it.
    if cases.preconditions.rules or (isinstance(artifact, Action) and artifact.ensures):
        from purecore.lowering.contracts.rules import add_rule_cases

        add_rule_cases(cases, home, invalid=invalid)
    if combine is not None:
        from purecore.lowering.contracts.combinations import add_combinations

        add_combinations(cases, default, [each for each in sites if not cases.hangs_on_fixture(each[0].path)], combine)
    faults = []
    for site, branches in sites if invalid else ():
        for candidate in (
            *(p for each in branches for p in branch_faults(each, cases.values)),
            *type_faults(site, cases.values),
        ):
            cases.add(candidate)
            faults.append(candidate)
    for candidate in last_item_faults(faults):
        cases.add(candidate)


def add_default(cases: SignatureCases) -> Draft | None:
    inputs = cases.default_inputs()
    if isinstance(inputs, Obstacle):
        cases.omit(DEFAULT, inputs)
        return None
    description = "Everyday values, with the optional ones present. The inputs are valid."
    default = cases.accept(DEFAULT, "typical inputs", description, inputs, CaseKind.VALID)
    cases.bases.append(default)
    return default


def add_home(cases: SignatureCases, default: Draft) -> Draft:
    """Add `valid.minimal`, and choose the case that the others start from."""
    minimal = _add_minimal(cases, default)
    if minimal is None or count_parts(inputs_of(default)) <= MOST_VALUES_OF_A_BASE:
        return default
    cases.values.lean = True
    return minimal


def _add_minimal(cases: SignatureCases, default: Draft) -> Draft | None:
    full = inputs_of(default)
    bare = {p.name: stripped(p.type, full[p.name]) for p in cases.artifact.parameters if not p.optional}
    if not differences(bare, full):
        return None
    changed = (p for p in cases.artifact.parameters if not p.optional and bare[p.name] is not full[p.name])
    is_confirmed = not cases.preconditions.rules and all(surely_fits(p.type, bare[p.name]) for p in changed)
    inputs = bare if is_confirmed else cases.preconditions.minimal(bare)
    if isinstance(inputs, Reason):
        cases.omit(_MINIMAL, no_inputs(inputs))
    elif obstacle := cases.obstacle_to_sending(inputs, full):
        cases.omit(_MINIMAL, obstacle)
    else:
        description = "Every optional value is left out, unless a rule needs it. The inputs are valid."
        cases.bases.append(cases.accept(_MINIMAL, "only the required inputs", description, inputs, CaseKind.VALID))
        return cases.bases[-1]
    return None
