"""Short names for the large terms that a statement or a proof repeats."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import combinations

from theory.anatomy import (
    SIGNS,
    applied_to,
    difference,
    name_of,
    occurrences,
    operand,
    operands,
    stripped,
)
from theory.explanation.document import Maths, equated, maths
from theory.kernel import build
from theory.kernel.substitution import SYMBOLS, renamed, substitute, unnamed
from theory.kernel.syntax import (
    BINDERS,
    RELATIONS,
    VARIABLES,
    Node,
    condition,
    dimensions,
    free_variables,
    subterms,
    term_shape,
)
from theory.language import printing
from theory.language.names import Definition, definitions, unused_name
from theory.rewriting import rewritten

LEAST_SIZE = 4  # in letters, by which a name must shorten its term
LEAST_SAVING = 10
SHORT_STATEMENT = 16  # one with fewer letters in all is left as it was typed
MAX_NAMES = 40
MAX_PARTS = 60  # further names, for the parts of long formulas
LONGEST_RELATION = 48
LONGEST_DEFINITION = 24  # past which an author's own definition is abbreviated too
WIDEST_MATRIX = 22
MAX_PARAMETERS = 3
MOST_LISTED = 5  # parameters of a name that cannot be done without
HUGE = 120  # letters in one relation, past which terms with more parameters get names too
_LONGEST_RUN = 12
_ANONYMOUS = _MATRICES, _NUMBERS = "MNT", "cs"  # letters for terms that have no usual one
_SPELLED = (*VARIABLES, *SYMBOLS)
_SOLUTIONS = ("lyap", "dlyap")


class Name:
    """`head` stands for `body`. It is F, or F(K) when a quantifier ranges over K.

    Where such letters are too many to list, the name `is_literal`: it stands for the body as
    written, under any quantifier.
    """

    def __init__(self, head: Node, body: Node) -> None:
        self.head, self.body, self.is_literal = head, body, False
        self.fixed = set(free_variables(body)) - set(head.args)
        self._inner = set(applied_to(BINDERS, body))
        self._done: dict[Node, Node] = {}

    @property
    def spelling(self) -> str:
        return name_of(self.head)

    def respell(self, spellings: Mapping[str, str]) -> None:
        self.head, self.body = (_respelled(x, spellings) for x in (self.head, self.body))
        self.fixed, self._done = {_respelled(x, spellings) for x in self.fixed}, {}

    def put_in(self, node: Node) -> Node:
        if node.weight < self.body.weight:
            return node
        if node not in self._done:
            self._done[node] = self._put_in(node)
        return self._done[node]

    def _put_in(self, node: Node) -> Node:
        head, body = self.head, self.body
        images: dict[Node, Node] = {}
        # With nothing fixed, A + B K would match any sum with a product.
        if (
            self._matches(body, node, images)
            and (self.fixed or not any(image.args for image in images.values()))
            and not any(self._is_captured(*pair) for pair in images.items())
        ):
            return Node(head.op, [self.put_in(images.get(x, x)) for x in head.args], head.data)
        captures = operand(node, *BINDERS) in self.fixed and not self.is_literal
        args = [x if captures and k == 1 else self.put_in(x) for k, x in enumerate(node.args)]
        if node.op == body.op == "mul":
            k, run = 0, list(body.args)
            while k < len(args):
                if args[k : k + len(run)] == run:
                    args[k : k + len(run)] = [head]
                k += 1
        return Node(node.op, args, node.data)

    def _is_captured(self, parameter: Node, image: Node) -> bool:
        """Whether an argument would be confused with a variable that the body itself binds."""
        involved = {parameter, *free_variables(image)}
        return image is not parameter and not self._inner.isdisjoint(involved)

    def _matches(self, pattern: Node, node: Node, images: dict[Node, Node]) -> bool:
        if pattern in self.head.args:
            return pattern.shape == node.shape and images.setdefault(pattern, node) is node
        if pattern.free.isdisjoint(self.head.args):
            return pattern is node
        alike = (pattern.op, pattern.data) == (node.op, node.data)
        alike = alike and len(pattern.args) == len(node.args)
        pairs = zip(pattern.args, node.args, strict=False)
        return alike and all(self._matches(part, other, images) for part, other in pairs)


class Abbreviations:
    def __init__(self, formulas: Sequence[Node], abbreviate: bool = True) -> None:
        """The user's own names, and with `abbreviate` some more."""
        self._names: list[Name] = []
        self._written: frozenset[Name] = frozenset()
        self._aliases: dict[Node, Node] = {}
        self._taken = _spellings(*formulas)
        for name, parameters, body in _own_names(formulas):
            self._add(self._unused(name, name + "'", name + "''"), parameters, body)
        short = [*map(self.short, formulas), *map(self._body, self._names)]
        sizes = _sizes(short)
        is_short = sum(sizes[x] for x in short[: len(formulas)]) < SHORT_STATEMENT
        if abbreviate and not (is_short and max(sizes.values(), default=0) <= LONGEST_DEFINITION):
            self._choose(formulas)

    def extended(
        self, main: Sequence[Node], minor: Sequence[Node] = ()
    ) -> tuple[Abbreviations, ...]:
        """This notation with more names for the steps of a proof, and then for their details."""
        other, formulas = Abbreviations([]), [*main, *minor]
        other._names, other._taken = list(self._names), self._taken | _spellings(*formulas)
        other._written = frozenset(self._names)
        used = {name.spelling for name in self._names}
        spellings: dict[str, str] = {}
        for old in sorted(used & _spellings(*formulas)):  # symbols of the proof alone
            stem = old.rstrip("'")
            primed = [spellings[stem] + old[len(stem) :]] if stem in spellings else []
            spellings[old] = other._unused(*primed, old)
        other._aliases = {x: _respelled(x, spellings) for f in formulas for x in (f, *f.free)}
        other._adopt([other._aliases[formula] for formula in formulas])
        other._choose(main, is_sparing=bool(minor))
        inner = copy(other)
        inner._names = list(other._names)
        inner._choose(minor)
        return other, inner

    def _adopt(self, formulas: Sequence[Node]) -> None:
        """The author's names that only the proof uses."""
        for name, parameters, body in _own_names(formulas):
            short = _with_names(body, (x for x in self._names if x.fixed.isdisjoint(parameters)))
            if short.args and short.op != "function":
                self._add(self._unused(name, name + "'", name + "''"), parameters, short)

    def short(self, node: Node) -> Node:
        return _with_names(unnamed(self._aliases.get(node, node)), self._names)

    def _body(self, name: Name) -> Node:
        """P(K) cannot be defined through an F that hides one fixed K."""
        later = self._names[self._names.index(name) + 1 :]
        return _with_names(name.body, (x for x in later if x.fixed.isdisjoint(name.head.args)))

    def definition(self, name: Name) -> Maths:
        """At the plainest letters: J(K') = … or J(K_0) = … would read as one value of J."""
        head, body = name.head, self._body(name)
        for parameter in head.args:
            letter = re.sub("(_0)?'*$", "", name_of(parameter))
            hidden = [x for other in self.needed(body) for x in other.fixed]  # by the names in it
            if letter not in _spellings(head, body, name.body, *hidden):
                plain = {parameter: renamed(parameter, letter)}
                head, body = substitute(head, plain), substitute(body, plain)
        return equated(maths(head), maths(body))

    def needed(self, *formulas: Node) -> list[Name]:
        """The names that these formulas use, each after those that its definition uses."""
        names = {name.spelling: name for name in self._names}
        found: dict[Name, None] = {}

        def visit(shortened: Node) -> None:
            for part in subterms(shortened):
                name = names.get(name_of(part)) if part.op in (*VARIABLES, "function") else None
                if name and name.head.op == part.op and name not in found:
                    visit(self._body(name))
                    found[name] = None

        for formula in formulas:
            visit(self.short(formula))
        return list(found)

    def _unused(self, *letters: str) -> str:
        spelling = unused_name(letters, self._taken)
        self._taken.add(spelling)
        return spelling

    def _name(self, body: Node, parameters: Sequence[Node], letters: str) -> Name:
        twins = [x for x in self._names if x.body is _unprimed(body) and not x.head.args]
        spelling = self._unused(*(twin.spelling + "'" for twin in twins), *letters)
        literal = {name.head for name in self._names if name.is_literal}
        is_literal = len(parameters) > MOST_LISTED or not literal.isdisjoint(body.free)
        name = self._add(spelling, () if is_literal else parameters, body)
        name.is_literal = is_literal
        return name

    def _add(self, spelling: str, parameters: Sequence[Node], body: Node) -> Name:
        if parameters:
            head = build.function(spelling, term_shape(body), *parameters)
        elif printing.is_scalar(body):
            head = build.scalar(spelling)
        else:
            head = build.matrix(spelling, body.rows, body.cols)
        self._names.append(Name(head, body))
        return self._names[-1]

    def _choose(self, formulas: Sequence[Node], is_sparing: bool = False) -> None:
        """Name what is repeated, unless `is_sparing`, and then what makes a formula too long."""
        texts = [self.short(formula) for formula in formulas]
        bound = set(applied_to(BINDERS, *texts))
        bodies: list[Node] = []  # the definitions are written too
        for name in self._unwritten(formulas):
            if _sizes([body := self._body(name)])[body] > LONGEST_DEFINITION:
                bodies.append(body)
                bound.update(name.head.args)
        is_huge = any(k > HUGE and x.op in RELATIONS for x, k in _sizes(texts).items())
        first = len(self._names)
        rounds = {_selector: MAX_NAMES, _best: MAX_NAMES * (not is_sparing), _bulkiest: MAX_PARTS}
        for choose, most in rounds.items():
            for _ in range(most):
                inner = bodies if choose is _bulkiest else [x for body in bodies for x in body.args]
                if not (best := choose([*texts, *inner], bound, is_huge)):
                    break
                term, letters = best
                name = self._name(term, sorted(term.free & bound, key=_as_written), letters)
                texts, bodies = [*map(name.put_in, texts)], [*map(name.put_in, bodies), term]
        self._put_in_order(self._names[first:], self.needed(*formulas))

    def _put_in_order(self, new: Sequence[Name], read: Sequence[Name]) -> None:
        """Swap the spellings of new names, so that a reader meets M, N, T, M2 in this order."""
        spellings: dict[str, str] = {}
        for letters in _ANONYMOUS:
            pattern = f"[{letters}][0-9]*"
            chosen = [x for x in new if re.fullmatch(pattern, x.spelling) and x in read]
            if not any(x.spelling.endswith("'") and x.spelling[0] in letters for x in new):
                met = sorted(chosen, key=read.index)
                spellings |= {x.spelling: y.spelling for x, y in zip(met, chosen, strict=True)}
        for name in new:
            name.respell(spellings)

    def _unwritten(self, formulas: Sequence[Node]) -> list[Name]:
        """The names that these formulas are the first to need."""
        new = [name for name in self.needed(*formulas) if name not in self._written]
        self._written = self._written.union(new)
        return new


