"""How the exponentials in play relate. What each says alone comes from the library's roles."""

from __future__ import annotations

from functools import reduce
from itertools import product

from flint import fmpq

from theory.kernel import build
from theory.kernel.normal import is_opaque
from theory.kernel.syntax import SCALAR, Node, Shape, free_variables, is_natural
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.algebra.alphabet import cells
from theory.search.citing import learn
from theory.search.matching import factors
from theory.search.reasoner import Reasoner

FEW = 5


def _length(prover: Reasoner, term: Node) -> tuple[int, fmpq]:
    sizes = [abs(c) for *_, poly in cells(prover.remainder(term)) for c in poly.values()]
    return len(sizes), sum(sizes, fmpq())


def _relate(prover: Reasoner, whole: Node, part: Node, others: list[Node]) -> None:
    """Split off one exponent from another, where what is left is simpler or in play."""
    rest = prover.tidy(build.sub(whole, part))
    if prover.is_zero(rest) or prover.is_zero(part):
        return
    is_simpler = max(_length(prover, rest), _length(prover, part)) < _length(prover, whole)
    if prover.is_zero(build.add(whole, part)):
        learn(prover, "expm_mul_expm_neg", A=part)
    elif is_simpler or any(prover.are_equal(other, rest) for other in others):
        learn(prover, "expm_add", A=part, F=rest)
        learn(prover, "expm_add", A=rest, F=part)


def _operands(prover: Reasoner, op: str, shape: Shape | None) -> list[Node]:
    """Of the first few terms in play with this operator, since each pair of them is compared."""
    return [x.args[0] for x in prover.in_play(op) if x.args[0].shape == shape][:FEW]


def _of_number(prover: Reasoner, s: Node, effort: int) -> None:
    for other in _operands(prover, "expm", SCALAR):
        for a, b in ((s, other), (other, s)) if other is not s else ():
            learn(prover, "exp_mono", a=a, b=b)
            for name in ("exp_strict_mono", "exp_tangent") if effort else ():
                learn(prover, name, a=a, b=b)
    for a in _operands(prover, "logdet", SCALAR):
        for name in ("exp_le_of_le_log", "le_exp_of_log_le", "exp_mul_le_one", "fenchel_young_exp"):
            learn(prover, name, a=a, s=s)


def _of_matrix(prover: Reasoner, A: Node, effort: int) -> None:
    rates = _operands(prover, "expm", SCALAR)
    learn(prover, "expm_transpose", A=A)
    for places in (x for pair in factoring.halves(A.rows) for x in pair):
        X, D = factoring.picker(A.rows, places), factoring.part(prover, A, places, places)
        learn(prover, "expm_intertwine", A=A, X=X, D=D)
        learn(prover, "expm_intertwine", A=D, X=build.transpose(X), D=A)
    equations = [fact for fact in prover.premises if fact.op == "equal"]
    exponents = _operands(prover, "expm", A.shape)
    letters = free_variables(A).union(*map(free_variables, (*equations, *exponents)))
    for X in [A, *sorted((x for x in letters if x.op == "matrix" and x.rows == A.cols), key=str)]:
        for other in _operands(prover, "expm", (X.cols, X.cols)):
            learn(prover, "expm_intertwine", A=A, X=X, D=other)
    for a in rates if build.norm(build.expm(A)) in prover.terms else ():
        learn(prover, "norm_expm_le", effort=effort, A=A, a=a)
    weights = [f.args[0] for f in prover.facts if f.op == "pd" and is_opaque(f.args[0])]
    for P in [P for P in weights if P.shape == A.shape and P.op != "expm"][:FEW]:
        for a in rates:
            learn(prover, "lyapunov_expm", effort=effort, A=A, P=P, a=a)
        for name in ("lyapunov_expm_le", "lyapunov_expm_lt"):
            learn(prover, name, effort=effort, A=A, P=P)
    if effort:
        learn(prover, "one_add_le_expm", S=A)


@hooks.on_term("expm")
def relations(prover: Reasoner, term: Node, effort: int) -> None:
    (own,) = term.args
    alike = _operands(prover, "expm", own.shape)
    if effort > 1 or own not in alike:
        return
    for other in alike:
        if prover.first_time("exponents", frozenset((own, other))):
            _relate(prover, own, other, alike)
            _relate(prover, other, own, alike)
    (_of_number if own.shape == SCALAR else _of_matrix)(prover, own, effort)


@hooks.on_term("logdet")
def logarithm_of_product(prover: Reasoner, term: Node, effort: int) -> None:
    def split(number: Node) -> None:
        scalars, matrices = factors(number)
        if number.op == "inv":
            learn(prover, "logdet_inv", P=number.args[0])
            split(number.args[0])
        elif len(scalars) > 1 and not matrices:
            first, rest = scalars[0], reduce(build.scale, scalars[1:])
            learn(prover, "log_mul", a=first, b=rest)
            split(first)
            split(rest)

    if term.args[0].shape == SCALAR:
        split(term.args[0])


@hooks.on_term("logdet")
def rational_bounds(prover: Reasoner, term: Node, effort: int) -> None:
    """Closer bounds than the tangents give, on the logarithms that the claim itself has."""
    (a,) = term.args
    if effort == 1 and free_variables(a) and a in _operands(prover, "logdet", SCALAR)[:2]:
        for rule, side in product(("midpoint", "trapezoid"), ("one_le", "le_one")):
            learn(prover, f"log_{rule}_of_{side}", a=a)
        learn(prover, "quadratic_le_log", a=a)


@hooks.on_term("power")
def comparisons(prover: Reasoner, term: Node, effort: int) -> None:
    """How a power compares with the exponentials, logarithms and powers in play."""
    base, exponent = term.args
    in_play = {other.op for other in prover.terms if other.shape == SCALAR}
    if not is_natural(exponent):
        return
    if base.op == "spectral_radius":
        learn(prover, "spectral_radius_pow_le_norm", A=base.args[0], k=exponent)
    if base.op == "expm":
        learn(prover, "expm_nsmul", A=base.args[0], k=exponent)
    elif base.shape == SCALAR and in_play & {"expm", "logdet"}:
        learn(prover, "pow_le_exp", a=base, k=exponent)
        if build.logdet(base) in prover.terms:
            learn(prover, "pow_eq_exp", a=base, k=exponent)
    for other in [x for x in prover.terms if x.op == "power" and x is not term][:FEW]:
        if term.shape == other.shape == SCALAR and other.args[1] is exponent:
            learn(prover, "pow_le_pow_left", a=base, b=other.args[0], k=exponent)
        elif term.shape == SCALAR and other.args[0] is base and is_natural(other.args[1]):
            learn(prover, "pow_le_pow_of_le_one", a=base, k=other.args[1], N=exponent)


@hooks.on_term("norm")
def norm_of_power(prover: Reasoner, term: Node, effort: int) -> None:
    (M,) = term.args
    if M.op == "power" and is_natural(M.args[1]):
        learn(prover, "norm_pow_le", A=M.args[0], k=M.args[1])
