"""The long version's distributed control, for any quadratically invariant subspace and horizon."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from theory.anatomy import operands
from theory.declaring.parameterisation import Parameterisation
from theory.language.formulas import all_of, defined, invertible, psd, schur_stable
from theory.language.terms import Operand, Term, eye, matrix
from theory.paper.catalogue import Section
from theory.paper.worked import with_names, within_subspace
from theory.problems.qi import (
    G,
    H,
    K,
    Q,
    R,
    W,
    Y,
    allowed,
    change,
    invariant,
    m,
    p,
    past_y,
    problem,
    subspace,
    timing,
    youla,
)
from theory.problems.sls import causal, steps
from theory.proving.axioms import axiom
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("qi")
structure = [subspace, invariant, *timing]
STRUCTURE = {
    str(formula): "It says what the subspace and the stacked matrices are." for formula in structure
}


def _member(fact: Fact) -> Term:
    """The matrix that is allowed."""
    (member,) = operands(fact.formula.node, "predicate")
    return Term(member)


def _combination(proof: Proof, result: Term, first: Term, *rest: tuple[Operand, Term]) -> Fact:
    """The result is allowed, as it is the first matrix plus multiples of the others."""
    for factor, other in rest:
        fact = proof.apply(subspace, first, other, factor, using=[allowed(first), allowed(other)])
        first = _member(fact)
    return proof.have(allowed(result), [fact])


def _symmetrised(proof: Proof, X: Term, W: Term) -> Term:
    """X H W + W H X is allowed: polarise X H X."""
    _combination(proof, X + W, X, (1, W))
    whole, *parts = (_member(proof.apply(invariant, x, using=[allowed(x)])) for x in (X + W, X, W))
    result = X * H * W + W * H * X
    _combination(proof, result, whole, *((-1, part) for part in parts))
    return result


@section.theorem(
    "qi.two-sided",
    "long version, 6.1",
    "The subspace is closed under W ↦ (I + G H) W (I + H G)",
    "By polarisation of quadratic invariance.",
    kept=STRUCTURE,
)
def two_sided() -> Verdict:
    proof = Proof([subspace, invariant, allowed(G), allowed(W)])
    once = _symmetrised(proof, G, W)
    twice, squared = _symmetrised(proof, G, once), _symmetrised(proof, G * H * G, W)
    half = Fraction(1, 2)
    result = (eye(p) + G * H) * W * (eye(m) + H * G)
    return proof.qed(_combination(proof, result, W, (1, once), (half, twice), (-half, squared)))


@section.theorem(
    "qi.bijection",
    "long version, 6.1",
    "G (I + H G)⁻¹ exists and stays in the subspace",
    "With −K for G, this is also the way back: K (I − H K)⁻¹.",
    kept=STRUCTURE,
)
def bijection() -> Verdict:
    proof = Proof([*structure, allowed(G)])
    starts, ends, delays, all_causal = timing
    strict = proof.have(
        causal(H * G, past_y, past_y, delay=1), [delays, proof.apply(all_causal, G)]
    )
    stable = proof.cite(axiom("nilpotent").at(Pi=past_y, A=H * G, N=steps), [starts, ends, strict])
    F = matrix("F", m, m)
    right = proof.cite(prove(invertible(eye(m) + F), [schur_stable(F)]).at(F=H * G), [stable])
    left = proof.have(invertible(eye(p) + G * H), [right])
    inside = proof.suppose(allowed(W))
    closed = inside.conclude(inside.cite(two_sided()), forall=[W])
    proof.apply(invariant, G, using=[allowed(G)])
    image = _combination(proof, G + G * H * G, G, (1, G * H * G))
    lemma = axiom("invariant-subspace").at(
        S=allowed, A=eye(p) + G * H, B=eye(m) + H * G, X=G + G * H * G
    )
    undone = proof.cite(lemma, [subspace, left, right, closed, image])
    return proof.qed(right, proof.have(allowed(problem.to_policy), [undone, left, right]))


def _lifted(proof: Proof, gain: Term) -> Fact:
    """The lift of an allowed gain is allowed. Returns that the loop is well posed."""
    negated = _combination(proof, -gain, gain, (-2, gain))
    regular, image = proof.cite(bijection().at(G=-gain), [*structure, negated]).parts
    well_posed = proof.have(invertible(eye(m) - H * gain), [regular])
    proof.have(all_of(defined(_member(image)), defined(youla.subs(K, gain))), [regular])
    _combination(proof, youla.subs(K, gain), _member(image), (-2, _member(image)))
    return well_posed


def _by_algebra(name: str, gains: list[Term]) -> Callable[[Proof], None]:
    def script(proof: Proof) -> None:
        facts = [_lifted(proof, gain) for gain in gains] or [proof.cite(bijection()).parts[0]]
        goal = checks.claim(name)[0]
        for part in goal.args[1:] if name == "lift" else [goal]:
            proof.have(part, [*facts, psd(Q), psd(R), psd(Y)])

    return script


def _convex_set(proof: Proof) -> None:
    t, (other,) = checks.setting.t, checks.setting.target
    _combination(proof, checks.setting.between[0], G, (-t, G), (t, other))


hints = {
    "convex-set": _convex_set,
    "feasible": lambda proof: proof.cite(bijection()),
    "bound": _by_algebra("bound", []),
    "lift": _by_algebra("lift", [K]),
    "gradient": _by_algebra("gradient", [K]),
    "identity": _by_algebra("identity", [K, problem.other]),
}
checks = Parameterisation(replace(with_names(problem), hints=hints), 60)

section.definition(
    "qi.problem",
    "long version, 6.1",
    "The feasible gains of distributed control under quadratic invariance",
    "S is any subspace of causal gains that holds K H K with each K, and H is the strictly causal "
    "map from inputs to measurements. The convex program minimises "
    f"{problem.convex_cost} over G in S.",
    *structure,
)
section.obligation(
    checks,
    "gradient",
    "long version, 6.1",
    "The gradient of the distributed cost, before projection on the subspace",
    "Within the subspace, the gradient is the projection of this matrix on it.",
    kept=STRUCTURE,
)


section.obligation(
    checks, "assumption-1", "long version, 6.1", "The set and the cost are convex", kept=STRUCTURE
)
section.obligation(
    checks,
    "assumption-2",
    "long version, 6.1",
    "J(K) is the cost of the point that maps to K",
    kept=STRUCTURE,
)


@section.theorem(
    "qi.theorem-1",
    "long version, 6.1",
    "Descent toward any allowed gain along an allowed V, and gap ≤ ‖projected gradient‖ ‖V‖",
    "From Theorem 2. D is any matrix that agrees with the gradient along every allowed direction, "
    "such as its projection on the subspace. With D = 0, a gain that is stationary within the "
    "subspace is optimal.",
    kept=STRUCTURE,
)
def theorem_1() -> Verdict:
    sharp = checks.sharp_theorem_1
    proof = Proof(sharp.given)
    for gain in (K, problem.other):
        _lifted(proof, gain)
    step = _combination(proof, change, youla.subs(K, problem.other), (-1, youla))
    image = proof.cite(two_sided().at(G=-K, W=change), [subspace, invariant, allowed(-K), step])
    feasible = proof.have(allowed(checks.direction), [image])
    return within_subspace(proof, checks, feasible, proof.cite(sharp))
