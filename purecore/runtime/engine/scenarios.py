"""Turns a scenario into steps, and tells which of them failed and what came before it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT
from purecore.model.logic.contracts import path_of
from purecore.model.logic.printing import expression_text
from purecore.model.plan.scenarios import IS_REJECTED, REPLY_NAMES, Scenario
from purecore.model.values import Path, value_text
from purecore.runtime.calls import Call, ObjectUse, Reply
from purecore.runtime.checks.reading import declared_fields
from purecore.runtime.checks.replies import answer_text
from purecore.runtime.results import Finding
from purecore.runtime.secrets.calls import named_like_secrets
from purecore.runtime.transcript import ScenarioStep, Settings, Step

_LONGEST_EARLIER = 300


def scenario_steps(settings: Settings, scenario: Scenario, marker: str | None = None) -> list[Step]:
    """With a `marker` among the values, any result or refusal will do."""
    steps, own = [], scenario.own_names
    fields = declared_fields(settings.artifacts.get(run.action) for run in scenario.runs)
    for index, (run, objects) in enumerate(zip(scenario.runs, _object_uses(scenario), strict=True)):
        artifact = settings.artifacts.get(run.action)
        step = Step(settings, run.action, artifact, values=run.generated, arguments=run.named, marker=marker)
        step.positional, step.result_name = scenario.positional(run), run.result_name
        step.lines = [each for each in scenario.expectations if each.run == index]
        read = dict.fromkeys(name for line in step.lines for tree in line.trees for name in e.free_names(tree))
        of_reply = frozenset(read.keys() & REPLY_NAMES.keys() - own - {RESULT})
        others = tuple(name for name in read if name not in of_reply and name != RESULT)
        step.part = ScenarioStep(scenario, index, of_reply, others, fields, objects)
        steps.append(step)
    return steps


def _object_uses(scenario: Scenario) -> Iterator[ObjectUse]:
    """A result keeps the value that it had until a step is handed it or a part of it, or calls its method."""
    results = {run.result_name for run in scenario.runs if run.result_name} | {RESULT} - scenario.inputs.keys()
    columns, uses = {each.name for each in scenario.columns}, []
    for run in scenario.runs:
        places: list[tuple[Path, e.Expression]] = [(("inputs", name), each) for name, each in run.named.items()]
        places += ((("arguments", at), each) for at, each in enumerate(scenario.positional(run)))
        references = tuple(found for place in places for found in _references(*place) if found[1][0] in results)
        literals = tuple(place for place, each in places if columns.issuperset(e.free_names(each)))
        on = path_of(run.receiver) if run.receiver else None
        uses.append(ObjectUse(0, on=on, references=references, literals=literals))
    used, whole = [], []
    for use, before in zip(uses, (None, *(run.result_name for run in scenario.runs)), strict=False):
        paths = [*(path for _, path in use.references), *filter(None, [use.on])]
        used.append(_names(paths, before))
        whole.append(_names([path for path in paths if len(path) == 1 or path is use.on], before))
    nodes = [node for tree in scenario.expressions() for node in e.walk(tree)]
    properties = tuple(sorted({node.name for node in nodes if isinstance(node, e.Member)}))
    handed_over: set[str] = set()
    for at, (run, use) in enumerate(zip(scenario.runs, uses, strict=True)):
        keep = [run.result_name] if run.result_name and any(run.result_name in each for each in used[at + 1 :]) else []
        keep += [RESULT] if any(RESULT in each for each in used[at + 1 : at + 2]) else []
        handed_over = (handed_over | used[at]) - {RESULT, run.result_name or ""}
        is_passed_on = any(run.result_name in each for each in whole[at + 1 :]) or any(
            RESULT in each for each in whole[at + 1 : at + 2]
        )
        unread = is_passed_on and not _is_read(scenario, at)
        yield use._replace(keep=tuple(keep), show=tuple(sorted(handed_over)), properties=properties, unread=unread)


def _names(paths: Sequence[Path], last: str | None) -> set[str]:
    """Those of the objects that the paths lead into. `last` is the other name of `result`, if it has one."""
    names = {str(path[0]) for path in paths}
    return names | {last} if last and RESULT in names else names


def _references(place: Path, expression: e.Expression) -> Iterator[tuple[Path, Path]]:
    if (path := path_of(expression)) is not None:
        yield place, path
    elif isinstance(expression, e.ListOf | e.RecordOf):
        parts = enumerate(expression.items) if isinstance(expression, e.ListOf) else expression.fields.items()
        for key, part in parts:
            yield from _references((*place, key), part)


def _is_read(scenario: Scenario, at: int) -> bool:
    """Whether an `Expect` reads the result of this run as a whole, and not only its fields."""
    name = scenario.runs[at].result_name
    for line in scenario.expectations:
        if line.run == at and line.expression is None and line.name not in (IS_REJECTED, "isNotNull"):
            return True
        nodes = [node for tree in line.trees for node in e.walk(tree)]
        owners = [node.target for node in nodes if isinstance(node, e.Member)]
        whole = {node.name for node in nodes if isinstance(node, e.Name) and node not in owners}
        if name in whole or (line.run == at and RESULT in whole):
            return True
    return False


def narrated(finding: Finding, part: ScenarioStep, earlier: Sequence[tuple[Step, Call, Reply]]) -> Finding:
    step = f"{part.at + 1} of {len(part.scenario.runs)}: Run {_run_text(part)}"
    details = [("step", step), *finding.details]
    told = [f"{at}. {_run_text(it.part)} {_outcome(reply)}" for at, (it, _, reply) in enumerate(earlier, 1) if it.part]
    details += [("earlier", "\n".join(told))] if told else []
    secrets = [text for _, _, reply in earlier for text in named_like_secrets(reply.result)]
    return finding._replace(details=tuple(details), anchor=finding.anchor or ("run", part.at)).hiding(secrets)


def _run_text(part: ScenarioStep) -> str:
    run = part.run
    named = (f"{name} = {expression_text(value)}" for name, value in run.named.items())
    return f"{run.action}({', '.join([*run.arguments, *named])})" + (
        f" as {run.result_name}" if run.result_name else ""
    )


def _outcome(reply: Reply) -> str:
    text = f"gave {value_text(reply.result)}" if reply.accepted else f"was {answer_text(reply)}"
    # Half a secret could not be masked, so a long text is cut only where a value ends.
    cut = max(text.rfind(", ", 0, _LONGEST_EARLIER), 0) if len(text) > _LONGEST_EARLIER else 0
    return f"{text[:cut]}, ..." if cut and text.count('"', 0, cut) % 2 == 0 else text
