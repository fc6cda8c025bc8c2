"""The kernel's axioms and laws as lemmas, to cite in a proof."""

from __future__ import annotations

from functools import cache

from theory.anatomy import implication
from theory.kernel.axioms import AXIOMS
from theory.kernel.definitions import LAWS
from theory.kernel.theorem import Theorem
from theory.proving.verdict import Verdict
from theory.search import logic


@cache
def axiom(name: str, clause: str | None = None) -> Verdict:
    """One clause of a named axiom. The clause may be left out where there is only one."""
    if name not in AXIOMS:
        raise ValueError(f"there is no axiom {name!r}; there are {', '.join(AXIOMS)}")
    clauses = list(AXIOMS[name].clauses)
    if clause not in clauses and (clause or len(clauses) > 1):
        raise ValueError(f"name one clause of the axiom {name}: {', '.join(clauses)}")
    return _as_lemma(logic.axiom(name, clause or clauses[0]))


@cache
def law(name: str) -> Verdict:
    """One of the laws that say what a notion means, such as `sqrtm_intro`."""
    if name not in LAWS:
        raise ValueError(f"there is no law {name!r}; there are {', '.join(LAWS)}")
    return _as_lemma(logic.law(name))


def _as_lemma(schema: Theorem) -> Verdict:
    given, _ = implication(schema.conclusion)
    return Verdict.of(logic.modus_ponens(schema, *map(logic.assume, given)), given)
