"""One estimate: the bounds that a goal calls for, and its reductions to the semidefinite order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations, permutations, product

from theory.anatomy import compares_scalars, is_matrix_inequality, is_scalar_inequality, occurrences
from theory.kernel import build
from theory.kernel.syntax import ONE, SCALAR, Node, subterms
from theory.kernel.theorem import Theorem
from theory.search import logic
from theory.search.algebra.alphabet import atoms_of
from theory.search.basics import STABILITY, decrease
from theory.search.citing import cite
from theory.search.context import Stuck
from theory.search.estimates import relations, traces
from theory.search.estimates.bounds import GAUGES
from theory.search.estimates.chains import without_middles
from theory.search.estimates.measures import (
    MEASURES,
    in_matrices,
    measures,
    semidefinite,
    signs,
    stated_measures,
    symmetry,
)
from theory.search.estimates.splitting import Sizes, Splitter
from theory.search.estimates.words import entries
from theory.search.logic import matrix_of
from theory.search.matching import summands
from theory.search.reasoner import Reasoner, opaque_terms
from theory.search.scalars import system
from theory.search.tactics import lookup, meanings, squares

MAX_TARGETS = 8
MAX_RELATED = 40


class Estimator:
    """Works in a branch of the prover, so that its many scalar facts slow nothing else."""

    def __init__(self, outer: Reasoner, goal: Node, effort: int) -> None:
        self.prover, self.goal, self.effort = outer.branch(), goal, effort
        self.outer = outer
        self.prover.generation += 1
        self.stated = stated_measures(outer, goal)
        self.inverses = self._definite_inverses()
        self.stated += self.inverses
        self.extremes = [x for x in self.stated if x.op in ("lambda_min", "lambda_max")]
        self.order = [fact for f, fact in outer.premises.items() if is_matrix_inequality(f)]
        self.related: list[Node] = []
        self.done: set[Node] = set()
        scalars = filter(compares_scalars, (goal, *outer.premises))
        self.traces = [x for x in subterms(*scalars) if x.op == "tr" and x in self.prover.usable]

    def _definite_inverses(self) -> list[Node]:
        """The norms of the inverses within the goal's norms, which their sign will bound."""
        inner = [x.args[0] for x in measures(self.goal) if x.op in GAUGES]
        inverses = (x for x in self.prover.alphabet.letter_terms(*inner) if x.op == "inv")
        sums = (x for x in inverses if x.shape != SCALAR and x.args[0].op == "add")
        found = [
            build.norm(x)
            for x in sums
            if build.norm(x) not in self.stated and semidefinite(self.prover, x)
        ]
        self.prover.vouch(*found)
        return found

    def add(self, facts: Iterable[Theorem]) -> None:
        with suppress(Stuck):
            for fact in facts:
                self.prover.add(fact)
                self.relate(measures(fact.conclusion))

    def relate(self, terms: Iterable[Node]) -> None:
        """Add what is plain about each measure, alone and beside those met before."""
        prover = self.prover
        for measure in terms:
            if measure in self.related or len(self.related) >= MAX_RELATED:
                continue
            self.related.append(measure)
            known = set(prover.terms)
            meanings.identify(prover, measure)
            lookup.about_term(prover, measure, 0)
            self.relate([x for x in prover.terms if x.op in MEASURES and x not in known])
            self.add(relations.of_one(prover, measure))
            self.add(relations.from_order(prover, measure, self.order))
            self.add(relations.from_blocks(prover, measure, self.blocks))
            for other in [*self.related, *self.traces]:
                for pair in permutations((measure, other)) if other is not measure else ():
                    self.add(relations.of_pair(prover, *pair))

    @cached_property
    def blocks(self) -> list[Theorem]:
        extremes = [x for x in self.extremes if len(x.args[0].rows) == 2]
        return [*self.order, *(fact for x in extremes for fact in in_matrices(self.prover, x, 0))]

    @cached_property
    def sizes(self) -> Sizes:
        found: dict[Node, set[str]] = {}
        for measure in self.stated:
            (M,) = measure.args
            if measure.op in GAUGES:
                found.setdefault(M, set()).add(measure.op)
            elif measure.op == "lambda_max" and semidefinite(self.prover, M):
                found.setdefault(M, set()).add("norm")
        for trace in self.traces:
            if semidefinite(self.prover, trace.args[0]):
                found.setdefault(trace.args[0], set()).add("tr")
        return {M: sorted(gauges, key=GAUGES.index) for M, gauges in found.items()}

    @property
    def splitter(self) -> Splitter:
        return Splitter(self.prover, self.sizes, self.effort)

    def _wanted(self, measure: Node, above: bool) -> bool:
        """Whether a bound on this side of the measure would help."""
        prover = self.prover
        if (not above) in signs(prover, self.goal, measure):
            return True
        is_worth_it = self.effort > 0 or self.goal is build.FALSE
        return is_worth_it and any(above in signs(prover, f, measure) for f in prover.premises)

    def _companions(self) -> Iterator[Node]:
        """Measures that the claim lacks, through which those that it has are compared."""
        kinds = {x.op for x in self.stated}
        for measure in self.stated:
            (M,), is_square = measure.args, measure.args[0].rows == measure.args[0].cols != ONE
            if measure.op == "norm" and is_square and "spectral_radius" in kinds:
                yield build.spectral_radius(M)
            if measure.op == "spectral_radius" and self._wanted(measure, above=False):
                yield build.sigma_min(M)
            if measure.op == "norm" and M.op == "inv" and "sigma_min" in kinds:
                yield build.sigma_min(*M.args)
            if measure.op == "norm" and M.op == "inv" and self._wanted(measure, above=False):
                yield build.norm(*M.args)
            is_solution = measure.op == "norm" and M.op == "dlyap"
            if is_solution and "lambda_min" in kinds and semidefinite(self.prover, M):
                yield build.lambda_min(M)
            if measure.op != "fro" and build.fro(M) in self.stated:
                yield build.norm(M)

    def compare(self) -> None:
        """Add how the measures and the traces of the claim bound each other."""
        if self.related:
            return
        self.relate([*self.stated, *(x for x in self.outer.terms if x.op in MEASURES)])
        self.prover.vouch(*(companions := list(self._companions())))
        self.relate(companions)
        least = [x for x in self.stated if x.op == "lambda_min"]
        for trace in self.traces[:MAX_TARGETS] if least else ():
            self.add(traces.lower_bounds(self.prover, trace.args[0], least))

    def bound_all(self) -> None:
        """Bound each measure on the sides that would help."""
        self.compare()
        for measure in self.stated[: 2 * MAX_TARGETS]:
            is_large = measure.op not in ("lambda_min", "sigma_min")
            if measure in self.inverses or self._wanted(measure, is_large):
                self.bound(measure)
        if is_scalar_inequality(self.goal):
            for term in self._trace_terms():
                self.add(self.splitter.traces(term))
        self.follow_up()

    def follow_up(self) -> None:
        """Bound the compound norms that the bounds themselves have brought in."""
        fresh = [x for x in self.related if x.op == "norm" and x not in self.stated]
        for measure in [x for x in fresh if x.args[0].args][:MAX_TARGETS]:
            self.bound(measure)

    def bound(self, measure: Node) -> None:
        """Upper bounds on a norm or a largest eigenvalue, and lower bounds on a least one."""
        if measure in self.done:
            return
        self.done.add(measure)
        prover, (M,) = self.prover, measure.args
        prover.vouch(measure)
        self.relate([measure])
        if measure.op in GAUGES:
            self.add(bound.theorem for bound in self.splitter.norms(measure.op, M))
        elif measure.op.startswith("lambda"):
            self.add(self._eigenvalue_bounds(measure, measure.op == "lambda_max"))
        if measure.op == "spectral_radius" or (measure.op == "lambda_max" and M.op != "add"):
            self.bound(build.norm(M))
        if measure.op in ("norm", "lambda_max") and M.op == "inv" and semidefinite(prover, M):
            self.bound(build.lambda_min(*M.args))
        if measure.op == "lambda_min" and M.op == "inv" and semidefinite(prover, M):
            self.bound(build.lambda_max(*M.args))
        if measure.op == "norm" and M.shape != SCALAR and measure in self.stated:
            self.add(self._by_lyapunov(M))
            self.add(self._by_sylvester(M))
            is_symmetric_sum = self.effort and M.op == "add" and symmetry(prover, M)
            if is_symmetric_sum and not semidefinite(prover, M):
                self.add([relations.at_matrices(prover, "norm_eq_extreme", M)])
                self.bound(build.lambda_max(M))
                self.bound(build.lambda_min(M))

    def _by_sylvester(self, X: Node) -> Iterator[Theorem]:
        """X is bounded by P X + X R, where that has fewer terms than it seems to."""
        prover = self.prover
        roots = [M for M in prover.alphabet.letter_terms(X) if M.op == "sqrtm"]
        least = [x.args[0] for x in self.stated if x.op == "lambda_min"]
        for P, R in combinations(roots, 2) if roots else product(least[:3], repeat=2):
            if (P.cols, R.rows) == X.shape:
                source = build.add(build.mul(P, X), build.mul(X, R))
                count = len(entries(prover.remainder(source)))
                is_measured = any(prover.alphabet.are_equal(source, M) for M in self.sizes)
                if is_measured or count < 2 * len(entries(prover.remainder(X))):
                    yield relations.at_matrices(prover, "sylvester_bound", P, R, X)

    def _eigenvalue_bounds(self, measure: Node, above: bool) -> Iterator[Theorem]:
        (S,) = measure.args
        for level, theorem in self.floors(build.neg(S) if above else S, without=measure):
            if above:
                yield cite(self.prover, "lambda_max_le", theorem, S=S, t=build.neg(level))
            else:
                yield cite(self.prover, "le_lambda_min", theorem, S=S, t=level)

    def floors(self, term: Node, without: Node | None = None) -> Iterator[tuple[Node, Theorem]]:
        """Scalars c with term ⪰ c I."""
        prover = self.prover
        others = (x for x in self.extremes if x is not without)
        facts = [*(fact for x in others for fact in in_matrices(prover, x, 0)), *self.order]
        solutions = [x for x in prover.alphabet.letter_terms(term) if x.op in STABILITY]
        sources = (part for x in solutions for part in summands(x.args[-1]) if part.op == "mul")
        facts += filter(None, (semidefinite(prover, part) for part in sources))
        for word in dict.fromkeys(word for _, word in prover.remainder(term)[0][0]):
            if word and len(term.rows) == 1 and word == prover.alphabet.flipped(word):
                palindrome = prover.alphabet.word_term(word, term.rows[0])
                facts += filter(None, [semidefinite(prover, palindrome)])
        fitting = [fact for fact in facts if matrix_of(fact).shape == term.shape]
        return self.splitter.floors(term, fitting)

    def _trace_terms(self) -> list[Node]:
        """The traces and bilinear forms that the goal subtracts: all together, and each alone."""
        alphabet = self.prover.alphabet
        poly, is_trace = alphabet.poly(self.goal.args[0]), alphabet.traced
        traced = (build.tr(M) for M, gauges in self.sizes.items() if "tr" in gauges)
        sizes = {atoms for trace in traced for atoms, _ in alphabet.poly(trace)}
        inside = (y for x in opaque_terms(self.goal) for y in x.args if y.shape == SCALAR)
        loose, nonlinear = {}, set(atoms_of(*map(alphabet.poly, inside)))
        for (atoms, word), c in poly.items():
            if len(own_traces := list(filter(is_trace, atoms))) > 1:
                nonlinear.update(atoms)
            elif own_traces and not (c > 0 and own_traces[0] in sizes):
                loose[atoms, word] = -c
        found = [alphabet.scalar(loose)] if loose else []
        for node in subterms(self.goal):
            if node.op == "tr" or (node.op == "mul" and node.shape == SCALAR):
                own = alphabet.poly(node)
                inner = set(filter(is_trace, atoms_of(own)))
                if inner & nonlinear or (inner and self.effort and len(loose) > len(own)):
                    found += [node, build.neg(node)]
        return found[:MAX_TARGETS]

    def _by_lyapunov(self, P: Node) -> Iterator[Theorem]:
        """A matrix is bounded by the source of any stable Lyapunov equation that it solves."""
        prover = self.prover
        solutions = [x for M in self.sizes for x in occurrences(STABILITY, M)]
        single = (x for x in solutions if len(x.args) == 2 and x.shape == P.shape)
        loops = dict.fromkeys((x.op, x.args[0]) for x in single)
        symmetric = symmetry(prover, P) if loops else None
        prover.vouch(*(build.norm(x) for x in prover.alphabet.letter_terms(P) if x in solutions))
        others = {M: gauges for M, gauges in self.sizes.items() if M is not P}
        for op, F in loops if symmetric else ():
            unit = Node(op, (F, build.eye(F.rows)))
            source = decrease(op, (F,), P)
            source = build.neg(source) if op == "lyap" else source
            if not prover.alphabet.are_equal(P, unit) and occurrences([op], P):
                for _, _, t, bound in Splitter(prover, others, self.effort).norms("norm", source):
                    yield cite(prover, f"norm_le_of_{op}", None, symmetric, bound, F=F, P=P, t=t)
            for x in solutions if build.norm(unit) in self.related else ():
                loop, W = x.args[:2]
                if loop is F and x not in (unit, P) and (sign := semidefinite(prover, W)):
                    yield cite(prover, f"lambda_min_mul_norm_{op}_le", None, sign, F=F, W=W)

    def _decide(self, claim: Node) -> Theorem | None:
        if theorem := self.prover.by_scalars(claim, self.effort):
            return theorem
        shorter = without_middles(self.prover, claim) if self.prover.nesting < 1 else None
        return system.inequality(shorter, claim, self.effort + 1) if shorter else None

    def by_scalars(self) -> Theorem | None:
        """A scalar goal from the bounds, and a matrix one from a scalar that lies below it."""
        prover, (term,) = self.prover, self.goal.args
        if term.shape == SCALAR:
            return self._decide(self.goal)
        self.compare()
        for level, theorem in self.floors(term) if symmetry(prover, term) else ():
            self.relate(measures(build.psd(level)))
            self.follow_up()
            if sign := self._decide(Node(self.goal.op, (level,))):
                floor = squares.scaled(logic.identity_is_definite(term.rows), sign)
                return prover.convert(squares.total([floor, theorem]), self.goal)
        return None
