"""Section 6.2 of the long version: dynamic output feedback in continuous time."""

from fractions import Fraction

from theory.declaring import abstract
from theory.declaring.parameterisation import Parameterisation
from theory.language.formulas import (
    all_of,
    equal,
    exists,
    hurwitz,
    invertible,
    nonneg,
    pd,
    positive,
    psd,
)
from theory.language.operators import tr
from theory.language.terms import Formula, Term, block, dims, matrix, primed, scalar
from theory.lemmas import controller as general
from theory.lemmas.frequency import system_of
from theory.lemmas.steps import matrix_of
from theory.paper.catalogue import Section
from theory.paper.worked import Example
from theory.problems import output_feedback as plant
from theory.problems.output_feedback import (
    Acl,
    As,
    Bs,
    Cs,
    Dcl,
    Ds,
    K,
    U,
    Z,
    controller,
    coordinates,
    coupling,
    gain,
    h2,
    h_infinity,
    shared,
    static,
)
from theory.proving.axioms import axiom
from theory.proving.deciding import prove
from theory.proving.proof import Fact, Proof
from theory.proving.verdict import Verdict

section = Section("output_feedback")
h2_checks, gain_checks = Parameterisation(h2, 30), Parameterisation(h_infinity, 30)
V = matrix("V", *K.shape)
WHERE = "Long version, 6.2"

INVERTIBLE = {
    str(invertible(U)): "With the certificate, it says that the controller is nondegenerate. "
    "Without that, descent can fail (output-feedback.degenerate)."
}


def _kept(checks: Parameterisation) -> dict[str, str]:
    problem = checks.problem
    reasons = (
        (problem.feasible, "It defines the controllers whose norm is finite."),
        (problem.regular, "It ties U to the controller, and so says that this is nondegenerate."),
        (
            checks.constraints(checks.setting.target),
            "It defines the points that K is compared with.",
        ),
    )
    return INVERTIBLE | {str(formula): why for formulas, why in reasons for formula in formulas}


section.definition(
    "output-feedback.problem",
    WHERE,
    "The feasible controllers of dynamic output feedback",
    "The plant is ẋ = A x + B u + Bw w, z = Cz x + Du u + Dz w, y = C x + Dy w. The controller "
    "K = [[Ac, Bc], [Cc, Dc]] has the plant's order, and must make the loop stable. The cost is "
    "the H2 or the H∞ norm from w to z. Here both are squared, which changes no stationary point "
    "of positive cost. The H2 norm is finite only if the second condition holds as well.",
    *h2.feasible,
)
section.definition(
    "output-feedback.h-infinity.program",
    WHERE,
    "The convex program for the H∞ norm, and its controller",
    "Minimise γ. U is any invertible matrix: it sets the basis of the controller's states.",
    *h_infinity.constraints,
    equal(K, controller),
)
section.definition(
    "output-feedback.h2.program",
    WHERE,
    "The convex program for the H2 norm",
    "Minimise tr(Z). The controller is the same as for the H∞ norm.",
    *h2.constraints,
)


def _both(first: Verdict, second: Verdict) -> Verdict:
    """Two theorems as one, under the hypothesis that they share."""
    proof, parts = Proof([invertible(U)]), []
    for theorem in (first, second):
        inside = proof.suppose(*theorem.given[1:])
        parts.append(inside.conclude(inside.cite(theorem)).formula)
    return proof.qed(*parts)


@section.theorem("output-feedback.assumption-1", WHERE, "Both programs are convex")
def assumption_1() -> Verdict:
    proof = Proof()
    parts = [proof.cite(checks.assumption_1).formula for checks in (h2_checks, gain_checks)]
    return proof.qed(*parts)


@section.theorem(
    "output-feedback.assumption-2",
    WHERE,
    "The cost of a nondegenerate controller is the least among the points that map to it",
    "First for the H2 norm, then for the H∞ norm.",
    kept=INVERTIBLE,
)
def assumption_2() -> Verdict:
    return _both(h2_checks.assumption_2, gain_checks.assumption_2)


@section.theorem(
    "output-feedback.h2.gradient",
    WHERE,
    "The gradient of the trace formula for the squared H2 norm",
    "It is the gradient of the trace formula, which is the norm along directions that keep the "
    "feedthrough at zero.",
)
def h2_gradient() -> Verdict:
    proof = Proof([hurwitz(Acl)])
    return proof.qed(proof.cite(general.h2_slope().at(**static, H=plant.H)))


