"""Building a site: run the notebooks that changed, render every page, then publish all at once."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schurly.site import fingerprints, sources
from schurly.site.destination import Destination
from schurly.site.page import Page
from schurly.site.sources import NotebookError, Source

if TYPE_CHECKING:
    from schurly.site.notebook_page import NotebookPage

HEAVIEST_PAGE = 1_000_000
DEFAULT_TIMEOUT = 600

Progress = Callable[[str, str, int], None]
"""Told of each finished notebook: its name, "ran", "unchanged" or "failed", and the total."""


class BuildFailed(Exception):
    def __init__(self, errors: list[NotebookError]) -> None:
        super().__init__("\n\n".join(map(str, errors)))


@dataclass(frozen=True)
class Built:
    index: Path
    notebooks: int
    ran: list[str]
    warnings: list[str]


def _silent(name: str, outcome: str, total: int) -> None:
    pass


def build(
    location: Path | None,
    out: Path,
    jobs: int | None = None,
    timeout: int = DEFAULT_TIMEOUT,
    force: bool = False,
    progress: Progress = _silent,
) -> Built:
    """Write the notebooks at `location` (None for the course) as a site in `out`."""
    is_course = location is None
    location = Path(os.path.abspath(location or sources.course_folder()))
    found = sources.discover(location)
    destination = Destination(out)
    library = fingerprints.library()
    key = fingerprints.digest(library, is_course, fingerprints.of_paths(s.path for s in found))
    if not force and destination.is_current(key):
        return Built(out / "index.html", len(found), [], destination.warnings)
    destination.require_room(["index.html", *(source.page for source in found)])
    work = _Work(found, destination, library, is_course, force, timeout, progress)
    files = work.render(jobs or _cores(), location.stem if location.is_file() else location.name)
    notices = destination.publish(files, key, work.inputs, work.warnings)
    destination.forget_all_but(work.keys)
    return Built(out / "index.html", len(found), sorted(work.ran), work.warnings + notices)


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


class _Work:
    """A build with something to do. It imports late, so that a build without any is quick."""

    def __init__(
        self,
        found: list[Source],
        destination: Destination,
        library: str,
        is_course: bool,
        force: bool,
        timeout: int,
        progress: Progress,
    ) -> None:
        from schurly.site.equations import collect_labels
        from schurly.site.execution import Runner

        self.ran: list[str] = []
        self.keys: set[str] = set()
        self.inputs: dict[str, str] = {}
        self.warnings: list[str] = []
        self._destination = destination
        self._library = library
        self._is_course = is_course
        self._force = force
        self._progress = progress
        self._notebooks = {source: sources.read(source) for source in found}
        self._pages = {source.path.resolve(): source.page for source in found}
        # The course is installed among the packages, where nothing should be written.
        self._runner = Runner(timeout, in_a_copy=is_course)
        try:
            self._labels = collect_labels(self._notebooks)
        except NotebookError as error:
            raise BuildFailed([error]) from None

    def render(self, jobs: int, title: str) -> dict[str, bytes]:
        from schurly.site import assembly

        with ThreadPoolExecutor(jobs) as pool:
            try:
                early = pool.submit(self._ledger) if self._is_course else None
                results = list(pool.map(self._attempt, self._notebooks))
            except BaseException:
                self._progress = _silent
                pool.shutdown(wait=False, cancel_futures=True)
                self._runner.stop()
                raise
        if errors := [result for result in results if isinstance(result, NotebookError)]:
            raise BuildFailed(errors)
        rendered = [result for result in results if not isinstance(result, NotebookError)]
        if early:
            ledger = early.result()
        else:
            ledger = self._ledger() if assembly.needs_ledger(rendered) else []
        if errors := assembly.broken_links(rendered, ledger):
            raise BuildFailed(errors)
        files = assembly.assemble(rendered, ledger, "Schurly" if self._is_course else title)
        for notebook in rendered:
            source, references = notebook.source, notebook.references
            files[source.download] = sources.for_download(self._notebooks[source])
            self.inputs |= references.inputs
            self.warnings += dict.fromkeys(references.warnings)
            figures = [
                data for name, data in references.files.items() if name.startswith("figures/")
            ]
            weight = sum(map(len, [files[source.page], *figures]))
            if weight > HEAVIEST_PAGE:
                self.warnings.append(
                    f"{source.label}: its page weighs {weight / 1e6:.2f} MB with its figures"
                )
        return files

    def _attempt(self, source: Source) -> NotebookPage | NotebookError:
        from schurly.site.notebook_page import NotebookPage

        notebook = self._notebooks[source]
        try:
            outputs = self._outputs(source, notebook)
            page = NotebookPage(source, notebook, outputs, self._labels, self._pages)
        except NotebookError as error:
            self._progress(source.label, "failed", len(self._notebooks))
            return error
        outcome = "ran" if source.label in self.ran else "unchanged"
        self._progress(source.label, outcome, len(self._notebooks))
        return page

    def _outputs(self, source: Source, notebook: Any) -> list[list[Any]]:
        code = [
            (cell.source, sorted(sources.tags(cell) & {"raises-exception", "skip-execution"}))
            for cell in notebook.cells
            if cell.cell_type == "code"
        ]
        key = fingerprints.digest(self._library, str(source.path), self._is_course, code)
        self.keys.add(key)
        run = None if self._force else self._destination.recall(key)
        if run is None or not fingerprints.unchanged(run["inputs"]):
            run = vars(self._runner.run(source, notebook))
            self._destination.remember(key, run)
            self.ran.append(source.label)
        self.inputs.update(run["inputs"])
        return list(run["outputs"])

    def _ledger(self) -> list[Page]:
        from schurly.site import ledger_pages, statements

        key = fingerprints.digest(self._library, "ledger")
        self.keys.add(key)
        if not self._force and (stored := self._destination.recall(key)):
            return [Page(**page) for page in stored]
        pages = ledger_pages.pages(statements.load_ledger())
        self._destination.remember(key, [dataclasses.asdict(page) for page in pages])
        return pages
