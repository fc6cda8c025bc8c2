"""Markov jump LQR: x⁺ = Aᵢ x + Bᵢ u with u = Kᵢ x in mode i.

The policy K stacks the gains of the modes. Mode i starts with probability pi_i, and jumps to
mode j with probability r_i_j². The square root is the data because the second moments then
solve one Lyapunov equation with several loops, whose stability is mean-square stability.
"""

from collections.abc import Sequence
from functools import cache, reduce

from theory.declaring.problem import Problem
from theory.language.blocks import diagonal
from theory.language.formulas import equal, pd, positive, psd, schur_stable
from theory.language.operators import dlyap, inv, tr
from theory.language.terms import Formula, Term, block, eye, matrix, primed, scalar, zeros
from theory.problems.lqr import Q, R, Sigma, n, p

MAX_MODES = 4


def total(terms: Sequence[Term]) -> Term:
    return reduce(Term.__add__, terms)


class JumpSystem:
    """The matrices of a plant with this many modes, and its declaration."""

    def __init__(self, count: int) -> None:
        if not 2 <= count <= MAX_MODES:
            raise ValueError(f"a jump system has from 2 to {MAX_MODES} modes, not {count}")
        self.modes = modes = range(count)
        self.A, self.B = self.family("A", n, n), self.family("B", n, p)
        self.start = [scalar(f"pi_{i + 1}") for i in modes]
        self.root = [[scalar(f"r_{i + 1}_{j + 1}") for j in modes] for i in modes]
        self.K = matrix("K", count * p, n)
        self.gains = [self.slot(i, p).T * self.K for i in modes]
        self.F = [A + B * K for A, B, K in zip(self.A, self.B, self.gains, strict=True)]

    def family(self, name: str, rows: Term, cols: Term) -> list[Term]:
        return [matrix(f"{name}_{i + 1}", rows, cols) for i in self.modes]

    def slot(self, i: int, size: Term) -> Term:
        """The block column of the identity that belongs to mode i."""
        return block([[eye(size) if k == i else zeros(size)] for k in self.modes])

    def placed(self, entries: dict[tuple[int, int], Term]) -> Term:
        return block([[entries.get((i, j), zeros(n)) for j in self.modes] for i in self.modes])

    def blocks(self, whole: Term) -> list[Term]:
        return [self.slot(i, n).T * whole * self.slot(i, n) for i in self.modes]

    def loops(self, F: Sequence[Term]) -> list[Term]:
        """One loop for each jump, which carries a second moment from mode j to mode i."""
        return [
            self.placed({(i, j): self.root[j][i] * F[j]}) for j in self.modes for i in self.modes
        ]

    def moments(self, F: Sequence[Term], sources: Sequence[Term]) -> list[Term]:
        """The Pᵢ with Pᵢ = sourceᵢ + Σⱼ ρⱼᵢ Fⱼ Pⱼ Fⱼᵀ."""
        return self.blocks(dlyap(self.loops(F), diagonal(*sources)))

    def values(self, F: Sequence[Term], weights: Sequence[Term]) -> list[Term]:
        """The Xᵢ with Xᵢ = weightᵢ + Fᵢᵀ (Σⱼ ρᵢⱼ Xⱼ) Fᵢ."""
        return self.blocks(dlyap([loop.T for loop in self.loops(F)], diagonal(*weights)))

    def arriving(self, i: int, amounts: Sequence[Term]) -> Term:
        return total([self.root[j][i] ** 2 * amounts[j] for j in self.modes])

    def expected(self, i: int, amounts: Sequence[Term]) -> Term:
        return total([self.root[i][j] ** 2 * amounts[j] for j in self.modes])

    @property
    def sources(self) -> list[Term]:
        return [start * Sigma for start in self.start]

    @property
    def weights(self) -> list[Term]:
        return [Q + K.T * R * K for K in self.gains]

    def declaration(self) -> Problem:
        modes, A, B, F, gains = self.modes, self.A, self.B, self.F, self.gains
        L, P = self.family("L", p, n), self.family("P", n, n)
        Z, G = self.family("Z", p, p), self.family("G", n, n)
        moments, values = self.moments(F, self.sources), self.values(F, self.weights)
        ahead = [self.expected(i, values) for i in modes]
        steps = [gain.subs(self.K, primed(self.K)) - gain for gain in gains]
        others = [moment.subs(self.K, primed(self.K)) for moment in moments]
        constraints: list[Formula] = []
        lift: dict[Term, Term] = {}
        for i in modes:
            moved = A[i] * P[i] + B[i] * L[i]
            constraints += [
                pd(P[i]),
                equal(P[i], self.sources[i] + self.arriving(i, G)),
                psd(block([[Z[i], L[i]], [L[i].T, P[i]]])),
                psd(block([[G[i], moved], [moved.T, P[i]]])),
            ]
            K, M = gains[i], moments[i]
            lift |= {L[i]: K * M, P[i]: M, Z[i]: K * M * K.T, G[i]: F[i] * M * F[i].T}
        return Problem(
            name=f"markov-{len(modes)}",
            given=[pd(Q), pd(R), pd(Sigma), *map(positive, self.start)],
            policy=self.K,
            feasible=[schur_stable(self.loops(F))],
            cost=total([tr(self.weights[i] * moments[i]) for i in modes]),
            variables=[*L, *P, *Z, *G],
            constraints=constraints,
            convex_cost=total([tr(Q * P[i]) + tr(R * Z[i]) for i in modes]),
            to_policy=block([[L[i] * inv(P[i])] for i in modes]),
            lift=lift,
            gradient=block(
                [[2 * (R * gains[i] + B[i].T * ahead[i] * F[i]) * moments[i]] for i in modes]
            ),
            direction=block([[steps[i] * others[i] * inv(moments[i])] for i in modes]),
            remainder=total(
                [
                    tr(steps[i].T * (R + B[i].T * ahead[i] * B[i]) * steps[i] * others[i])
                    for i in modes
                ]
            ),
        )


@cache
def problem(modes: int) -> Problem:
    return JumpSystem(modes).declaration()