@section.theorem(
    "output-feedback.abstract",
    "Long version, Theorem 2",
    "Theorem 2 for a point of seven matrices",
    "The proof is that of theorem-2, which is stated for three. Both programs here have seven.",
)
def abstract_descent() -> Verdict:
    return abstract.theorem_2(len(h2.variables), False)


def _descent(checks: Parameterisation, *about_direction: Formula) -> Verdict:
    """K has an exact lift, and the velocity V of the segment from it gives descent."""
    setting = checks.setting
    ends = checks.constraints(setting.target)
    proof = Proof([*checks.at_policy, *ends])
    point = proof.obtain(proof.cite(checks["lift"], checks.at_policy), *setting.point)
    facts = [point, proof.cite(checks.descent, [*proof.given, point])]
    facts.append(proof.have(equal(setting.velocity, checks.velocity), setting.exact[:1]))
    for formula in about_direction:
        regular = proof.cite(plant.invertibility(), [invertible(U), point])
        proper = [checks.problem.constraints[-1], ends[-1]]
        facts.append(
            proof.have(formula.subs(V, checks.velocity), [regular, invertible(U), *proper])
        )
    claims = [equal(setting.velocity, V), *about_direction, setting.slope(V) <= setting.rise]
    goal = exists([*setting.point, V], all_of(*point.formula.args, *claims))
    return proof.qed(proof.exhibit(goal, *setting.point, checks.velocity, using=facts))


@section.theorem(
    "output-feedback.h2.theorem-2",
    f"{WHERE}; Theorem 2",
    "H2 descent from a nondegenerate controller toward any point of the program",
    "Nondegenerate means that the closed-loop Gramian has an inverse whose corner U is invertible. "
    "V is the velocity of the controller along the segment, and keeps the feedthrough at zero.",
    kept=_kept(h2_checks),
)
def h2_descent() -> Verdict:
    return _descent(h2_checks, equal(static["Du"] * V * static["Dy"], 0))


@section.theorem(
    "output-feedback.h-infinity.theorem-2",
    f"{WHERE}; Theorem 2",
    "H∞ descent from a nondegenerate controller toward any point of the program",
    "Nondegenerate means that the norm has a bounded real certificate whose corner U is "
    "invertible. V is the velocity of the controller along the segment, and the derivative is "
    "one-sided.",
    kept=_kept(gain_checks),
)
def gain_descent() -> Verdict:
    return _descent(gain_checks)


@section.theorem(
    "output-feedback.theorem-2",
    f"{WHERE}; Theorem 2",
    "Descent at nondegenerate controllers, for the H2 and the H∞ norm",
    "The abstract Theorem 2, for a map that is no quotient. The two parts also have rows of their "
    "own.",
    kept=INVERTIBLE,
)
def theorem_2() -> Verdict:
    return _both(h2_descent(), gain_descent())


@section.theorem(
    "output-feedback.degenerate",
    WHERE,
    "A degenerate controller can be stationary and not optimal",
    "The long version concedes this. For ẋ = −x + u + w₁, y = x + w₂, z = (x, u), the controller "
    "K ignores y, and its Gramian is singular. Its gradient is normal to the constraint on the "
    "feedthrough, with multiplier Λ, yet K′ costs less.",
)
def degenerate() -> Verdict:
    half, multiplier = Fraction(1, 2), matrix("Lambda", plant.q, plant.m)
    first, second = block([[1], [0]]), block([[0], [1]])
    at = Example(
        {plant.A: -1, plant.B: 1, plant.C: 1, plant.Bw: first.T, plant.Dy: second.T}
        | {plant.Cz: first, plant.Du: second, plant.Dz: 0 * first * first.T}
        | {K: block([[-1, 0], [0, 0]]), primed(K): block([[-2, half], [-half, 0]])}
        | {multiplier: second * second.T / 2}
    )
    return at.evaluated(
        *h2.feasible,
        ~invertible(plant.gramian),
        equal(general.h2_gradient(**static), static["Du"].T * multiplier * static["Dy"].T),
        equal(h2.cost, half),
        *h2_checks.feasible(primed(K)),
        equal(h2.cost.subs(K, primed(K)), Fraction(421, 864)),
    )


