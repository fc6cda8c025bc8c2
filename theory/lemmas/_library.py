"""How a lemma is written down, and the variables that the lemmas share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from inspect import currentframe
from traceback import walk_stack

from theory.language.terms import Formula, Term, dims, eye, matrix, natural, scalar
from theory.lemmas.steps import inducted
from theory.proving.axioms import law
from theory.proving.hints import Hint
from theory.proving.proof import Fact, Proof, Using
from theory.proving.verdict import Citation, Verdict

SECONDS = 60  # for each step: far more than any needs, so that a busy machine changes nothing

n, m = dims("n m")
A, E, F, P, Q, S, V, W = (matrix(name, n, n) for name in "AEFPQSVW")
B, U, X, Y = (matrix(name, n, m) for name in "BUXY")
C, K, L = (matrix(name, m, n) for name in "CKL")
D, R = (matrix(name, m, m) for name in "DR")
x = matrix("x", n, 1)
a, b, c, s, t = map(scalar, "abcst")
j, k, N = map(natural, "jkN")
I, J = eye(n), eye(m)

Steps = Callable[[Proof], Fact | Using]
Cited = Callable[[], Iterable[Citation | Verdict]]  # put off, as a lemma may not be proved yet


@dataclass(frozen=True)
class Source:
    about: str
    goal: Formula
    given: Sequence[Formula]
    roles: Sequence[str]
    steps: Steps
    module: str

    def prove(self) -> Verdict:
        proof = Proof(self.given, SECONDS)
        last = self.steps(proof)
        return proof.qed(proof.have(self.goal, [last] if isinstance(last, Fact) else last))


SOURCES: dict[str, Source] = {}


def proved(
    name: str, about: str, goal: Formula, *given: Formula, roles: str = ""
) -> Callable[[Steps], None]:
    """List a lemma with its steps. The goal follows from the facts returned, or from them all."""

    def listed(steps: Steps) -> None:
        if name in SOURCES:
            raise ValueError(f"two lemmas are named {name}")
        callers = (frame.f_globals["__name__"] for frame, _ in walk_stack(currentframe()))
        module = next(caller for caller in callers if caller != __name__)
        SOURCES[name] = Source(about, goal, given, roles.split(), steps, module)

    return listed


def lemma(
    name: str,
    about: str,
    goal: Formula,
    *given: Formula,
    hints: Sequence[Hint] = (),
    roles: str = "",
) -> None:
    """List a lemma that the search proves in one step."""
    proved(name, about, goal, *given, roles=roles)(lambda proof: proof.have(goal, hints=hints))


def corollary(
    name: str, about: str, goal: Formula, *given: Formula, roles: str = ""
) -> Callable[[Cited], None]:
    """List a lemma that follows at once from others."""

    def listed(cited: Cited) -> None:
        @proved(name, about, goal, *given, roles=roles)
        def _(proof: Proof) -> None:
            for other in cited():
                proof.cite(other)

    return listed


def inductive(
    name: str,
    about: str,
    goal: Formula,
    *given: Formula,
    bases: Sequence[Term],
    at_zero: Cited = tuple,
    at_k: Cited = tuple,
    roles: str = "",
) -> None:
    """List a lemma by induction on k, from the powers of these bases and the lemmas cited."""

    @proved(name, about, goal, *given, roles=roles)
    def _(proof: Proof) -> Fact:
        starts = [*(law("power_zero").at(A=base) for base in bases), *at_zero()]
        proof.have(goal.subs(k, 0), [*given, *map(proof.cite, starts)])
        step = proof.suppose(goal)
        laws = [*(law("power_successor").at(A=base) for base in bases), *at_k()]
        facts = [step.cite(other, given) for other in (*laws, law("natural_nonneg"))]
        return proof.apply(inducted(proof, step, k, *given, *facts), k)
