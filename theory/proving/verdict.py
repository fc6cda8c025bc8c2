"""What `prove` answers. The status is read off a theorem that the kernel has just replayed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import sympy
from flint import fmpq_mat

from theory.anatomy import binder, name_of, operands, sides
from theory.explanation.displayed import Displayed
from theory.explanation.document import Block, ProofStep
from theory.explanation.patterns import unmarked
from theory.explanation.proofs import numbered
from theory.explanation.statement import ShownStatement
from theory.kernel import build
from theory.kernel.certificate import Entry
from theory.kernel.exact import Instance
from theory.kernel.syntax import SCALAR, KernelError, Node
from theory.kernel.theorem import Theorem, confirm, steps
from theory.language import printing
from theory.language.terms import Formula, Operand, formula_node
from theory.proving import display, repairs, watching
from theory.proving.storing import replay, write_certificate
from theory.search.counterexample_theorem import (
    Witness,
    exhibited,
    existence,
    ones,
    variables,
    witness_instance,
)

Status = Literal["proved", "refuted", "unknown"]


def witness_values(theorem: Theorem, declared: Iterable[Node] = ()) -> dict[str, Any]:
    """What the last steps of a proof of "there are …" exhibit, by name.

    A value is a SymPy matrix or rational; or the text of a term, if it has no one exact value.
    That of a sequence is the list of the first terms that the proof states. The `declared`
    variables tell a scalar from a matrix that is 1 × 1 only here.
    """
    values: dict[Node, Any] = {}
    theorem = unmarked(theorem)
    while theorem.rule == "choose" and theorem.nodes[0].op == "sequence":
        theorem = unmarked(theorem.premises[1])
    sequences: dict[Node, list[Any]] = {}
    while theorem.rule == "exhibit":
        formula, term = theorem.nodes
        is_sequence = term.op == "sequence"
        values[binder(formula)[0]] = sequences.setdefault(term, []) if is_sequence else _value(term)
        theorem = unmarked(theorem.premises[0])
    if theorem.rule == "witness":
        values |= witness_instance(theorem)[0].values
    if sequences and theorem.rule == "conjunct":
        _, *facts = operands(theorem.premises[0].conclusion, "and")
        for left, right in filter(None, map(sides, facts)):
            for x, terms in sequences.items():
                if left is build.element(x, build.number(len(terms))):
                    terms.append(_value(right))
    by_name = {name_of(x): x for x in declared}
    return {name_of(x): _as_sympy(by_name.get(name_of(x), x), value) for x, value in values.items()}


def _value(term: Node) -> fmpq_mat | str:
    try:
        value = Instance({}, {}).value(term)
    except (KernelError, KeyError):  # it has variables, or a symbolic size
        value = None
    return value if isinstance(value, fmpq_mat) else printing.text(term)


def _as_sympy(variable: Node, value: fmpq_mat | str | list[Any]) -> Any:
    if isinstance(value, list):
        return [_as_sympy(variable, term) for term in value]
    if isinstance(value, str):
        return value
    rationals = [sympy.Rational(int(x.p), int(x.q)) for x in value.entries()]
    if variable.op != "matrix" and variable.shape == SCALAR:
        return rationals[0]
    return sympy.Matrix(value.nrows(), value.ncols(), rationals)


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Displayed):
    """A claim, and the kernel's evidence about it. It is true in Python only if proved.

    `theorem` proves the goal from the hypotheses, or proves that they are contradictory.
    With `instance`, it says that this counterexample exists.
    """

    goal: Formula
    given: tuple[Formula, ...]
    theorem: Theorem | None = None
    instance: Instance | None = None
    left: Formula | None = None  # when unknown: the goal that could not be closed
    tried: str = ""
    status: Status = field(init=False, default="unknown")
    contradictory: bool = field(init=False, default=False)
    axioms: tuple[str, ...] = field(init=False, default=())

    def __post_init__(self) -> None:
        object.__setattr__(self, "given", tuple(self.given))
        goal, given = formula_node(self.goal), [formula_node(formula) for formula in self.given]
        found: dict[str, Any] = {}
        if isinstance(self.instance, Witness):
            statement = existence([*given, build.negation(goal)], ones(self.instance.sizes))
            axioms = confirm(self.instance.theorem, statement, ()).axioms
            found |= {"theorem": self.instance.theorem, "status": "refuted"}
            found["axioms"] = tuple(sorted(axioms))
        elif self.instance is not None:
            theorem = exhibited([*given, build.negation(goal)], self.instance)
            found |= {"theorem": theorem, "status": "refuted"}
        elif self.theorem is not None:
            absurd = self.theorem.conclusion is build.FALSE and goal is not build.FALSE
            sequent = confirm(self.theorem, build.FALSE if absurd else goal, given)
            found |= {"contradictory": True} if absurd else {"status": "proved"}
            found["axioms"] = tuple(sorted(sequent.axioms))
        for name, value in found.items():
            object.__setattr__(self, name, value)
        watching.announce(self)

    @classmethod
    def of(cls, theorem: Theorem, given: Iterable[Node]) -> Verdict:
        """That the theorem's conclusion follows from these hypotheses."""
        return cls(Formula(theorem.conclusion), tuple(map(Formula, given)), theorem)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the evidence alone. Premises go first, so that a long proof does not recurse."""
        is_recomputed = self.instance and not isinstance(self.instance, Witness)
        proof = steps(self.theorem) if self.theorem and not is_recomputed else []
        terms = self.instance.terms if isinstance(self.instance, Witness) else {}
        exact = self.instance and (  # FLINT pickles its numbers, but not its matrices
            self.instance.sizes,
            {x: M.tolist() for x, M in self.instance.values.items()},
            {x: [M.tolist() for M in matrices] for x, matrices in terms.items()},
        )
        return _restored, (self.goal, self.given, proof, exact, self.left, self.tried)

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """Each variable's exact value, where the hypotheses hold and the goal does not."""
        if self.theorem is None or self.status != "refuted":
            return None
        return witness_values(self.theorem, variables(*(x.node for x in (self.goal, *self.given))))

    @property
    def unused(self) -> tuple[Formula, ...]:
        """The hypotheses that the proof does not use: the claim is proved without them too."""
        if self.theorem is None or self.status != "proved":
            return ()
        return tuple(x for x in self.given if x.node not in self.theorem.hypotheses)

    def entry(self, name: str) -> Entry:
        """The evidence, as one theorem of a certificate."""
        if self.theorem is None:
            raise ValueError(f"there is nothing to certify: {self.goal} is unknown")
        given = () if self.status == "refuted" else tuple(formula.node for formula in self.given)
        return Entry(name, given, self.theorem)

    def at(self, images: Mapping[Any, Operand] | None = None, /, **named: Operand) -> Citation:
        """This lemma at particular terms, to cite in another proof: `lemma.at(P=A + B)`."""
        if self.status != "proved":
            raise ValueError(f"only a proved claim can be cited, and {self.goal} is {self.status}")
        return Citation(self, dict(images or {}), named)

    def save(self, path: str | Path, name: str = "claim") -> None:
        """Write the proof or the counterexample as a certificate, for `schurly verify`."""
        save_certificate(path, {name: self})

    @property
    def outcome(self) -> str:
        """The status, with contradictory hypotheses told apart from other unknowns."""
        return "contradictory" if self.contradictory else self.status

    @property
    def summary(self) -> str:
        return f"{self.outcome}: {self.goal}"

    @cached_property
    def statement(self) -> ShownStatement:
        return ShownStatement([formula.node for formula in self.given], self.goal.node)

    @cached_property
    def proof(self) -> list[ProofStep]:
        """The hypotheses and the argument from them, to the goal or to a contradiction."""
        if self.theorem is None or self.status == "refuted":
            return []
        return numbered(self.theorem, self.statement, {}, self.statement.given)

    @cached_property
    def repair(self) -> Verdict | None:
        """A refuted claim, proved with natural extra hypotheses. It is sought when first read."""
        given = [formula.node for formula in self.given]
        found = repairs.repair(self.goal.node, given, self.instance) if self.instance else None
        if found is None:
            return None
        return Verdict(self.goal, (*self.given, *map(Formula, found.added)), found.theorem)

    def blocks(self, proof: bool = True) -> list[Block]:
        if self.instance is not None:
            mended = self.repair.statement if self.repair else None
            return display.refuted(self.statement, self.instance, self.counterexample or {}, mended)
        if self.theorem is None:
            left = self.left.node if self.left is not None and self.left != self.goal else None
            return display.unknown(self.statement, left, self.tried)
        shown = self.proof if proof or self.contradictory else []
        unused = [formula.node for formula in self.unused]
        return display.proved(self.statement, self.contradictory, self.axioms, shown, unused)


