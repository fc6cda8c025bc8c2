"""Building a site: run the notebooks, render every page, then publish all at once."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat

from schurly.html import statements
from schurly.site import assembly, cache, fingerprints, ledger_pages, sources
from schurly.site.equations import collect_labels
from schurly.site.execution import Runner
from schurly.site.exporter import LectureExporter
from schurly.site.notebook_page import NotebookPage
from schurly.site.page import Page
from schurly.site.publishing import SiteFolder
from schurly.site.sources import NotebookError, NotebookFile

HEAVIEST_PAGE = 1_000_000

Progress = Callable[[str, str, int], None]
"""Told of each finished notebook: its name, "ran", "reused" or "failed", and the total."""


@dataclass(frozen=True)
class Built:
    index: Path
    notebooks: int
    ran: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class OwnLedger:
    """A user's rows, whose pages take the place of the papers'."""

    path: Path
    rows: statements.Ledger


def _silent(name: str, outcome: str, total: int) -> None:
    pass


def build(
    location: Path | None,
    out: Path,
    jobs: int | None = None,
    timeout: int = sources.DEFAULT_TIMEOUT,
    reuse: bool = False,
    progress: Progress = _silent,
    own: OwnLedger | None = None,
) -> Built:
    """Write the notebooks at `location` as a site in `out`. None is the course, or `own` alone."""
    is_course = location is None and own is None
    has_notebooks = is_course or location is not None
    location = Path(os.path.abspath(location or (own.path if own else sources.course_folder())))
    found = sources.discover(location) if has_notebooks else []
    folder = SiteFolder(out)
    folder.require_room(["index.html", *(source.page for source in found)])
    notebooks = {source: sources.read(source) for source in found}
    library = fingerprints.library()
    # The course is installed among the packages, where nothing should be written.
    runs = _Runs(notebooks, Runner(timeout, in_a_copy=is_course), library, reuse, progress)
    with ThreadPoolExecutor(jobs or _cores()) as pool:
        early = pool.submit(_ledger, location, library, reuse) if is_course else None
        executed = runs.all(pool)
    rendered = _render(executed)
    if early:
        ledger = early.result()
    elif own:
        ledger = ledger_pages.pages(own.rows)
    else:
        ledger = _ledger(location, library, reuse) if assembly.needs_ledger(rendered) else []
    _raise_together(assembly.broken_links(rendered, ledger))
    title = location.stem if location.is_file() else location.name
    files = assembly.assemble(rendered, ledger, "Schurly" if is_course else title)
    files |= {source.download: sources.for_download(nb) for source, nb in notebooks.items()}
    warnings = [warning for page in rendered for warning in _warnings(page, files)]
    return Built(out / "index.html", len(found), sorted(runs.ran), warnings + folder.publish(files))


def _raise_together(errors: list[NotebookError]) -> None:
    if errors:
        raise NotebookError("\n\n".join(map(str, errors)))


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


@dataclass
class _Runs:
    notebooks: Mapping[NotebookFile, Any]
    runner: Runner
    library: str
    reuse: bool
    progress: Progress
    ran: list[str] = field(default_factory=list)

    def all(self, pool: ThreadPoolExecutor) -> dict[NotebookFile, Any]:
        """Each notebook with its outputs."""
        try:
            results = list(pool.map(self._attempt, self.notebooks))
        except BaseException:
            self.progress = _silent
            pool.shutdown(wait=False, cancel_futures=True)
            self.runner.stop()
            raise
        _raise_together([result for result in results if isinstance(result, NotebookError)])
        return dict(zip(self.notebooks, results, strict=True))

    def _attempt(self, source: NotebookFile) -> Any:
        notebook = copy.deepcopy(self.notebooks[source])
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        key = fingerprints.digest(self.library, [(c.source, sorted(sources.tags(c))) for c in code])

        def run() -> list[list[Any]]:
            self.ran.append(source.label)
            return self.runner.run(source, notebook)

        try:
            outputs = cache.kept(str(source.path), key, run, self.reuse)
        except NotebookError as error:
            self.progress(source.label, "failed", len(self.notebooks))
            return error
        for cell, shown in zip(code, outputs, strict=True):
            cell.outputs = nbformat.from_dict(shown)
        outcome = "ran" if source.label in self.ran else "reused"
        self.progress(source.label, outcome, len(self.notebooks))
        return notebook


def _render(executed: Mapping[NotebookFile, Any]) -> list[NotebookPage]:
    exporter = LectureExporter()
    visible = {source: exporter.visible(notebook)[0] for source, notebook in executed.items()}
    pages = {source.path.resolve(): source.page for source in executed}
    labels = collect_labels(visible)
    rendered, errors = [], []
    for source, notebook in visible.items():
        try:
            rendered.append(exporter.render(source, notebook, labels, pages))
        except NotebookError as error:
            errors.append(error)
    _raise_together(errors)
    return rendered


def _ledger(location: Path, library: str, reuse: bool) -> list[Page]:
    def make() -> list[dict[str, Any]]:
        return [dataclasses.asdict(page) for page in ledger_pages.pages(statements.load_ledger())]

    return [Page(**page) for page in cache.kept(f"ledger of {location}", library, make, reuse)]


def _warnings(notebook: NotebookPage, files: Mapping[str, bytes]) -> list[str]:
    source, references = notebook.source, notebook.references
    warnings = list(dict.fromkeys(references.warnings))
    figures = [data for name, data in references.files.items() if name.startswith("figures/")]
    if (weight := sum(map(len, [files[source.page], *figures]))) > HEAVIEST_PAGE:
        warnings.append(f"{source.label}: its page weighs {weight / 1e6:.2f} MB with its figures")
    return warnings
