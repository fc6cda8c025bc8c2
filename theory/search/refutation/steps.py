"""Small kernel steps on matrices that are written out entry by entry."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product

from flint import fmpq_mat

from theory.kernel import build
from theory.kernel.exact import Instance
from theory.kernel.matrices import Undefined, is_exact
from theory.kernel.substitution import fresh, substitute
from theory.kernel.syntax import SCALAR, KernelError, Node, Size, count, free_variables, subterms
from theory.kernel.theorem import Theorem
from theory.rewriting import replaced
from theory.search import logic
from theory.search.algebra.alphabet import entry
from theory.search.logic import flipped, gap_of

QUANTIFIERS = ("forall", "exists")


def has_quantifier(formula: Node) -> bool:
    return formula.op in QUANTIFIERS or any(
        has_quantifier(part) for part in formula.args if part.shape is None
    )


def has_sequence(node: Node) -> bool:
    return any(part.op == "sequence" for part in subterms(node))


def is_entrywise(term: Node) -> bool:
    """Whether it is cut into single entries. A size that is written as an integer is not."""
    return {*term.rows, *term.cols} == {1}


def sides(term: Node) -> tuple[int, int]:
    return count(term.rows, {}), count(term.cols, {})


def literal(M: fmpq_mat, like: Node) -> Node:
    """The matrix as a term with the shape of another."""
    if not is_entrywise(like) and not any(M.entries()):
        return build.zeros(like.rows, like.cols)
    rows = [[build.number(x) for x in row] for row in M.tolist()]
    term = rows[0][0] if like.shape == SCALAR else build.block(rows)
    left = [Node("eye", (), (like.rows, term.rows))] * (like.rows != term.rows)
    right = [Node("eye", (), (term.cols, like.cols))] * (like.cols != term.cols)
    return build.mul(*left, term, *right)


def exact_value(term: Node) -> fmpq_mat | None:
    """The value of a term without variables, if it has a rational one."""
    if free_variables(term):
        return None
    try:
        value = Instance({}, {}).value(term)
    except (Undefined, KernelError):
        return None
    return value if is_exact(value) else None


def computed(formula: Node) -> Theorem | None:
    """A formula without variables, if evaluation shows it to be true."""
    try:
        return None if formula.free else Theorem("witness", (), (formula,))
    except KernelError:
        return None


def by_algebra(left: Node, right: Node, *equations: Theorem) -> Theorem:
    """left = right, where their difference is the sum of the equations' own."""
    total = build.add(build.zeros(left.rows, left.cols), *map(gap_of, equations))
    return Theorem("algebra", equations, (build.equal(left, right), total))


def _template(formula: Node, part: Node) -> Callable[[Node], Node]:
    return lambda hole: replaced(formula, {part: hole})


def rewriting(
    goal: Node, next_equation: Callable[[Node], Theorem | None], prove: Callable[[Node], Theorem]
) -> Theorem:
    """Replace left sides by right sides while there are equations, and prove what results."""
    trail = []
    while equation := next_equation(goal):
        template = _template(goal, equation.conclusion.args[0])
        trail.append((equation, template))
        goal = template(equation.conclusion.args[1])
    theorem = prove(goal)
    for equation, template in reversed(trail):
        theorem = logic.rewrite(flipped(equation), theorem, template)
    return theorem


def no_example(existence: Node, prove: Callable[[Node], Theorem]) -> Theorem:
    """Not ∃x. φ, from a proof of ∀x. not φ."""
    never = prove(build.forall(existence.args[0], build.negation(existence.args[1])))
    chosen = fresh(existence.args[0], existence, *never.hypotheses)
    some = logic.assume(existence)
    absurd = logic.modus_ponens(logic.specialise(never, chosen), logic.example(some, chosen))
    return logic.discharge(logic.choose(absurd, (some, chosen)), existence)


def selector(sizes: Sequence[Size], k: int) -> Node:
    """The row of blocks that picks band k."""
    row = [build.zeros(sizes[k], size) for size in sizes]
    return build.block([[*row[:k], build.eye(sizes[k]), *row[k + 1 :]]])


def entrywise(goal: Node, matrices: Iterable[Node], prove: Callable[[Node], Theorem]) -> Theorem:
    """Prove the goal with a scalar variable for each entry of these matrix variables."""
    X = next((x for x in matrices if x.shape != SCALAR and is_entrywise(x)), None)
    if X is None:
        return prove(goal)
    name, rows, cols = str(X).replace("'", "_"), range(len(X.rows)), range(len(X.cols))
    grid = [[fresh(build.scalar(f"{name}_{i}_{j}"), goal) for j in cols] for i in rows]
    entries = {grid[i][j]: entry(X, i, j) for i, j in product(rows, cols)}
    written = build.block(grid)
    general = entrywise(substitute(goal, {X: written}), (x for x in matrices if x is not X), prove)
    equation = logic.identity(substitute(written, entries), X)
    instance = logic.instantiate(general, entries)
    return logic.rewrite(equation, instance, lambda hole: substitute(goal, {X: hole}))
