"""What `prove` answers. The status is read off a theorem that the kernel has just replayed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy

from theory.formulas import Formula, formula_node
from theory.kernel import build
from theory.kernel.certificate import Entry
from theory.kernel.exact import Instance
from theory.kernel.substitution import resize
from theory.kernel.syntax import Node, dimensions
from theory.kernel.theorem import Theorem, confirm
from theory.terms import Operand

Status = Literal["proved", "refuted", "unknown"]


def variables(*formulas: Node) -> list[Node]:
    return sorted({x for formula in formulas for x in formula.free}, key=lambda x: x.data[0])


def exhibited(formulas: Iterable[Node], instance: Instance) -> Theorem:
    """The kernel's theorem that the formulas hold together at this instance."""
    body = build.conjunction(*formulas)
    bound, values = variables(body), []
    for variable in reversed(bound):
        body = build.exists(variable, body)
    for variable in bound:
        values.append(tuple((int(x.p), int(x.q)) for x in instance.values[variable].entries()))
    statement = resize(body, {dim: (instance.sizes[dim],) for dim in dimensions(body)})
    return Theorem("witness", (), (statement,), tuple(values))


def witness_values(theorem: Theorem) -> dict[str, Any]:
    """The values in a `witness` step, by name, as SymPy matrices and rationals."""
    values, formula = {}, theorem.conclusion
    for entries in theorem.data:
        variable, formula = formula.args
        rationals = [sympy.Rational(*entry) for entry in entries]
        matrix = sympy.Matrix(sum(variable.rows), sum(variable.cols), rationals)
        values[variable.data[0]] = rationals[0] if variable.op == "scalar" else matrix
    return values


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """A claim, and the kernel's evidence about it. It is true in Python only if proved.

    `theorem` proves the goal from the hypotheses, or proves that they are contradictory.
    With `instance`, it is the kernel's check of that counterexample.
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
        goal, given = formula_node(self.goal), [formula_node(formula) for formula in self.given]
        found: dict[str, Any] = {"given": tuple(self.given)}
        if self.instance is not None:
            theorem = exhibited([*given, build.negation(goal)], self.instance)
            found |= {"theorem": theorem, "status": "refuted"}
        elif self.theorem is not None:
            absurd = self.theorem.conclusion is build.FALSE and goal is not build.FALSE
            sequent = confirm(self.theorem, build.FALSE if absurd else goal, given)
            found |= {"contradictory": True} if absurd else {"status": "proved"}
            found["axioms"] = tuple(sorted(sequent.axioms))
        for name, value in found.items():
            object.__setattr__(self, name, value)

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """Each variable's exact value, where the hypotheses hold and the goal does not."""
        return witness_values(self.theorem) if self.theorem and self.status == "refuted" else None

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

    def __repr__(self) -> str:
        return f"{self.status}: {self.goal}"


@dataclass(frozen=True)
class Citation:
    """A lemma, with terms for its variables, dimensions, functions and predicates."""

    lemma: Verdict
    images: Mapping[Any, Operand]
    named: Mapping[str, Operand]
