"""Renders a template once, or once for each record, and judges each rendering."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import escape

from purecore.model.logic.artifacts import RESULT
from purecore.model.plan.claims import TemplateTest
from purecore.model.source.suggestions import counted
from purecore.model.values import Value, value_text
from purecore.outputs import Occupied, identity
from purecore.runtime.checks.claims import claim_names, has_result, no_result
from purecore.runtime.checks.replies import first_failure
from purecore.runtime.datasets.claims import Claims
from purecore.runtime.datasets.records import Record
from purecore.runtime.datasets.sending import note_file, unsendable, wanted_records
from purecore.runtime.results import Finding, Mark, Stopped, Unrunnable, error, failed
from purecore.runtime.templates import snapshots
from purecore.runtime.templates.folders import Folder, Unrenderable
from purecore.runtime.templates.material import Material
from purecore.runtime.templates.offers import Offer, taker
from purecore.runtime.templates.outputs import ONLY_CASE, is_printed, kept_path
from purecore.runtime.templates.renderings import Rendering
from purecore.runtime.templates.sandbox import Template
from purecore.runtime.traces import marks_of

if TYPE_CHECKING:
    from purecore.runtime.engine.context import TestContext


async def run_template_test(context: TestContext) -> None:
    test = context.test.template_test
    assert test is not None
    try:
        template = Template(test.file, Folder(context.bundle.root), context.options.timeout)
    except Unrenderable as fault:
        raise Stopped(error(fault.code, str(fault))) from None
    note_file(context, test.file, template.path)
    run = _Run(context, test, template)
    if test.dataset is None:
        if context.wants(ONLY_CASE):
            await run.judge(None)
        run.claims.report_unmet("The rendering does not meet")
    else:
        with closing(wanted_records(context, test.dataset, test.columns, run.artifact)) as records:
            for record in records:
                await run.judge(record)
        run.claims.report_unmet(f"No record of `{test.dataset.file}` meets")
    if run.updated:
        context.summary.hints.append(f"`{test.name}` wrote {counted(run.updated, 'snapshot')}. Look before you commit.")


class _Run:
    def __init__(self, context: TestContext, test: TemplateTest, template: Template) -> None:
        self._context, self._test, self._template = context, test, template
        self.artifact = None if test.artifact is None else context.artifacts[test.artifact]
        self.claims = Claims(context, test.claims, self.artifact)
        self._is_printed = is_printed(test)
        # Apart from the template's own, which thus knows only what a rendering was made from.
        self._stored = Folder(template.folder.root)
        self.updated = 0

    async def judge(self, record: Record | None) -> None:
        context, dataset = self._context, self._test.dataset
        await asyncio.sleep(0)
        context.session.check_stop()
        started, trace = time.perf_counter(), list[Mark]()
        try:
            finding = await self._finding(record, trace)
        except (Stopped, Unrenderable) as fault:
            self.claims.pass_over()
            finding = fault.finding if isinstance(fault, Stopped) else error(fault.code, str(fault))
        if finding and record and dataset and not finding.message.startswith(f"Row {record.row.number} of"):
            finding = finding.saying(record.lead(dataset.file))
        case, seconds = record.case if record else ONLY_CASE, time.perf_counter() - started
        context.report(case, finding, title="" if record else self._test.title, trace=trace, seconds=seconds)

    async def _finding(self, record: Record | None, trace: list[Mark]) -> Finding | None:
        if record is not None and record.problem is not None:
            raise Stopped(record.problem)
        material = Material(self._test, self.artifact, record)
        names = material.values if self.artifact is None else await self._run_artifact(material, trace)
        secrets = material.secrets()
        self._context.session.secrets.add([*secrets, *(str(escape(each)) for each in secrets)])
        rendering = material.render(self._template)
        seen: dict[str, Value] = {"text": rendering.text, "html": rendering.html}
        shown = cache(partial(material.shown, self._template, rendering))
        keeps = self._context.options.rendered is not None
        if keeps:
            self._keep(shown(), rendering.suffix, shown().output.encode)
        if "pages" in self.claims.names_read:
            seen["pages"] = _pages(rendering, shown)
        if keeps and self._is_printed:
            self._keep(shown(), ".pdf", shown().pdf)
        finding = self.claims.judge({**names, **seen}, record.gaps if record else None)
        if finding is not None and self.claims.names_read & {"text", "html"}:
            finding = _without_secrets(finding, rendering, shown)
        # A rendering that fails a claim is never stored as the right one.
        if finding is not None and self._context.options.update_snapshots:
            return finding
        differences = [self._against(file, shown(), is_sound=finding is None) for file in self._test.snapshots]
        return first_failure(iter((finding, *differences)))

    async def _run_artifact(self, material: Material, trace: list[Mark]) -> dict[str, Value]:
        context, artifact = self._context, self.artifact
        assert artifact is not None
        if finding := unsendable(artifact, material.inputs, context.artifacts, has_fixtures=context.session.runs_code):
            raise Stopped(finding)
        if not has_result(context.settings, artifact):
            raise Stopped(no_result(artifact.name))
        ((call, reply, finding),) = await context.call_each(artifact, [material.inputs])
        trace += marks_of("send", call, reply) if reply else ()
        if finding is not None:
            raise Stopped(finding)
        assert reply is not None
        material.values |= {**call.inputs, RESULT: reply.result}
        return claim_names(material.values, reply)

    def _against(self, file: str, rendering: Rendering, *, is_sound: bool) -> Finding | None:
        folder, name = self._stored, snapshots.snapshot_name(file, rendering.record)
        path = folder.find(name)
        if self._context.options.update_snapshots:
            if not snapshots.is_current(name, folder, rendering):
                self._write(path, snapshots.content_for(name, rendering))
                self.updated += 1
            return None

        def offered(*, may_show_stored: bool = True) -> bool:
            if (take := taker.get()) is not None:
                stored = folder.read(path) if path.exists() else None
                take(
                    lambda: Offer(name, path, stored, snapshots.content_for(name, rendering), is_sound, may_show_stored)
                )
            return take is not None

        if not path.exists():
            advice = "" if offered() else " `--update-snapshots` writes it."
            return failed("no_snapshot", f"There is no snapshot `{name}`.{advice}")
        if (difference := snapshots.difference_from(name, folder, rendering)) is None:
            return None
        if is_hidden := rendering.reworks and difference.masks_less:
            difference = snapshots.Difference(
                f"{difference.summary}. The stored one may hold a secret, so is not shown"
            )
        details = {"diff": difference.diff} if difference.diff else {}
        message = f"The rendering is not like `{name}`: {difference.summary}."
        if offered(may_show_stored=not is_hidden):
            return failed("snapshot", message, **details)
        label = snapshots.file_name_part(path.name.replace(".", "-")) if len(self._test.snapshots) > 1 else "snapshot"
        kept = [self._keep(rendering, f".{label}.diff{n}.png", partial(bytes, png)) for n, png in difference.pictures]
        if kept:
            details["pictures"] = ", ".join(map(str, kept)) if all(kept) else "`--rendered DIR` keeps a picture of it."
        return failed("snapshot", f"{message} If that is meant, run with `--update-snapshots`.", **details)

    def _keep(self, rendering: Rendering, suffix: str, content: Callable[[], bytes]) -> Path | None:
        if (folder := self._context.options.rendered) is None:
            return None
        path = kept_path(folder, self._context.bundle.plan.suite, self._test.name, rendering.record, suffix)
        self._write(path, content())
        return path

    def _write(self, path: Path, content: bytes) -> None:
        # A file whose name the template computes is known to be an input only now.
        if not self._context.options.force and identity(path) in map(identity, self._template.folder.files_read):
            raise Unrunnable(f"`{path}`: {Occupied(path, f'It is an input of `{self._test.name}`').strerror}.")
        snapshots.write_file(path, content)


def _pages(rendering: Rendering, shown: Callable[[], Rendering]) -> int:
    try:
        return rendering.pages()
    except Unrenderable as fault:
        # The message may quote the page, so the masked page is asked for it.
        shown().pages()
        raise Unrenderable(fault.code, "The pages cannot be laid out, for a cause that would show a secret.") from None


def _without_secrets(finding: Finding, rendering: Rendering, shown: Callable[[], Rendering]) -> Finding:
    """The values in a failed claim may be any part of the rendering, so the masked text takes their place."""
    details = dict(finding.details)
    if not re.search(r"\b(text|html) = ", details.get("actual", "")):
        return finding
    try:
        if shown() is rendering:
            return finding
        read = {"text": shown().text, "html": shown().html}
        names = [name for name in read if re.search(rf"\b{name}\b", details.get("expected", name))]
        details["actual"] = ", ".join(f"{name} = {value_text(read[name])}" for name in names)
    except Unrenderable:
        del details["actual"]
    message = re.sub(r"(?<= has no value): .*", ".", finding.message, flags=re.DOTALL)
    return finding._replace(message=message, details=tuple(details.items()))
