"""Gradient descent on LQR converges, as the cost is smooth and gradient dominant."""

from functools import cache

from theory import lemmas
from theory.declaring.abstract import inner
from theory.language.formulas import defined, equal, exists, forall, implies
from theory.language.operators import define, fro
from theory.language.terms import Formula, Term, matrix, natural, scalar, sequence, term
from theory.lemmas.steps import reverse
from theory.paper.constants import gradient_dominance
from theory.paper.optimum import stabilised
from theory.paper.regulator import Regulator, a, eta, in_both, weights
from theory.paper.smoothness import (
    WHERE,
    L,
    c,
    g,
    gradient_bound,
    section,
    signs_of_constants,
    slope,
    smooth,
    smoothness,
)
from theory.problems.lqr import K, n, p
from theory.proving.axioms import law
from theory.proving.deciding import prove
from theory.proving.proof import Proof
from theory.proving.verdict import Verdict


def factor(time: Regulator) -> Term:
    """What one step leaves of the gap, at most."""
    return term(1) - eta * time.dominance / 2


@in_both(
    section,
    "step",
    WHERE,
    "A gradient step of size η ≤ 1/L stabilises, and lowers the cost by η ‖∇J‖²/2",
    "L > 0 depends on the level and the data alone. So a backtracking line search that asks "
    "for at most this decrease ends, at the latest once η ≤ 1/L.",
)
def step(time: Regulator) -> Verdict:
    constant, gradient, G = smoothness(time), time.gradient(K), matrix("G", p, n)
    proof = Proof(time.on_sublevel_set)
    proof.cite(signs_of_constants(time))
    proof.cite(gradient_bound(time))
    short = proof.suppose(eta > 0, eta <= 1 / constant)

    move, J, J1 = -(eta * G), scalar("J"), scalar("J'")
    generic = Proof([eta > 0, eta <= 1 / L, L > 0, fro(G) <= g])
    product = generic.have(eta * L <= 1, generic.given[:3])
    sizes = [
        generic.cite(x) for x in (lemmas.fro_neg.at(X=eta * G), lemmas.fro_smul.at(X=G, t=eta))
    ]
    length = generic.have(equal(fro(move), eta * fro(G)), sizes)
    within = generic.have(
        L * (eta * fro(G)) <= g, [product, fro(G) <= g, generic.cite(lemmas.fro_nonneg.at(X=G))]
    )
    within = generic.have(L * fro(move) <= g, [within, length])
    after = generic.suppose(J + inner(G, move) + L * fro(move) ** 2 / 2 >= J1)
    lower = after.have(
        J - eta * fro(G) ** 2 + L * eta**2 * fro(G) ** 2 / 2 >= J1,
        [after.rewrite(after.given[0], length), after.cite(lemmas.fro_sq.at(X=G))],
    )
    lower = after.conclude(
        after.have(J - eta * fro(G) ** 2 / 2 >= J1, [lower, product, eta > 0]), forall=[J1]
    )
    lemma = generic.qed(within, lower)

    _, falls = short.cite(lemma.at(G=gradient, L=constant, g=slope, J=time.J(K))).parts
    stable, _ = short.cite(smooth(time).at(Delta=move.subs(G, gradient))).parts
    fallen = short.apply(falls, time.J(K - eta * gradient))
    descent = short.conclude(stable.formula & fallen.formula, forall=[eta])
    return proof.qed(constant > 0, descent)


gains, K0, k, N = sequence("K", p, n), matrix("K_0", p, n), natural("k"), natural("N")


def descends(time: Regulator) -> Formula:
    """The recursion. It speaks only of stabilising iterates, so it does not assume that all are."""
    following = equal(gains[k + 1], gains[k] - eta * time.gradient(gains[k]))
    return forall(k, implies(time.stabilises(gains[k]), following))


@cache
def _contracts(time: Regulator) -> Verdict:
    after = K - eta * time.gradient(K)
    proof = Proof([*time.on_sublevel_set, eta > 0, eta <= 1 / smoothness(time)])
    stable = proof.apply(proof.cite(step(time)).parts[1], eta).parts[0]
    proof.cite(gradient_dominance(time))
    J, J1, best = scalar("J"), scalar("J'"), scalar("J_star")
    lemma = prove(
        (a >= J1) & (J1 - best <= (1 - eta * c / 2) * (J - best)),
        [J - eta * g**2 / 2 >= J1, c * (J - best) <= g**2, eta > 0, a >= J],
    )
    images = {J: time.J(K), J1: time.J(after), best: time.J(time.optimal), c: time.dominance}
    within, closer = proof.cite(lemma.at(images, g=fro(time.gradient(K)))).parts
    return proof.qed(stable, within, closer)


@in_both(
    section,
    "convergence",
    WHERE,
    "Gradient descent with a constant step converges to the optimal cost at a linear rate",
    "From any stabilising K₀, with any η up to 1/L at the level J(K₀). The recursion is "
    "assumed only at iterates that stabilise, and all of them are proved to.",
    kept=lambda time: time.kept(K0),
)
def convergence(time: Regulator) -> Verdict:
    start = {K: K0, a: time.J(K0)}
    constant, rho = smoothness(time).subs(start), define("rho", factor(time).subs(start))
    chosen, begins = [eta > 0, eta <= 1 / constant], equal(gains[0], K0)
    proof = Proof([*weights, time.stabilises(K0), *chosen, begins, descends(time)])
    proof.have(time.J(K0) <= start[a], [time.stabilises(K0)])
    proof.cite(signs_of_constants(time).at(start))
    proof.cite(stabilised(time).at(K=K0))
    below = 1 - eta * c / 2
    unit = prove((below >= 0) & (below < 1), [eta > 0, eta <= 1 / L, c > 0, c <= 2 * L])
    proof.cite(unit.at(c=time.dominance.subs(start), L=constant))

    invariant = time.stabilises(gains[k]) & (time.J(gains[k]) <= start[a])
    first = proof.have(invariant.subs(k, 0), [begins, time.stabilises(K0), time.J(K0) <= start[a]])
    proof.have(defined(time.gap(gains[0])), [first, time.stabilises(time.optimal)])
    now = proof.suppose(invariant)
    found = now.cite(_contracts(time).at({K: gains[k], a: start[a]}))
    following = now.apply(descends(time), k)
    moved = now.rewrite(found, reverse(now, following)).parts
    now.conclude((moved[0].formula & moved[1].formula) & moved[2].formula, forall=[k])
    always = proof.rate(time.gap(gains[k]), rho, k, invariant)
    at_n = proof.suppose()
    at_n.rewrite(at_n.apply(always, N), begins)
    close = time.gap(gains[N]) <= rho**N * time.gap(K0)
    every = at_n.conclude(time.stabilises(gains[N]) & close, forall=[N])
    return proof.qed(rho >= 0, rho < 1, every)


@in_both(
    section,
    "iterates",
    WHERE,
    "The recursion of gradient descent has a solution from every start",
    "So the hypotheses of the convergence theorem can always be met.",
    kept=lambda time: {},
)
def iterates(time: Regulator) -> Verdict:
    proof = Proof()
    recursion = law("recursion").at(X=K0, f=lambda _, gain: gain - eta * time.gradient(gain))
    first, rule = proof.obtain(proof.cite(recursion), gains).parts
    now = proof.suppose(time.stabilises(gains[k]))
    follows = now.conclude(now.apply(rule, k, using=now.given), forall=[k])
    goal = exists(gains, equal(gains[0], K0) & descends(time))
    return proof.qed(proof.exhibit(goal, gains, using=[first, follows]))