def _own_names(formulas: Sequence[Node]) -> list[Definition]:
    """Largest first. One for a bare variable is left out: it would rename its quantifier too."""
    own = (x for x in dict.fromkeys(definitions(*formulas).values()) if x.body.op not in VARIABLES)
    return sorted(own, key=lambda meaning: -meaning.body.weight)


def _selector(texts: Sequence[Node], bound: set[Node], is_huge: bool) -> tuple[Node, str] | None:
    """A matrix such as [[I], [0]], which picks a block, if it is written often."""
    written = (arg for node in subterms(*texts) if node.op != "transpose" for arg in node.args)
    uses = Counter(stripped(arg, "transpose") for arg in written)
    for node, times in uses.items():
        is_selector = node.op == "block" and all(x.op in ("eye", "zeros") for x in node.args)
        if is_selector and times > 1 and sum(x.op == "zeros" for x in node.args) * times > 2:
            return node, "E"
    return None


def _bulkiest(texts: Sequence[Node], bound: set[Node], is_huge: bool) -> tuple[Node, str] | None:
    """A part to name, if a relation is too long to read or a matrix too wide to break."""
    sizes, differences = _sizes(texts), _differences(texts)

    def width(block: Node) -> int:
        columns = zip(*build.grid(block), strict=True)
        return sum(max(sizes[x] + 1 for x in column) for column in columns)

    def can_be_named(x: Node, least: int, is_forced: bool) -> bool:
        parameters = len(x.free & bound)
        is_name = x.op == "function" and not any(arg.args for arg in x.args)
        return (
            bool(x.shape)
            and not (is_name or x in differences or x.op in ("neg", "transpose"))
            and least + min(parameters, MOST_LISTED) <= sizes[x]
            and (is_forced or parameters <= MAX_PARAMETERS)
        )

    for node in subterms(*texts):
        if node.op == "block" and width(node) > WIDEST_MATRIX:
            entries = (stripped(x, "neg", "transpose") for x in node.args)
            parts = [x for x in entries if can_be_named(x, 3, is_forced=True)]
        elif sizes[node] > LONGEST_RELATION and any(arg.shape for arg in node.args):
            inside = [x for x in subterms(*node.args) if sizes[x] <= LONGEST_RELATION * 2 // 3]
            parts = [x for x in inside if can_be_named(x, 2 * LEAST_SIZE, is_huge)]
        else:
            continue
        if parts:
            part = max(parts, key=sizes.__getitem__)
            return part, _NUMBERS if printing.is_scalar(part) else _MATRICES
    return None


def _best(texts: Sequence[Node], bound: set[Node], is_huge: bool) -> tuple[Node, str] | None:
    """The term to name next, and letters for it: loops, Lyapunov solutions, then long terms."""
    nodes, sizes, uses = list(subterms(*texts)), _sizes(texts), Counter(texts)
    sides: Counter[Node] = Counter()
    for node in reversed(nodes):
        for arg in node.args:  # a formula that is quoted again should look the same again
            uses[arg] += uses[node] if node.shape else 1
            sides[arg] += not node.shape
    products = {node.args: node for node in nodes if node.op == "mul"}
    for factors, product in products.items():
        for first, last in combinations(range(len(factors[:_LONGEST_RUN]) + 1), 2):
            if last - first < len(factors) and factors[first:last] in products:
                uses[products[factors[first:last]]] += uses[product]
    binders: set[Node] = set()
    for node in nodes:
        if node.op in BINDERS or not binders.isdisjoint(node.args):
            binders.add(node)
    repeated = [
        x
        for x in nodes
        if x.shape and (uses[x] > 1 or (x.op in _SOLUTIONS and sizes[x] > LEAST_SIZE + 1))
        if x not in binders and (is_huge or len(x.free & bound) <= MAX_PARAMETERS)
    ]

    def rank(x: Node) -> tuple[bool, int, bool]:
        """Plain letters first, and then terms with parameters, whose names cover the most."""
        has_free_primes = any(name_of(v).endswith("'") for v in x.free - bound)
        return has_free_primes, len(x.free & bound) or MAX_PARAMETERS + 1, _is_primed(x)

    repeated.sort(key=rank)
    stable = [node for node in nodes if node.op in ("hurwitz", "schur_stable")]
    stable += [f for node in nodes if node.op in _SOLUTIONS and (f := condition(node))]
    loops = {stripped(F, "transpose") for formula in stable for F in formula.args}
    for term in repeated:
        if term in loops and term.op in ("add", "block") and sizes[term] > 2:
            return term, "F"
        if loop := operand(term, *_SOLUTIONS):
            return term, "XY" if loop.op == "transpose" else "PW"
        if term.op == "constant" and printing.is_scalar(term) and sizes[term] > LEAST_SIZE + 1:
            return term, "Jc"  # a cost, such as the L2 gain of a loop
    differences = _differences(texts)
    gains = {x: sizes[x] - 1 - min(len(x.free & bound), MAX_PARAMETERS) for x in repeated}
    savings = {
        x: (uses[x] - sides[x] - 1) * gain
        for x, gain in gains.items()
        if gain >= LEAST_SIZE and x.op not in ("neg", "transpose", "function")
        if x not in differences
        if uses[x] == uses[stripped(x, "inv")]
    }
    best = max(savings, key=savings.__getitem__, default=None)
    if best is None or savings[best] < LEAST_SAVING:
        return None
    best = _unprimed(best) if _unprimed(best) in gains else best
    derivatives = [node.args for node in nodes if node.op == "derivative"]
    if any(best is body and printing.is_scalar(body) for _, body, _, _ in derivatives):
        return best, "Jc"
    if any(best is direction for *_, direction in derivatives):
        return best, "VM"
    pairs = {operands(slope, "mul") for slope in applied_to(("tr",), *texts)}
    if any((build.transpose(best), direction) in pairs for *_, direction in derivatives):
        return best, "GM"  # the gradient
    return best, _NUMBERS if printing.is_scalar(best) else _MATRICES


def _differences(texts: Sequence[Node]) -> set[Node]:
    """The a − b of each a ≥ b. A name for it would leave c ≥ 0, which hides the two sides."""
    return set(filter(difference, applied_to(SIGNS, *texts)))


def _with_names(node: Node, names: Iterable[Name]) -> Node:
    for name in names:
        node = name.put_in(node)
    return node


def _sizes(roots: Sequence[Node]) -> dict[Node, int]:
    """How many letters it takes to write each part."""
    sizes: dict[Node, int] = {}
    for node in subterms(*roots):
        own = not node.args or node.op in (*_SOLUTIONS, "care", "dare", "inv", "tr", "function")
        sizes[node] = own + sum([sizes[arg] for arg in node.args])
    return sizes


def _spellings(*roots: Node) -> set[str]:
    return {*map(name_of, occurrences(_SPELLED, *roots)), *dimensions(*roots)}


def _respelled(root: Node, spellings: Mapping[str, str]) -> Node:
    def respelled(node: Node) -> Node:
        if node.op in _SPELLED and (new := spellings.get(name_of(node))):
            return Node(node.op, node.args, (new, *node.data[1:]))
        return node

    return rewritten(root, respelled, {}) if spellings else root


def _as_written(variable: Node) -> tuple[int, str]:
    return name_of(variable).count("'"), name_of(variable)


def _is_primed(node: Node) -> bool:
    return any(name_of(x).endswith("'") for x in node.free)


def _unprimed(node: Node) -> Node:
    if node.op in VARIABLES:
        return renamed(node, name_of(node).rstrip("'"))
    return Node(node.op, map(_unprimed, node.args), node.data) if _is_primed(node) else node
