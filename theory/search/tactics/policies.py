"""Costs of state feedback. Their lemmas give scalar facts, which the scalar prover combines."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import NamedTuple

from theory.anatomy import SIGNS, compares_scalars, occurrences, stripped
from theory.kernel import build
from theory.kernel.build import add, inv, mul, neg, scale, sub, tr, transpose
from theory.kernel.operators import riccati_gain
from theory.kernel.syntax import SCALAR, Node, free_variables, subterms
from theory.kernel.theorem import Theorem
from theory.search import abstraction, basics, hooks, logic
from theory.search.basics import STABILITY
from theory.search.citing import cite, learn, tried
from theory.search.context import Stuck
from theory.search.matching import Matcher, factors, negated, summands
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.scalars import system
from theory.search.tactics import lyapunov

RICCATI = {"care": "lyap", "dare": "dlyap"}
_n, _m = ("n",), ("m",)
_A, _Q, _W = (build.matrix(name, _n, _n) for name in "AQW")
_B, _K, _R = build.matrix("B", _n, _m), build.matrix("K", _m, _n), build.matrix("R", _m, _m)


class Policy(NamedTuple):
    """The gain K, for the loop A − B K and the weight Q + Kᵀ R K."""

    op: str
    A: Node
    B: Node
    Q: Node
    R: Node
    K: Node

    @property
    def letters(self) -> dict[str, Node]:
        return dict(zip("ABQRK", self[1:], strict=True))

    @property
    def loop(self) -> Node:
        return sub(self.A, mul(self.B, self.K))

    @property
    def weight(self) -> Node:
        return add(self.Q, mul(transpose(self.K), self.R, self.K))

    @property
    def value(self) -> Node:
        return Node(self.op, (transpose(self.loop), self.weight))

    @property
    def curvature(self) -> Node:
        through = mul(transpose(self.B), self.value, self.B)
        return add(self.R, through) if self.op == "dlyap" else self.R

    @property
    def slope(self) -> Node:
        ahead = mul(transpose(self.B), self.value, *[self.A] * (self.op == "dlyap"))
        return sub(mul(self.curvature, self.K), ahead)


def _policies(prover: Reasoner, *roots: Node) -> list[Policy]:
    """The gains whose costs the terms are, and those of the Riccati solutions."""
    found, nodes = dict[object, Policy](), subterms(*roots)
    ops, fits = (
        {x.op for x in nodes} & STABILITY.keys(),
        Matcher(prover.are_equal, loose=False).fits,
    )
    for op, feedback in ((op, sign) for op in sorted(ops) for sign in (sub, add)):
        loop, weight = feedback(_A, mul(_B, _K)), add(_Q, mul(transpose(_K), _R, _K))
        patterns = Node(op, (transpose(loop), weight)), tr(mul(weight, Node(op, (loop, _W))))
        for pattern, node in ((p, x) for p in patterns for x in nodes if x.op == p.op):
            if binding := next(fits([(pattern, node)]), None):
                A, B, Q, R, K = (binding.images[x] for x in (_A, _B, _Q, _R, _K))
                policy = Policy(op, A, B if feedback is sub else neg(B), Q, R, K)
                found.setdefault(prover.alphabet.key(policy.value), policy)
    for X in (node for node in nodes if node.op in RICCATI and found):
        A, B, Q, R = X.args
        found[X] = Policy(RICCATI[X.op], A, B, Q, R, riccati_gain(X, A, B, R, X.op == "dare"))
    return list(found.values())


def _focused(prover: Reasoner, goal: Node, *facts: Theorem) -> Theorem:
    """A side condition, from the facts given and the hypotheses about its letters."""
    signs = (fact for formula, fact in prover.premises.items() if formula.op in SIGNS)
    near = [fact for fact in signs if fact.conclusion.free <= goal.free]
    return prover.facts.get(goal) or prover.restarted([*near, *facts], ()).require(goal, 0)


def _step(prover: Reasoner, old: Policy, L: Node, W: Node) -> Theorem | None:
    """What L gains, if it is a natural gradient or a Gauss-Newton step from the policy."""
    written = [factors(stripped(part, "neg"))[0] for part in summands(L)]
    sizes = [reduce(scale, scalars) for scalars in written if scalars]
    sizes = [*sizes, *(scale(build.number(2), t) for t in sizes), build.number(1)]
    G = old.curvature
    curved = logic.conjuncts(cite(prover, f"{old.op}_curvature", **old.letters))[1]
    prover.add(curved)
    for kind, direction in (("natural", old.slope), ("newton", mul(inv(G), old.slope))):
        for t in sizes:
            if moved := prover.equation(build.equal(L, sub(old.K, scale(t, direction)))):
                length = scale(t, build.norm(G)) if kind == "natural" else t
                claims = build.psd(t), build.at_most(length, build.number(2))
                signs = [_focused(prover, claim, curved) for claim in claims]
                name = f"{old.op}_{kind}_step"
                return cite(prover, name, *[None] * 4, *signs, moved, L=L, W=W, t=t, **old.letters)
    return None


@hooks.before(*basics.SOLUTION, first=True)
def by_improvement(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    """A step that lowers the cost of a stabilising gain stabilises too."""
    if prover.nesting or len(goal.args) > 1:
        return None
    loop = stripped(goal.args[0], "transpose")
    for old in _policies(prover, loop):
        fits = Matcher(prover.are_equal, loose=False).fits
        ways = (
            fits([(sign(_A, mul(_B, _K)), loop), (_A, old.A), (_B, B)])
            for sign, B in ((sub, old.B), (add, negated(old.B)))
        )
        for binding in (b for way in ways for b in islice(way, 1) if STABILITY[old.op] == goal.op):
            with prover.nested():
                if found := _step(prover, old, binding.images[_K], build.eye(loop.rows)):
                    stable, better, _ = logic.conjuncts(found)
                    prover.add_all([stable, better])
                    stable = stable if loop is goal.args[0] else lyapunov.transposed(stable)
                    return prover.convert(stable, goal)
    return None


def _covariances(goal: Node, policies: list[Policy]) -> list[Node]:
    """The matrices that the goal weighs a value with, or feeds to a loop."""
    shape, nodes = policies[0].A.shape, subterms(goal)
    traced = [x.args[0] for x in nodes if x.op == "tr" and x.args[0].op == "mul"]
    found = [M for product in traced for M in product.args if len(product.args) == 2]
    found += [x.args[-1] for x in nodes if x.op in STABILITY]
    own = {x for policy in policies for M in policy[1:] for x in free_variables(M)}
    return [W for W in dict.fromkeys(found) if W.shape == shape and not free_variables(W) & own]


def _sign(prover: Reasoner, M: Node) -> Theorem:
    if M.op in STABILITY and build.pd(M) not in prover.facts:
        source = _sign(prover, M.args[1])
        name = f"{source.conclusion.op}_{M.op}"
        return prover.add(cite(prover, name, None, source, F=M.args[0], W=M.args[1]))
    known = prover.facts.get(build.pd(M)) or prover.facts.get(build.psd(M))
    return known or prover.by_squares(build.pd(M), 0) or prover.require(build.psd(M), 0)


def _bounds(prover: Reasoner, measure: Node) -> Iterator[Theorem]:
    """The sign of a norm or a least eigenvalue, and the bounds that hypotheses put on it."""
    (M,), form = measure.args, prover.alphabet.form
    sign = _sign(prover, M)
    for formula, fact in prover.premises.items():
        if formula.op in ("psd", "pd") and formula.args[0].shape == M.shape and len(M.rows) == 1:
            level = form((add if measure.op == "norm" else sub)(formula.args[0], M))[0][0]
            if not level or not (c := prover.alphabet.level(level)):
                continue
            if measure.op == "norm":
                yield cite(prover, "norm_le_of_psd", sign, fact, S=M, P=M, t=c)
            else:
                yield cite(prover, "le_lambda_min", fact, S=M, P=M, t=neg(c))
    least, largest = logic.conjuncts(cite(prover, f"measures_of_{sign.conclusion.op}", sign, S=M))
    yield largest if measure.op == "norm" else least


def _through_greedy(
    prover: Reasoner, policy: Policy, W: Node, measures: list[Node]
) -> Iterator[Theorem]:
    """The optimum costs no more than the greedy gain, which bounds the gap from below."""
    op, L = policy.op, sub(policy.K, mul(inv(policy.curvature), policy.slope))
    with suppress(Stuck):
        if found := _step(prover, policy, L, W):
            stable, loop = logic.conjuncts(found)[0], policy._replace(K=L).loop
            prover.add(stable)
            name = f"{next(x for x in RICCATI if RICCATI[x] == op)}_le_{op}"
            yield from (found, cite(prover, name, L=L, W=W, **policy.letters))
            measures.append(build.lambda_min(Node(op, (loop, W))))
            if op == "dlyap":
                yield cite(prover, "lambda_min_le_dlyap", stable, _sign(prover, W), F=loop, W=W)


def _by_curvature(
    prover: Reasoner, policy: Policy, policies: list[Policy], W: Node, measures: list[Node]
) -> Iterator[Theorem]:
    """How the gradient at a policy bounds what the others can gain."""
    op, E, G, letters = policy.op, policy.slope, policy.curvature, policy.letters
    for curvature in tried(prover, f"{op}_curvature", **letters):
        _, curved, above = logic.conjuncts(curvature)
        prover.add(curved)
        measures.append(build.norm(G))
        S = Node(op, (policy.loop, W))
        yield from tried(prover, "trace_inv_form_bounds", None, above, C=E, D=G, R=policy.R)
        yield from tried(prover, "trace_gram_mul_ge", _sign(prover, S), C=E, S=S)
        if prover.in_play(*RICCATI):
            yield from tried(prover, f"{op}_optimality_gap", W=W, **letters)
        for other in (p for p in policies if p is not policy and p[:5] == policy[:5]):
            yield from tried(prover, f"{op}_gradient_dominance", L=other.K, W=W, **letters)
            with suppress(Stuck):
                yield from filter(None, [_step(prover, policy, other.K, W)])
        if len(policies) == 2 and occurrences(RICCATI, *(p.K for p in policies)):
            yield from _through_greedy(prover, policy, W, measures)


def _facts(prover: Reasoner, policies: list[Policy], W: Node) -> Iterator[Theorem]:
    prover.add(logic.weakened(_sign(prover, W)))
    measures = [build.lambda_min(W), build.lambda_min(policies[0].R)]
    for policy in policies:
        op, S = policy.op, Node(policy.op, (policy.loop, W))
        measures += [build.norm(S), build.lambda_min(S)]
        yield from tried(prover, f"{op}_duality", F=policy.loop, W=W, Q=policy.weight)
        if op == "dlyap":
            yield from tried(
                prover, "lambda_min_le_dlyap", None, _sign(prover, W), F=policy.loop, W=W
            )
        if optima := occurrences(RICCATI, policy.K):
            for same in tried(prover, f"{optima[0].op}_eq_{op}", **policy.letters):
                costs = (tr(mul(X, W)) for X in same.conclusion.args)
                yield prover.plain(same).require(build.equal(*costs))
        elif not occurrences(STABILITY, policy.K):  # not itself a step
            yield from _by_curvature(prover, policy, policies, W, measures)
    for measure in dict.fromkeys(measures):
        with suppress(Stuck):
            yield from _bounds(prover, measure)


@hooks.before("psd", "pd", first=True)
def by_cost_lemmas(prover: Reasoner, goal: Node, effort: int) -> Theorem | None:
    if goal.args[0].shape != SCALAR or prover.nesting or prover.generation or effort > 1:
        return None
    if len(policies := _policies(prover, goal)) < 2:
        return None
    for W in _covariances(goal, policies)[:1]:
        branch = prover.branch()
        with branch.nested():
            facts = [part for fact in _facts(branch, policies, W) for part in logic.conjuncts(fact)]
        facts += prover.premises.values()
        facts += [cite(branch, "fro_sq", X=x.args[0]) for x in opaque_terms(goal) if x.op == "fro"]
        scalar = [fact for fact in facts if compares_scalars(fact.conclusion)]
        return _by_arithmetic(branch, scalar, goal, effort + 1)
    return None


def _by_arithmetic(
    prover: Reasoner, facts: list[Theorem], goal: Node, effort: int
) -> Theorem | None:
    """From just these scalar facts, with a letter for each long trace."""
    formulas = [goal, *(fact.conclusion for fact in facts)]
    prover.admit(*facts)
    inverses = [x for x in opaque_terms(*formulas) if x.op == "inv" and x.shape == SCALAR]
    facts += [prover.use(logic.law("inverse"), None, A=x.args[0]) for x in inverses]
    traces = [x for x in subterms(*formulas[1:]) if x.op == "tr" and x.args[0].op == "mul"]
    traces = [x for x in traces if len(prover.alphabet.poly(x)) > 1]
    letters = abstraction.fresh_letters(traces, [*formulas, *prover.premises])
    context = prover.plain()
    for symmetry in prover.alphabet.symmetry.values():
        context.alphabet.record_symmetry(symmetry)
    for letter in letters.values():  # the earliest atoms are the last to be eliminated
        context.alphabet.form(letter)
    names = [build.equal(letter, trace) for trace, letter in letters.items()]
    parts = (part for fact in (*map(logic.assume, names), *facts) for part in logic.conjuncts(fact))
    context.facts = {part.conclusion: part for part in parts}
    if not (theorem := system.inequality(context, goal, effort)):
        return None
    back = {letter: trace for trace, letter in letters.items()}
    theorem = logic.instantiate(logic.discharge(theorem, *names), back, prover.vouch(*traces))
    return logic.modus_ponens(theorem, *map(prover.definedness, traces))


@hooks.on_term(*RICCATI)
def stationary_gains(prover: Reasoner, optimum: Node, effort: int) -> None:
    """A gain at which the gradient vanishes is the optimal one."""
    equations = [f for f in prover.premises if f.op == "equal"]
    for policy in _policies(prover, *equations) if not effort else ():
        sources = [x.args[1] for x in opaque_terms(*equations) if x.op == policy.op]
        for W in (W for W in sources if policy.K not in subterms(W)):
            learn(prover, f"{policy.op}_optimal_of_stationary", W=W, **policy.letters)
