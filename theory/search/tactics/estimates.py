"""Estimating as a person does, for goals that involve norms or eigenvalues."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from theory.anatomy import SIGNS
from theory.kernel import build
from theory.kernel.syntax import SCALAR, Node
from theory.kernel.theorem import Theorem
from theory.search import hooks
from theory.search.algebra import factoring
from theory.search.basics import decrease
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.estimates import reductions, relations
from theory.search.estimates.estimator import Estimator
from theory.search.estimates.measures import measures, stated_measures
from theory.search.logic import is_strict, matrix_of
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.scalars import system
from theory.search.tactics.squares import total

MAX_EFFORT = 2


@hooks.on_term("norm", "sigma_min", "lambda_min", "lambda_max")
def _signs(prover: Reasoner, measure: Node, effort: int) -> None:
    if not effort:
        prover.add_all(relations.sign(prover, measure))


def _sign_of_level(prover: Reasoner, sign: Theorem, t: Node) -> Theorem:
    """t has the sign of t I."""
    name = "pos_of_pd_smul_one" if is_strict(sign) else "nonneg_of_psd_smul_one"
    return cite(prover, name, sign, t=t, n=matrix_of(sign).rows)


@hooks.on_fact("psd", "pd")
def _between(prover: Reasoner, formula: Node, effort: int) -> None:
    """a I ⪯ S ⪯ b I says that a ≤ b."""
    (M,), form = formula.args, prover.alphabet.form
    if effort or M.shape == SCALAR or len(M.rows) > 1 or formula not in prover.premises:
        return
    if not any(atoms and not word for atoms, word in form(M)[0][0]):
        return
    for other in [f for f in prover.premises if f.op in SIGNS and f.args[0].shape == M.shape]:
        if t := prover.alphabet.level(form(build.add(M, *other.args))[0][0]):
            both = sorted((prover.premises[formula], prover.premises[other]), key=is_strict)
            prover.add(_sign_of_level(prover, total(both[::-1]), t))


@hooks.on_fact("psd", "pd")
def _levels(prover: Reasoner, formula: Node, effort: int) -> None:
    """A diagonal block t I of an LMI gives t its sign, and bounds the blocks between two such."""
    (M,) = formula.args
    if effort or len(M.rows) == 1 or formula not in prover.premises:
        return
    if not stated_measures(prover, prover.open_goals[0] if prover.open_goals else formula):
        return
    form, fact = prover.alphabet.form(M), prover.premises[formula]
    places = [k for k, row in enumerate(form) if row[k] and not any(word for _, word in row[k])]

    def principal(*chosen: int) -> Theorem:
        X = factoring.picker(M.rows, list(chosen))
        inner = prover.congruent(fact, X, build.transpose(X))
        part = factoring.part(prover, M, list(chosen), list(chosen))
        return prover.convert(inner, Node(formula.op, (part,)))

    for k in (k for k in places if any(atoms for atoms, _ in form[k][k])):
        prover.add(_sign_of_level(prover, principal(k), prover.alphabet.scalar(form[k][k])))
    for i, j in combinations(places, 2):
        if form[i][j] and form[i][i] == form[j][j]:
            name = f"norm_{'lt' if formula.op == 'pd' else 'le'}_of_{formula.op}_block"
            X = factoring.part(prover, M, [i], [j])
            t = prover.alphabet.scalar(form[i][i])
            prover.add(cite(prover, name, principal(i, j), X=X, t=t))


@hooks.before("psd", "pd")
def by_estimate(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not (stated := stated_measures(prover, goal)) or prover.generation:
        return None
    is_scalar = goal.args[0].shape == SCALAR
    if theorem := prover.by_scalars(goal, 0) if is_scalar else None:
        return theorem
    if is_scalar and prover.by_scalars(build.pd(build.neg(*goal.args)), 0):
        return None
    if effort <= MAX_EFFORT and prover.nesting < 2 and not (effort and prover.doubts(goal)):
        estimator = Estimator(prover, goal, effort)
        if is_scalar:
            estimator.bound_all()
        if theorem := estimator.by_scalars():
            return theorem
    if is_scalar and not prover.nesting and effort <= MAX_EFFORT and not prover.doubts(goal):
        with prover.nested():
            for reduction in reductions.REDUCTIONS:
                with suppress(Stuck):
                    if theorem := reduction(prover, goal, stated, effort):
                        return theorem
    if not prover.nesting:
        reductions.spell_out(prover, stated, effort)
    return None


def _vanishing(prover: Reasoner, goal: Node) -> Iterator[Theorem]:
    """A matrix is zero if its norm is."""
    for size in (x for x in stated_measures(prover, goal) if x.op in ("norm", "fro")):
        if sign := prover.by_scalars(build.psd(build.neg(size)), 0):
            yield cite(prover, f"eq_zero_of_{size.op}_le_zero", sign, X=size.args[0])


def _is_small(prover: Reasoner, size: Node, effort: int) -> Theorem | None:
    """size < 1, if the hypotheses measure each letter of its matrix."""
    stated = [x.args[0] for x in stated_measures(prover, build.FALSE)]
    letters = prover.alphabet.letter_terms
    prover.vouch(*size.args)
    form = prover.tidy(*size.args)
    if size.op == "norm" and not set(letters(form)) <= set(letters(*stated)):
        return None
    with prover.nested():
        return prover.branch().prove(build.pd(build.sub(build.number(1), size)), min(effort, 1))


@hooks.before("equal")
def by_two_bounds(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if goal.args[0].shape != SCALAR and not prover.generation:
        prover.add_all(_vanishing(prover, goal))
    if goal.args[0].shape != SCALAR or not measures(goal) or prover.generation:
        return None
    return prover.equation(goal) or system.by_two_signs(
        prover, goal, lambda x: prover.prove(x, effort)
    )


@hooks.before("invertible")
def by_neumann(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A matrix is invertible if it is near one that is, or if its σmin is positive."""
    (M,) = goal.args
    if M.shape == SCALAR or not (stated := stated_measures(prover, build.FALSE)) or prover.nesting:
        return None
    one = build.eye(M.rows)
    near = [x.args[0] for x in opaque_terms(*stated) if x.op == "inv" and x.shape == M.shape]
    for A in [*near, one] if M.op == "add" or near else ():
        error = build.sub(one, M if A is one else build.mul(build.inv(A), M))
        if small := _is_small(prover, build.norm(error), effort):
            if A is one:
                return prover.convert(cite(prover, "invertible_one_sub", small, A=error), goal)
            return cite(prover, "invertible_of_near", None, small, A=A, E=M)
    if any(x.op == "sigma_min" and x.args[0].shape == M.shape for x in stated):
        with prover.nested():
            sign = prover.branch().prove(build.pd(build.sigma_min(M)), min(effort, 1))
        return sign and cite(prover, "invertible_of_sigma_min_pos", sign, A=M)
    return None


