"""The steps of a proof as Coq lemmas: one for each theorem that is instantiated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from theory.anatomy import binder, operand
from theory.coq.algebra import NormalForms
from theory.coq.definedness import Vouchers
from theory.coq.derivatives import differentiated
from theory.coq.notation import Unsupported
from theory.coq.trees import SYMBOLS, Forest, multiplied, signature
from theory.coq.witness import witnessed
from theory.coq.writing import Introduced, Need, Scope, Writer, call, in_order, product
from theory.kernel import build
from theory.kernel.certificate import Entry
from theory.kernel.substitution import canonical, resize, substitute
from theory.kernel.syntax import RELATIONS, Dim, Node, Size, dimensions, free_variables, subterms
from theory.kernel.theorem import Theorem, steps

LONGEST_PROOF = 60  # steps


class Claim(NamedTuple):
    """A conclusion under hypotheses, for all values of whatever they mention."""

    hypotheses: tuple[Node, ...]
    conclusion: Node
    dimensions: list[str]
    symbols: list[Node]
    variables: list[Node]
    products: list[str]  # of dimensions

    @classmethod
    def of(cls, hypotheses: Iterable[Node], conclusion: Node) -> Claim:
        formulas = *hypotheses, conclusion
        symbols = {signature(node): node for node in subterms(*formulas) if node.op in SYMBOLS}
        variables = in_order(frozenset().union(*map(free_variables, formulas)))
        ordered = in_order(symbols.values())
        dims = {dim for node in subterms(*formulas) for size in node.shape or () for dim in size}
        products = sorted(dim for dim in map(str, dims) if "*" in dim)
        return cls(formulas[:-1], conclusion, dimensions(*formulas), ordered, variables, products)

    def sizes(self, w: Writer, images: Mapping[str, Size]) -> list[str]:
        """The arguments that put these sizes for the dimensions."""

        def image(dim: Dim) -> Size:
            return resize(build.eye((dim,)), images).rows

        args = [w.size(image(dim)) for dim in (*self.dimensions, *self.products)]
        for dim in self.products:
            factors = [*map(image, multiplied(dim))]
            if sum(len(size) > 1 for size in factors) > 1:  # its blocks have two possible orders
                raise Unsupported("a product of two sums of dimensions is not exported")
            sides = w.size(image(dim)), product(map(w.size, factors))
            args.append(f"(ltac:(same_sizes) : {call('same_size', *sides)})")
        return args

    def open(self, w: Writer, keyword: str) -> tuple[Scope, Callable[[str], str]]:
        """The scope of the variables, and what wraps a text of that scope in their binders."""
        w.dimensions = {name: w.fresh("s") for name in (*self.dimensions, *self.products)}
        w.symbols = {signature(symbol): w.fresh("f") for symbol in self.symbols}
        outer = [f"({name} : Terms.size)" for name in w.dimensions.values()]
        for dim in self.products:
            outer.append(f"({w.fresh('q')} : same_size {w.size((dim,))} {w.product(dim)})")
        for symbol, name in zip(self.symbols, w.symbols.values(), strict=True):
            outer.append(f"({name} : {' -> '.join(map(w.term_type, (*symbol.args, symbol)))})")
        w.root = Scope()
        binds, inner = w.bind(self.variables, guarded=True)
        scope = Scope(w.root, binds)

        def bound(binders: str, text: str) -> str:
            arrow = "," if keyword == "forall" else " =>"
            return f"{keyword} {binders}{arrow}\n{text}" if binders else text

        return scope, lambda text: bound(
            " ".join(outer), scope.root.close(bound(inner, scope.close(text)))
        )

    def statement(self, forest: Forest) -> str:
        w = Writer(forest)
        scope, wrap = self.open(w, "forall")
        return wrap(" -> ".join(w.terms(map(forest, (*self.hypotheses, self.conclusion)), scope)))


class CoqLemma(NamedTuple):
    name: str
    claim: Claim
    needs: tuple[Need, ...]

    @property
    def binders(self) -> str:
        return "(R : rcfType)" + "".join(f" ({need.proof} : {need.name} R)" for need in self.needs)

    @property
    def head(self) -> str:
        return " ".join([f"@{self.name} R", *(need.proof for need in self.needs)])


def _worth_stating(ordered: Sequence[Theorem]) -> set[Theorem]:
    """The steps that become lemmas: those that are instantiated, and enough to keep proofs short.

    Coq's time grows faster than the length of one proof.
    """
    chosen = {step.premises[0] for step in ordered if step.rule == "instantiate"}
    lengths: dict[Theorem, int] = {}
    for step in ordered:
        lengths[step] = 1 + sum(lengths[p] for p in step.premises if p not in chosen)
        if lengths[step] > LONGEST_PROOF or step.rule == "witness":
            chosen.add(step)
    return chosen


class CoqLemmas:
    """The lemmas of one file. `basic` gives that of a law or a clause of an axiom."""

    def __init__(self, theorems: Iterable[Theorem], basic: Callable[[Theorem], CoqLemma]) -> None:
        ordered = steps(*theorems)
        nodes = subterms(*(node for step in ordered for node in (*step.nodes, step.conclusion)))
        sizes = {size for node in nodes for size in node.shape or ()}
        self.numbers = sorted({d for size in sizes for d in size if isinstance(d, int)} - {1})
        self.general = _worth_stating(ordered)
        self.forest, self.basic = Forest(), basic
        self.texts: dict[str, str] = {}
        self.uses: dict[str, set[str]] = {}
        self._position = {step: k for k, step in enumerate(ordered)}
        self._order = {node: k for k, node in enumerate(nodes)}
        self._lemmas: dict[Theorem, CoqLemma] = {}

    def of(self, step: Theorem) -> CoqLemma:
        if step.rule in ("law", "axiom"):
            return self.basic(step)
        if step not in self._lemmas:
            hypotheses = sorted(step.hypotheses, key=lambda h: (self._order.get(h, -1), h.weight))
            self._lemmas[step] = self._prove(f"step_{self._position[step]}", hypotheses, step)
        return self._lemmas[step]

    def of_entry(self, name: str, entry: Entry) -> CoqLemma:
        for step in steps(entry.theorem):  # premises first, so that no lemma waits for another
            if step in self.general:
                self.of(step)
        return self._prove(name, entry.given, entry.theorem)

    def _prove(self, name: str, hypotheses: Sequence[Node], step: Theorem) -> CoqLemma:
        claim, prover = Claim.of(hypotheses, step.conclusion), _Prover(self)
        scope, wrap = claim.open(prover.w, "fun")
        prove = prover.proof if step in self._lemmas else prover.derived
        proof = wrap(prover.assuming(hypotheses, scope, lambda inner: prove(step, inner)))
        lemma = CoqLemma(name, claim, tuple(sorted(prover.w.needs)))
        self.uses[name] = prover.uses
        self.texts[name] = (
            f"Lemma {name} {lemma.binders} :\n{claim.statement(self.forest)}.\n"
            f"Proof. exact_no_check ({proof}). Qed.\n"
        )
        return lemma


class _Prover:
    """Writes the proof of one lemma. It has a method for each rule of the kernel."""

    def __init__(self, lemmas: CoqLemmas) -> None:
        self.lemmas, self.w = lemmas, Writer(lemmas.forest, lemmas.numbers)
        self.uses: set[str] = set()

    def text(self, node: Node, scope: Scope) -> str:
        return self.w.term(self.w.tree(node), scope)

    def assuming(
        self, formulas: Sequence[Node], scope: Scope, prove: Callable[[Scope], str]
    ) -> str:
        if not formulas:
            return prove(scope)
        names = [self.w.fresh("h") for _ in formulas]
        pairs = list(zip(formulas, names, strict=True))
        binders = " ".join(f"({name} : {self.text(formula, scope)})" for formula, name in pairs)
        inner = Scope(
            scope, {canonical(formula): Introduced(proof=name) for formula, name in pairs}
        )
        return f"(fun {binders} =>\n{inner.close(prove(inner))})"

    def for_any(self, variable: Node, scope: Scope, prove: Callable[[Scope], str]) -> str:
        binds, binders = self.w.bind([variable], guarded=True)
        inner = Scope(scope, binds)
        return f"(fun {binders} =>\n{inner.close(prove(inner))})"

    def hypothesis(self, formula: Node, scope: Scope) -> str:
        if (binding := scope.find(canonical(formula))) is None:
            raise Unsupported(f"lost the hypothesis {formula}")
        return binding.proof

    def proof(self, step: Theorem, scope: Scope) -> str:
        if step.rule == "assume":
            return self.hypothesis(step.conclusion, scope)

        def make(home: Scope) -> str:
            is_lemma = step in self.lemmas.general
            text = self.instance(step, {}, {}, (), home) if is_lemma else self.derived(step, home)
            return self.w.let(home, "p", text, self.text(step.conclusion, home))

        needs = step.conclusion.free.union(map(canonical, step.hypotheses))
        return self.w.shared(scope, needs, step, make)

    def derived(self, step: Theorem, scope: Scope) -> str:
        if (rule := getattr(self, f"by_{step.rule}", None)) is None:
            raise Unsupported(f"the rule {step.rule} is not exported")
        return rule(step, scope)

    def vouch(self, vouchers: Vouchers, premises: Iterable[Theorem]) -> Vouchers:
        for premise in premises:
            if premise.conclusion.op in RELATIONS:
                vouchers.add(self.w.tree(premise.conclusion), self.proof(premise, vouchers.scope))
        return vouchers

    def instance(
        self,
        general: Theorem,
        sizes: dict[str, Size],
        images: dict[Node, Node],
        premises: Sequence[Theorem],
        scope: Scope,
    ) -> str:
        w, lemma = self.w, self.lemmas.of(general)
        w.needs.update(lemma.needs)
        self.uses.add(lemma.name)
        vouchers = self.vouch(Vouchers(w, Scope(scope)), premises)
        args = lemma.claim.sizes(w, sizes)
        keys = {signature(key): key for key in images if key.op in SYMBOLS}
        for symbol in (resize(symbol, sizes) for symbol in lemma.claim.symbols):
            key = keys.get(signature(symbol))
            args.append(
                w.abstraction(key.args, w.tree(images[key]), scope) if key else w.symbol(symbol)
            )
        for variable in (resize(variable, sizes) for variable in lemma.claim.variables):
            image = images.get(variable, variable)
            args += [self.text(image, scope), vouchers.passes(variable, image)]
        for formula in lemma.claim.hypotheses:
            args.append(self.hypothesis(substitute(resize(formula, sizes), images), scope))
        return vouchers.scope.close(f"({lemma.head} {' '.join(args)})")

    def by_assume(self, step: Theorem, scope: Scope) -> str:
        return self.hypothesis(step.conclusion, scope)

    def by_law(self, step: Theorem, scope: Scope) -> str:
        return self.instance(step, {}, {}, (), scope)

    by_axiom = by_law

    def by_instantiate(self, step: Theorem, scope: Scope) -> str:
        images = dict(zip(step.nodes[::2], step.nodes[1::2], strict=True))
        return self.instance(step.premises[0], dict(step.data), images, step.premises[1:], scope)

    def by_discharge(self, step: Theorem, scope: Scope) -> str:
        return self.assuming(step.nodes, scope, lambda inner: self.proof(step.premises[0], inner))

    def by_modus_ponens(self, step: Theorem, scope: Scope) -> str:
        return call(*(self.proof(premise, scope) for premise in step.premises))

    def by_contradiction(self, step: Theorem, scope: Scope) -> str:
        denied = [build.negation(step.conclusion)]
        absurd = self.assuming(denied, scope, lambda inner: self.proof(step.premises[0], inner))
        return call("@by_contradiction", self.text(step.conclusion, scope), absurd)

    def _halves(self, conjuncts: Sequence[Node], scope: Scope) -> list[str]:
        return [self.text(conjuncts[0], scope), self.text(build.conjunction(*conjuncts[1:]), scope)]

    def by_conjoin(self, step: Theorem, scope: Scope) -> str:
        *proofs, proof = [self.proof(premise, scope) for premise in step.premises] or ["I"]
        for k in reversed(range(len(proofs))):
            proof = call("@conj", *self._halves(step.conclusion.args[k:], scope), proofs[k], proof)
        return proof

    def by_conjunct(self, step: Theorem, scope: Scope) -> str:
        proof, conjuncts = self.proof(step.premises[0], scope), step.premises[0].conclusion.args
        index = step.data[0] % len(conjuncts)
        for k in range(min(index + 1, len(conjuncts) - 1)):
            proof = call(
                "@proj1" if k == index else "@proj2", *self._halves(conjuncts[k:], scope), proof
            )
        return proof

    def by_generalise(self, step: Theorem, scope: Scope) -> str:
        return self.for_any(step.nodes[0], scope, lambda inner: self.proof(step.premises[0], inner))

    def by_specialise(self, step: Theorem, scope: Scope) -> str:
        (general, *others), (term,) = step.premises, step.nodes
        vouchers = self.vouch(Vouchers(self.w, Scope(scope)), others)
        passes = vouchers.passes(binder(general.conclusion)[0], term)
        return vouchers.scope.close(
            call(self.proof(general, scope), self.text(term, scope), passes)
        )

    def by_exhibit(self, step: Theorem, scope: Scope) -> str:
        w, (formula, term) = self.w, step.nodes
        vouchers = self.vouch(Vouchers(w, Scope(scope)), step.premises)
        example = self.text(term, scope), vouchers.passes(binder(formula)[0], term)
        instance = self.proof(step.premises[0], scope)
        return vouchers.scope.close(
            call("@exhibit", *w.range(w.tree(formula), scope), *example, instance)
        )

    def by_choose(self, step: Theorem, scope: Scope) -> str:
        w, (existence, use), (chosen,) = self.w, step.premises, step.nodes
        variable, body = binder(existence.conclusion)
        instance = [substitute(body, {variable: chosen})]

        def used(inner: Scope) -> str:
            return self.assuming(instance, inner, lambda innermost: self.proof(use, innermost))

        start = *w.range(w.tree(existence.conclusion), scope), self.text(step.conclusion, scope)
        return call(
            "@choose_one", *start, self.proof(existence, scope), self.for_any(chosen, scope, used)
        )

    def by_rewrite(self, step: Theorem, scope: Scope) -> str:
        w, (variable, template) = self.w, step.nodes
        equation = w.tree(step.premises[0].conclusion)
        motive = w.abstraction([variable], w.tree(template), scope)
        proofs = [self.proof(premise, scope) for premise in step.premises]
        return call(
            "@rewrite_by R", *w.sizes(equation), motive, *w.terms(equation.args, scope), *proofs
        )

    def by_algebra(self, step: Theorem, scope: Scope) -> str:
        w, (goal, combination) = self.w, map(self.w.tree, step.nodes)
        facts = {premise.conclusion: self.proof(premise, scope) for premise in step.premises}
        symmetric = {M: p for fact, p in facts.items() if (M := operand(fact, "symmetric"))}
        algebra = NormalForms(w, scope, symmetric)
        vouchers = self.vouch(algebra.vouchers, step.premises)
        equations = {w.tree(fact): proof for fact, proof in facts.items() if fact.op == "equal"}
        proofs = [
            *map(vouchers.ok, goal.args),
            algebra.equal(w.tree(build.sub(*step.conclusion.args)), combination),
            algebra.vanishes(combination, equations),
        ]
        terms = w.terms([*goal.args, combination], scope)
        return algebra.close(call("@by_combination R", *w.sizes(goal), *terms, *proofs))

    def by_differentiate(self, step: Theorem, scope: Scope) -> str:
        algebra = NormalForms(self.w, scope)
        self.vouch(algebra.vouchers, step.premises)
        return algebra.close(differentiated(algebra, self.w.tree(step.nodes[0])))

    def by_witness(self, step: Theorem, scope: Scope) -> str:
        return witnessed(self.w, scope, step.conclusion, step.data)
