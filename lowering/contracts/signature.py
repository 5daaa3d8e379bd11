"""The cases of a unit test that follow from an artifact's signature and its `require` lines."""

from __future__ import annotations

from collections.abc import Mapping

from purecore.lowering.contracts.boundaries import edge_probes, member_probes, stripped
from purecore.lowering.contracts.casebook import DEFAULT, Casebook, inputs_of, no_inputs
from purecore.lowering.contracts.faults import branch_faults, last_item_faults, type_faults
from purecore.lowering.contracts.survey import survey
from purecore.model.artifacts import Action, Artifact
from purecore.model.cases import Case, CaseKind, Generated
from purecore.model.coverage import Reason
from purecore.model.paths import ABSENT, Inputs, count_parts, differences, get
from purecore.model.sending import Obstacle
from purecore.model.validation import surely_fits

# With more values than this in `valid.default`, the other cases start from `valid.minimal`.
MOST_VALUES_OF_A_BASE = 100

_MINIMAL = "valid.minimal"


def default_inputs(artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int) -> Inputs | Reason:
    """The inputs of `valid.default`."""
    inputs = Casebook(artifact, artifacts, seed).default_inputs()
    return inputs.reason if isinstance(inputs, Obstacle) else inputs


def contract_cases(
    artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, *, invalid: bool, combine: int | None
) -> Generated:
    """A valid or boundary case expects only acceptance. For a block or a flow, the caller adds the results."""
    book = Casebook(artifact, artifacts, seed)
    if (default := add_default(book)) is None:
        return book.generated()
    home = add_home(book, default)
    sites = []
    for site, branches in survey(book, home):
        members = []
        if site.path[0] not in book.from_fixtures:
            members = [book.add(probe) for probe in member_probes(site)]
            for probe in [probe for each in branches for probe in edge_probes(each, book.supply)]:
                book.add(probe)
        # Where a union lets no value stand, being there would be a second fault.
        if site.judge is None or branches or any(members) or get(site.home.inputs, site.path) is not ABSENT:
            sites.append((site, branches))
    # Each import below is paid for only by the contracts that need it.
    if book.ties.rules or (isinstance(artifact, Action) and artifact.ensures):
        from purecore.lowering.contracts.rules import add_rule_cases

        add_rule_cases(book, home, invalid=invalid)
    if combine is not None:
        from purecore.lowering.contracts.combinations import add_combinations

        add_combinations(book, default, [each for each in sites if not book.hangs_on_fixture(each[0].path)], combine)
    faults = []
    for site, branches in sites if invalid else ():
        for probe in (*(p for each in branches for p in branch_faults(each, book.supply)), *type_faults(site)):
            book.add(probe)
            faults.append(probe)
    for probe in last_item_faults(faults):
        book.add(probe)
    return book.generated()


def add_default(book: Casebook) -> Case | None:
    inputs = book.default_inputs()
    if isinstance(inputs, Obstacle):
        book.omit(DEFAULT, inputs)
        return None
    description = "Everyday values, with the optional ones present. The inputs are valid."
    default = book.accept(DEFAULT, "typical inputs", description, inputs, CaseKind.VALID)
    book.bases.append(default)
    return default


def add_home(book: Casebook, default: Case) -> Case:
    """Add `valid.minimal`, and choose the case that the others start from."""
    minimal = _add_minimal(book, default)
    if minimal is None or count_parts(inputs_of(default)) <= MOST_VALUES_OF_A_BASE:
        return default
    book.supply.lean = True
    return minimal


def _add_minimal(book: Casebook, default: Case) -> Case | None:
    full = inputs_of(default)
    bare = {p.name: stripped(p.type, full[p.name]) for p in book.artifact.parameters if not p.optional}
    if not differences(bare, full):
        return None
    changed = (p for p in book.artifact.parameters if not p.optional and bare[p.name] is not full[p.name])
    is_confirmed = not book.ties.rules and all(surely_fits(p.type, bare[p.name]) for p in changed)
    inputs = bare if is_confirmed else book.ties.minimal(bare)
    if isinstance(inputs, Reason):
        book.omit(_MINIMAL, no_inputs(inputs))
    elif obstacle := book.obstacle_to_sending(inputs, full):
        book.omit(_MINIMAL, obstacle)
    else:
        description = "Every optional value is left out, unless a rule needs it. The inputs are valid."
        book.bases.append(book.accept(_MINIMAL, "only the required inputs", description, inputs, CaseKind.VALID))
        return book.bases[-1]
    return None
