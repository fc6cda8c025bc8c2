"""`schurly notes`: run notebooks and write them as a site, or copy the course out for editing."""

from __future__ import annotations

import argparse
import contextlib
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from schurly.commands._ledgers import own_ledger
from schurly.errors import BadInput
from schurly.site import sources


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number from 1 up, not {text!r}")
    return int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="your own folder of notebooks, or one notebook (default: the course)",
    )
    what.add_argument(
        "--copy",
        type=Path,
        metavar="DIR",
        help="build nothing, and copy the course's notebooks to DIR for editing",
    )
    parser.add_argument(
        "--ledger",
        type=Path,
        metavar="FILE.py",
        help="your own ledger, for proof pages and a graph; with no FOLDER, only these are built",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("build/notes"),
        metavar="DIR",
        help="where the site goes (default: %(default)s)",
    )
    parser.add_argument(
        "--jobs", type=_positive, metavar="N", help="notebooks run at once (default: one a core)"
    )
    parser.add_argument(
        "--timeout",
        type=_positive,
        default=sources.DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="the longest that one cell may run (default: %(default)s)",
    )
    again = parser.add_mutually_exclusive_group()
    again.add_argument(
        "--reuse",
        action="store_true",
        help="keep the outputs of a notebook whose code is unchanged, even if its data changed",
    )
    again.add_argument("--force", action="store_true", help="run every notebook (the default)")


def run(options: argparse.Namespace) -> int:
    if options.copy and options.ledger:
        raise BadInput("--copy builds nothing, so it takes no --ledger")
    if options.copy:
        return _copy_course(options.copy)
    from schurly.site import build  # nbconvert is slow to import

    started = time.monotonic()
    own = build.OwnLedger(options.ledger, own_ledger(options.ledger)) if options.ledger else None
    try:
        with _progress() as progress:
            built = build.build(
                options.folder,
                options.out,
                options.jobs,
                options.timeout,
                options.reuse,
                progress,
                own,
            )
    except sources.NotebookError as failure:
        print(f"\n{failure}\n\nThe site in {options.out} was not changed.", file=sys.stderr)
        return 1
    open_rows = [row for row in own.rows.values() if row.status == "unknown"] if own else []
    for warning in [*(f"{row.id} is unknown: {row.fault}" for row in open_rows), *built.warnings]:
        print(f"warning: {warning}", file=sys.stderr)
    seconds = time.monotonic() - started
    if built.notebooks:
        print(f"Ran {len(built.ran)} of {built.notebooks} notebooks in {seconds:.1f} s.")
    print(f"Open {built.index}")
    return 0


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str, str, int], None]]:
    from tqdm import tqdm

    with tqdm(desc="Building", unit=" notebooks", leave=False, disable=None) as bar:

        def report(name: str, outcome: str, total: int) -> None:
            with bar.get_lock():
                bar.total = total
                bar.write(f"{outcome:>9}  {name}", file=sys.stderr)
                bar.update()

        yield report


def _copy_course(folder: Path) -> int:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file; --copy needs a folder")
    course = sources.course_folder()
    copied = 0
    for path in sources.files_under(course):
        target = folder / path.relative_to(course)
        target.parent.mkdir(parents=True, exist_ok=True)
        content = path.read_bytes()
        try:
            with target.open("xb") as file:
                file.write(content)
            copied += 1
        except FileExistsError:
            if not target.is_file() or target.read_bytes() != content:
                print(f"Kept your own {target}, which differs from the course's.")
    quoted = shlex.quote(str(folder))
    print(f"Copied {copied} files to {folder}.")
    print(f"Edit them:  jupyter lab {quoted}\nBuild them: schurly notes {quoted}")
    return 0