# Mixed design bounds the H∞ norm of one channel and the H2 norm of a second, neither squared.
_sizes = dict(zip((plant.m, plant.q), dims("m_2 q_2"), strict=True))
_channel = {
    x: matrix(f"{x.name}_2", *x.subs(_sizes).shape)
    for x in (plant.Bw, plant.Cz, plant.Du, plant.Dz, plant.Dy)
}
gamma_1, gamma_2, Z_2 = scalar("gamma_1"), scalar("gamma_2"), Z.subs(_sizes)


def _second(part: Term) -> Term:
    """The same term for the second channel."""
    return part.subs(_sizes | _channel)


mixed_program = [
    pd(coupling),
    positive(gamma_1),
    positive(gamma_2),
    general.norm_bound(As, Bs, Cs, Ds, gamma_1),
    *general.h2_bounds(coupling, As, _second(Bs), _second(Cs), Z_2, gamma_2),
    equal(_second(Ds), 0),
    tr(Z_2) <= gamma_2,
]


def _norms_within(first: Term, second: Term) -> list[Formula]:
    return [gain <= first**2, equal(_second(Dcl), 0), _second(h2.cost) <= second**2]


@section.erratum(
    "output-feedback.mixed.as-printed",
    "Long version, 6.2.3",
    "The value of the mixed program is the least sum of the two norms",
    "The two bounds share one certificate, which is conservative. For ẋ = −x + w, z = x on both "
    "channels the norms are 1 and 1/√2, below a = 1 and b = 3/4, yet the program allows no sum "
    "up to 1.76.",
    repair="output-feedback.mixed",
)
def mixed_as_printed() -> Verdict:
    a, b, epsilon = scalar("a"), scalar("b"), scalar("epsilon")
    channel = {plant.Bw: 1, plant.Cz: 1, plant.Du: 0, plant.Dz: 0, plant.Dy: 0}
    at = Example(
        {plant.A: -1, plant.B: 0, plant.C: 0, K: block([[-1, 0], [0, 0]])}
        | channel
        | {_channel[x]: value for x, value in channel.items()}
        | {a: 1, b: Fraction(3, 4), epsilon: Fraction(1, 100)}
    )
    point = [*shared, Z_2, gamma_1, gamma_2]
    claim = exists(point, all_of(*mixed_program, gamma_1 + gamma_2 <= a + b + epsilon))

    (k,) = dims("k")
    row, M = matrix("x", 1, k), matrix("M", k, k)
    tested = prove(psd(row * M * row.T), psd(M))

    def script(proof: Proof) -> list[Fact]:
        parts = proof.obtain(proof.given[0], *map(at.sized, point)).parts
        facts = parts[-2:]
        for bound, entries in zip(
            parts[3:6], ([15, 0, 14, 10], [5, 0, 7], [1, 0, -1]), strict=True
        ):
            facts.append(proof.cite(tested.at(x=block([entries]), M=matrix_of(bound)), [bound]))
        return facts

    unit = axiom("bounded-real", "sufficient").at(
        **system_of(at(gain)), P=block([[1, 0], [0, 1]]), gamma=1
    )
    given = [hurwitz(Acl), nonneg(a), nonneg(b), *_norms_within(a, b), positive(epsilon)]
    return at.refutes(given, claim, script, [unit])


@section.theorem(
    "output-feedback.mixed",
    "Long version, 6.2.3",
    "If its controller stabilises the loop, a point of the mixed program bounds both norms",
)
def mixed() -> Verdict:
    stable = hurwitz(Acl.subs(K, controller))
    proof = Proof([invertible(U), *mixed_program, stable])
    first = proof.cite(plant.mapping(), proof.given)
    second = proof.cite(plant.mapping().at(_sizes | _channel), proof.given)
    system = system_of(gain.subs(K, controller))
    lemma = general.scaled_gain_bound().at(**system, **coordinates, Ds=Ds, gamma=gamma_1)
    peak = proof.cite(lemma, [*proof.given, first])
    terms = {name: _second(x) for name, x in (plant.loop(controller) | coordinates).items()}
    lemma = general.h2_norm_bound().at(**terms, Z=Z_2, gamma=gamma_2)
    energy = proof.cite(lemma, [*proof.given, second])
    proper = proof.rewrite(second.parts[4], equal(_second(Ds), 0))
    return proof.qed(peak, proper, energy)