def save_certificate(path: str | Path, verdicts: Mapping[str, Verdict]) -> None:
    """Write the evidence for each verdict under its name, for `schurly verify` to replay."""
    if not isinstance(verdicts, Mapping) or not all(
        isinstance(v, Verdict) for v in verdicts.values()
    ):
        raise TypeError('save_certificate takes verdicts by name, as in {"my claim": verdict}')
    if not verdicts:
        raise ValueError("a certificate needs at least one verdict")
    for name in verdicts:
        if not (isinstance(name, str) and name.isprintable()):
            raise ValueError(f"the name of a theorem is one line of text, not {name!r}")
    # What is stored for a false claim is a true theorem, so it must not go by the claim's name.
    prefixes = {"refuted": "counterexample to ", "contradictory": "contradiction in "}
    entries = (v.entry(prefixes.get(v.outcome, "") + name) for name, v in verdicts.items())
    write_certificate(Path(path), entries, "save fewer at a time")


def load_certificate(path: str | Path) -> dict[str, Verdict]:
    """Replay a certificate. Each verdict is a theorem of it, proved as the file states it."""
    return {name: Verdict.of(theorem, given) for name, given, theorem in replay(path)}


def _restored(
    goal: Formula,
    given: tuple[Formula, ...],
    proof: list[Theorem],
    exact: tuple[dict[str, int], dict[Node, Any], dict[Node, Any]] | None,
    left: Formula | None,
    tried: str,
) -> Verdict:
    """The kernel checks the evidence again, as for any new verdict."""
    instance = None
    if exact:
        sizes, values = exact[0], {x: fmpq_mat(M) for x, M in exact[1].items()}
        terms = {x: [*map(fmpq_mat, matrices)] for x, matrices in exact[2].items()}
        instance = Witness(sizes, values, terms, proof[-1]) if proof else Instance(sizes, values)
    return Verdict(goal, given, proof[-1] if proof else None, instance, left, tried)


@dataclass(frozen=True)
class Citation:
    """A lemma, with terms for its variables, dimensions, functions and predicates."""

    lemma: Verdict
    images: Mapping[Any, Operand]
    named: Mapping[str, Operand]