@hooks.before("hurwitz", "schur_stable")
def by_margin(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """Stability from a small norm, or from a Lyapunov decrease that outweighs a perturbation."""
    F, *others = goal.args
    if others or prover.nesting or prover.generation or effort > MAX_EFFORT:
        return None
    if not (stated := stated_measures(prover, build.FALSE)):
        return None
    claims = goal, Node(goal.op, (build.transpose(F),))
    if any(prover.alike(f.conclusion, x, None) for f in prover.known(goal.op) for x in claims):
        return None
    if goal.op == "schur_stable":
        has_radius = any(x.op in ("spectral_radius", "inv") for x in opaque_terms(*stated))
        name = "schur_stable_of_spectral_radius" if has_radius else "schur_stable_of_norm_lt_one"
        size = build.spectral_radius(F) if has_radius else build.norm(F)
        if small := _is_small(prover, size, effort):
            return cite(prover, name, small)
    for P in reductions.lyapunov_matrices(prover, F):
        for suffix, loop in (("_dual", build.transpose(F)), ("", F)):
            estimator = Estimator(prover, build.pd(decrease(goal.op, (loop,), P)), effort)
            if proof := estimator.by_scalars():
                return cite(prover, f"{goal.op}_of_lyapunov{suffix}", None, proof, F=F, P=P)
    return None


@hooks.before("false")
def _absurd(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if not stated_measures(prover, goal) or prover.generation or prover.nesting or effort > 1:
        return None
    estimator = Estimator(prover, goal, effort)
    estimator.bound_all()
    return system.absurdity(estimator.prover, effort)


@hooks.before("hurwitz", "schur_stable", "invertible", "false", "symmetric", "equal")
def _in_matrices(prover: Reasoner, goal: Node, effort: int) -> None:
    is_number = goal.op == "equal" and goal.args[0].shape == SCALAR
    if effort and not prover.generation and not is_number:
        reductions.spell_out(prover, stated_measures(prover, goal), effort - 1)
