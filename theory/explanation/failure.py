"""What exactly goes wrong with a goal at a counterexample."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from flint import fmpq, fmpq_mat

from theory.anatomy import binding, conditional, denied
from theory.explanation.document import Maths, Sentence, as_matrix, equated, exact
from theory.explanation.statement import typical
from theory.kernel.exact import Instance
from theory.kernel.matrices import Matrix, Undefined, assembled, identity, is_exact, power
from theory.kernel.syntax import RELATIONS, KernelError, Node, condition, partial_terms
from theory.rewriting import transposed

Show = Callable[[Node], Maths]


def _undefined_term(formula: Node, instance: Instance) -> Node | None:
    for term in partial_terms(formula):
        try:
            instance.value(term)
        except Undefined:
            return term
    return None


def _truth(formula: Node, instance: Instance) -> bool | None:
    """What evaluation shows, if anything. A quantified variable may have a value that fails."""
    if universal := binding(formula, "forall"):
        return False if _truth(universal[1], instance) is False else None
    if formula.op == "and":
        parts = {_truth(part, instance) for part in formula.args}
        return False if False in parts else None if None in parts else True
    if both := conditional(formula):
        premise, conclusion = (_truth(part, instance) for part in both)
        return True if premise is False or conclusion else conclusion if premise else None
    try:
        return instance.holds(formula)
    except KernelError:
        return None


def failure(goal: Node, instance: Instance, show: Show) -> list[Sentence]:
    """Sentences on a goal that is false at the instance."""
    if goal.op == "and":
        false, unsure = ([x for x in goal.args if _truth(x, instance) is t] for t in (False, None))
        culprits = false or unsure * (len(unsure) == 1)
        return failure(culprits[0], instance, show) if culprits else []
    if both := conditional(goal):
        premise, conclusion = both
        first = denied(premise)  # of two alternatives, neither of which holds
        start = failure(first, instance, show) if first else [[show(premise), " holds"]]
        return [*start, *failure(conclusion, instance, show)]
    if bound := binding(goal, "exists", "forall"):
        x, body = bound
        if goal.op == "exists":
            return [["it is proved that there is no such ", show(typical(x))]]
        if x not in instance.values or _truth(body, instance) is not False:
            return [["it is proved to fail for some ", show(typical(x))]]
        taken = equated(show(x), exact(instance.values[x]))
        return [["take ", taken], *failure(body, instance, show)]
    if goal.op not in RELATIONS or _truth(goal, instance) is not False:
        return []
    if term := _undefined_term(goal, instance):
        needed = condition(term)
        reasons = failure(needed, instance, show) if needed else []
        return [[show(term), " is undefined"], *reasons]

    def valued(term: Node) -> Maths:
        value = instance.value(term)
        if is_exact(value):
            return equated(show(term), exact(value))
        rounded = as_matrix([[*map(_decimal, row)] for row in _floats(value)])
        return show(term).then(f" ≈ {rounded.text}", rf" \approx {rounded.latex}")

    if goal.op == "equal":
        return [[valued(side)] for side in goal.args if side.op not in ("zeros", "eye", "number")]
    values = [instance.value(term) for term in goal.args]
    defect = _DEFECTS[goal.op](*values) if goal.op in _DEFECTS else ["the relation fails"]
    if len(goal.args) > 1 or goal.op not in _DEFECTS:
        is_dual = all(term.op == "transpose" for term in goal.args)  # as "observable" is written
        return [*([valued(transposed(term) if is_dual else term)] for term in goal.args), defect]
    return [[*map(valued, goal.args), *defect]]


def _floats(M: Matrix) -> np.ndarray:
    """An entry whose enclosure holds 0 is shown as 0, and not as rounding error."""
    return np.array([[float(x) if x != 0 else 0.0 for x in row] for row in M.tolist()])


def _decimal(x: float, digits: int = 6) -> Maths:
    text = f"{x + 0.0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    latex = rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else text
    return Maths(text.replace("-", "−"), latex)


def _indefinite(M: Matrix, strict: bool) -> Sentence:
    if M.nrows() == 1:
        return [" is not positive" if strict else " is negative"]
    if any(x != 0 for x in (M - M.transpose()).entries()):
        return [" is not symmetric"]
    if not is_exact(M):
        return [" has the eigenvalue ", _decimal(np.linalg.eigvalsh(_floats(M))[0], 4)]
    x = _bad_direction(M)
    vector = exact(x.transpose()).then("ᵀ", r"^{\top}")
    return [" has the quadratic form ", exact(x.transpose() * M * x), " at ", vector]


def _unstable(M: Matrix, *other_loops: Matrix, discrete: bool) -> Sentence:
    if other_loops:
        return ["these are not mean-square stable"]
    if is_exact(M):
        roots = [complex(root.mid()) for root, _ in M.charpoly().complex_roots()]
    else:
        roots = [*map(complex, np.linalg.eigvals(_floats(M)))]
    worst = max(roots, key=lambda z: (abs(z) if discrete else z.real, z.imag))
    value, swing = _decimal(worst.real, 4), _decimal(abs(worst.imag), 4)
    if worst.imag:
        value = value.then(f" ± {swing.text}i", rf" \pm {swing.latex}i")
    return [" has the eigenvalue ", value]


def _uncontrollable(A: fmpq_mat, B: fmpq_mat) -> Sentence:
    rank = assembled([[power(A, k) * B for k in range(A.nrows())]]).rank()
    return [f"their Kalman matrix has rank {rank}, and not {A.nrows()}"]


_DEFECTS: dict[str, Callable[..., Sentence]] = {
    "symmetric": lambda M: [" is not symmetric"],
    "psd": partial(_indefinite, strict=False),
    "pd": partial(_indefinite, strict=True),
    "invertible": lambda M: [] if M.nrows() == 1 else [" is singular"],
    "hurwitz": partial(_unstable, discrete=False),
    "schur_stable": partial(_unstable, discrete=True),
    "controllable": _uncontrollable,
    "stabilisable": lambda A, B: ["no gain moves a mode with real part 0 or more"],
    "schur_stabilisable": lambda A, B: ["no gain moves a mode of modulus 1 or more"],
}


def _bad_direction(M: fmpq_mat) -> fmpq_mat:
    """An integer x with xᵀM x < 0, or else a nonzero one with xᵀM x = 0, for M not definite."""
    size = M.nrows()
    basis = [fmpq_mat(size, 1, column) for column in identity(size).tolist()]

    def form(x: fmpq_mat, y: fmpq_mat) -> fmpq:
        return (x.transpose() * M * y)[0, 0]

    while positive := [x for x in basis if form(x, x) > 0]:
        if any(form(x, x) < 0 for x in basis):
            break
        pivot = positive[0]
        basis = [x - pivot * (form(x, pivot) / form(pivot, pivot)) for x in basis if x is not pivot]
    pairs = [x + y * sign for x in basis for y in basis if x is not y for sign in (1, -1)]
    best = min([*basis, *pairs], key=lambda x: form(x, x) >= 0)
    return fmpq_mat(best.numer_denom()[0])
