"""Prove the lemmas that are new or changed, and store them.

    python -m theory.lemmas.build [SUBJECT...] [--again NAME...]

A subject is a module `_SUBJECT.py` of this folder.
"""

from __future__ import annotations

import argparse
import importlib
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from theory.kernel.theorem import steps
from theory.lemmas._library import SOURCES, Source
from theory.proving.proof import StepFailed
from theory.search import library
from theory.writing import write_whole

SUBJECTS = sorted(
    {path.stem[1:] for path in Path(__file__).parent.glob("_[a-z]*.py")} - {"library"}
)


def sources(subject: str) -> dict[str, Source]:
    module = importlib.import_module(f"theory.lemmas._{subject}").__name__
    return {name: source for name, source in SOURCES.items() if source.module == module}


def is_current(lemma: library.StoredLemma, source: Source) -> bool:
    stated = [formula.node for formula in (*source.given, source.goal)]
    return stated == [*lemma.given, lemma.goal]


def _with_users(names: Iterable[str]) -> set[str]:
    found = set(names)
    while more := {x.name for x in library.lemmas().values() if found & {*x.cites}} - found:
        found |= more
    return found


def _prove(name: str, subject: str, source: Source) -> library.StoredLemma | None:
    """What rests on the lemma is set aside meanwhile, so that no proof goes in a circle."""
    stored, start = library.lemmas(), time.process_time()
    aside = {other: stored.pop(other) for other in _with_users([name]) if other in stored}
    try:
        verdict = source.prove()
    except StepFailed as failure:
        print(f"FAILED {name}: {failure}", flush=True)
        return None
    finally:
        stored.update(aside)
    if not verdict or verdict.theorem is None:
        print(f"FAILED {name}: its hypotheses are {verdict.outcome}", flush=True)
        return None
    seconds, size = time.process_time() - start, len(steps(verdict.theorem))
    print(f"{name}: {seconds:.1f} s, {size} steps in all", flush=True)
    given = [formula.node for formula in source.given]
    return library.recorded(name, subject, source.about, source.roles, given, verdict.theorem)


def build(subject: str, again: Iterable[str] = ()) -> bool:
    stored, listed = library.lemmas(), sources(subject)
    own = {name for name, lemma in stored.items() if lemma.subject == subject}
    changed = {x for x in own if x not in listed or not is_current(stored[x], listed[x])}
    for name in sorted(_with_users(changed)):
        if (other := stored.pop(name).subject) != subject:
            print(f"{name} rests on a changed lemma: build {other} --again {name}")
    for name in listed.keys() & stored.keys():
        source = listed[name]
        stored[name] = replace(
            stored[name], subject=subject, about=source.about, roles=source.roles
        )

    def save() -> None:
        text = "".join(stored[name].lines() for name in listed if name in stored)
        write_whole(library.FOLDER / f"{subject}.jsonl", text)

    save()
    for name, source in listed.items():
        if (name in again or name not in stored) and (lemma := _prove(name, subject, source)):
            stored[name] = lemma
            save()
    return listed.keys() <= stored.keys()


def main() -> None:
    parser = argparse.ArgumentParser(description="Prove and store the lemmas that have changed.")
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", default=SUBJECTS)
    parser.add_argument("--again", nargs="+", metavar="NAME", default=(), help="though unchanged")
    options = parser.parse_args()
    results = [build(subject, options.again) for subject in options.subjects]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
