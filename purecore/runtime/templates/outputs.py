"""The files that template tests read and write, worked out before any test runs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from purecore.model.logic.expressions import free_names
from purecore.model.plan.claims import TemplateTest
from purecore.outputs import Outputs, Sort, bundle_in, head_of
from purecore.runtime.bundles import Bundle
from purecore.runtime.datasets.rows import Unreadable
from purecore.runtime.datasets.sending import open_records
from purecore.runtime.options import Options
from purecore.runtime.templates.folders import Folder, Unrenderable
from purecore.runtime.templates.sandbox import Template
from purecore.runtime.templates.snapshots import file_name_part, is_picture, snapshot_name

# The case of a test that has no dataset.
ONLY_CASE = "rendering"

_REFERENCE = re.compile(
    r"""(?:\b(?:include|extends|import|from)\s+|\bsrc\s*=\s*|<link\b[^<>]*\bhref\s*=\s*|\burl\(\s*)"""
    r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'<>()]+))"""
)
# A file with such a name is somebody's work, unless the template writes that very format.
_CODE = (".pcore", ".pct", ".py", ".j2", ".jinja", ".jinja2", ".css", ".js", ".sh", ".toml")
_DATA = (".yaml", ".yml", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".md", ".rst")
_PDF = Sort("a PDF file", lambda path: head_of(path).startswith(b"%PDF"))


def kept_path(folder: Path, suite: str, test: str, record: str | None, suffix: str) -> Path:
    """Where `--rendered` keeps a file."""
    parts = (test,) if record is None else (test, record)
    return folder / file_name_part(suite) / (".".join(map(file_name_part, parts)) + suffix)


def is_printed(test: TemplateTest) -> bool:
    parts = (part for claim in test.claims for part in (claim.when, claim.expected) if part)
    return any("pages" in free_names(part) for part in parts) or any(map(is_picture, test.snapshots))


def claim_template_files(outputs: Outputs, bundles: Sequence[Bundle], options: Options) -> None:
    """A test that is not selected writes nothing, but its files are still its own."""
    claims: list[tuple[Path, str, Sort]] = []
    for bundle in bundles:
        for test in bundle.plan.tests:
            if (subject := test.template_test) is None:
                continue
            folder, suffix = Folder(bundle.root), None
            # The test itself will report what is wrong with its files.
            with suppress(Unrenderable):
                outputs.protect(_files_behind(folder.find(subject.file), folder))
                suffix = Template(subject.file, folder, options.timeout).suffix
            sort = Sort("a rendering", partial(_is_rendering, suffix or ""))
            for record in _record_keys(bundle, subject):
                whose = f"`{test.name}{'' if record is None else f'::{record}'}` in `{bundle.path}`"
                runs = suffix is not None and options.selection.wants(test, record or ONLY_CASE)
                for file in subject.snapshots:
                    with suppress(Unrenderable):
                        folder.find(name := snapshot_name(file, record))
                        outputs.reserve(bundle.root / name, f"the snapshot of {whose}")
                        if runs and options.update_snapshots:
                            claims.append((bundle.root / name, f"the snapshot of {whose}", sort))
                if runs and options.rendered is not None:
                    kept = partial(kept_path, options.rendered, bundle.plan.suite, subject.name, record)
                    claims.append((kept(suffix or ".html"), f"the rendering of {whose}", sort))
                    if is_printed(subject):
                        claims.append((kept(".pdf"), f"the pages of {whose}", _PDF))
    for claim in claims:
        outputs.claim(*claim)


def _record_keys(bundle: Bundle, test: TemplateTest) -> Iterator[str | None]:
    if test.dataset is None:
        yield None
        return
    artifact = bundle.plan.program.artifacts[test.artifact] if bundle.plan.program and test.artifact else None
    with suppress(Unreadable):
        records = open_records(bundle.root / test.dataset.file, test.dataset, test.columns, artifact)
        with closing(records.each()) as each:
            yield from (record.case for record in each if record.problem is None)


def _files_behind(template: Path, folder: Folder) -> set[Path]:
    """The template, and the templates, style sheets and images that it names outright."""
    found, waiting = {template}, [template]
    while waiting:
        file = waiting.pop()
        with suppress(Unrenderable):
            for match in _REFERENCE.finditer(folder.read_text(file)):
                name = unquote(match[match.lastindex or 0])
                for base in (file.parent, template.parent, folder.root):
                    with suppress(Unrenderable, OSError):
                        if (path := folder.find(base / name)).is_file() and path not in found:
                            found.add(path)
                            waiting.append(path)
    return found


def _is_rendering(template_suffix: str, path: Path) -> bool:
    """Any text may be a rendering, so this can only rule out what is surely something else."""
    real = path.resolve()
    suffix = real.suffix.lower()
    if is_picture(path.name):
        return suffix == path.suffix.lower()
    if suffix != template_suffix and (suffix in _CODE or (suffix in _DATA and template_suffix)):
        return False
    return b"\0" not in head_of(real) and bundle_in(real) is None
