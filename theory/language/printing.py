"""Terms and formulas as text and as LaTeX.

People read a certificate's statement through this file, so two trees print alike only if they
mean the same: a name never passes for notation or for another symbol of the same tree, and a
size is left out only where its neighbours fix it.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import groupby
from typing import Any, NamedTuple

from theory.anatomy import (
    conditional,
    counted_size,
    denied,
    exponentiation,
    name_arguments,
    name_of,
    operand,
    operands,
    quantified,
    rational,
    scaling,
    stripped,
)
from theory.kernel import build
from theory.kernel.operators import CONSTANTS, Signature
from theory.kernel.syntax import (
    OPERATORS,
    SCALAR,
    VARIABLES,
    Node,
    Shape,
    Size,
    factors,
    is_natural,
    subterms,
)
from theory.language.names import definitions
from theory.rewriting import raised, transposed

# How tightly a printed term or formula holds together.
QUANTIFIED, IMPLICATION, CONJUNCTION, RELATION, SUM, QUOTIENT, PRODUCT, POWER, ATOM = range(9)
Printed = tuple[str, int]


class OperatorNotation(NamedTuple):
    """A pattern with {} for each operand, or else the name to write before them in brackets."""

    text: str
    latex: str
    level: int = ATOM
    operand_level: int = QUANTIFIED
    of_transposes: OperatorNotation | None = None  # how it reads when every operand is a transpose


def _property(words: str) -> OperatorNotation:
    return OperatorNotation("{} is " + words, r"{}\text{{ is " + words + "}}", RELATION)


NOTATION: dict[str, OperatorNotation] = {}
# These never print by name, so a variable may share it.
_NAMELESS = {
    "transpose": OperatorNotation("{}ᵀ", r"{}^{{\top}}", POWER, ATOM),
    "inv": OperatorNotation("{}⁻¹", "{}^{{-1}}", POWER, ATOM),
    "symmetric": _property("symmetric"),
    "invertible": _property("invertible"),
    "hurwitz": _property("Hurwitz"),
    "schur_stable": _property("Schur stable"),
}


@cache
def _notation() -> dict[str, OperatorNotation]:
    """`operators.py` fills the table. It loads SymPy, so it waits until something is printed."""
    import_module("theory.language.operators")
    return NOTATION


_RESERVED = {"I", "eye", "zeros", "tr", "log", "lyap", "dlyap", "exp", "max", "min", *CONSTANTS}
_RESERVED |= {"and", "or", "not", "is", "true", "false", "power", "λmax", "λmin", "σmin"}
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True))
_COMMANDS = {**_GREEK, **{name: name for name in (*_GREEK.values(), "varepsilon", "varphi", "ell")}}
_MARKED = re.compile("nabla_([A-Za-z])|([A-Za-z])_?star")  # ∇J and K*
_ACCENTED = re.compile("([A-Za-z]+?)_?(hat|bar|tilde)((?:_[A-Za-z0-9]+|[0-9]+)?'*)")
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def is_scalar(node: Node) -> bool:
    """Whether a 1 × 1 term was written as a scalar rather than as a matrix."""
    if node.shape != SCALAR or node.op in ("matrix", "eye", "zeros", "block", "mul"):
        return False
    match node.op, node.args:
        case ("named", [body, *_]) | ("total", [_, body, _]):
            return is_scalar(body)
    rule = OPERATORS[node.op].shape
    if isinstance(rule, Signature) and rule.shapes.endswith("11"):
        return True
    return node.op in ("function", "constant", "derivative") or all(map(is_scalar, node.args))


def _added_up(dimensions: Size) -> Size:
    numbers = [dim for dim in dimensions if isinstance(dim, int)]
    return (sum(numbers),) if len(numbers) == len(dimensions) else dimensions


def products(
    dimensions: Size, symbol: Callable[[str], Any], number: Callable[[int], Any] = str
) -> list[list[Any]]:
    """The factors of each dimension, as they are written: 1 only where it stands alone."""
    return [
        [number(k)] * (k != 1 or not names) + [*map(symbol, names)]
        for k, names in map(factors, dimensions)
    ]


def size(dimensions: Size) -> str:
    return " + ".join(map(str, dimensions)).replace("*", " ")


def shape(sizes: Shape) -> str:
    return " × ".join(size(s) if len(s) == 1 else f"({size(s)})" for s in sizes)


def latex_shape(sizes: Shape) -> str:
    return _Latex().shape(*sizes)


def text(node: Node, beside: Sequence[Node] = ()) -> str:
    """Plain Unicode. Symbols are also kept apart from those of the nodes printed `beside` it."""
    return _Text(node, *beside).show(node)[0]


def latex(node: Node, beside: Sequence[Node] = ()) -> str:
    """LaTeX for math mode, in the part of amsmath and amssymb that MathJax also knows."""
    return _Latex(node, *beside).show(node)[0]


def latex_name(name: str) -> str:
    """A name as a symbol: `Sigma` is Σ, `P1` and `P_1` are P₁, `Bw` is B_w."""
    if marked := _MARKED.fullmatch(name):
        return rf"\nabla {marked[1]}" if marked[1] else f"{marked[2]}^{{*}}"
    accented = _ACCENTED.fullmatch(name)
    if accented and (accented[1] in _COMMANDS or accented.end(1) == 1):
        letter, whole = latex_name(accented[1]), latex_name(accented[1] + accented[3])
        if whole.startswith(letter) and accented[1] != "I":
            return rf"\{accented[2]}{{{letter}}}{whole.removeprefix(letter)}"
    if re.fullmatch("[A-HJ-Z][a-z][0-9]+'*", name) and name[:2] not in _COMMANDS:
        return latex_name(f"{name[0]}_{name[1]}_{name[2:]}")
    stem = name.rstrip("'")
    parts = re.fullmatch(r"([A-Z])([a-z])()", stem) if stem not in _COMMANDS else None
    parts = parts or re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+(?:_[^\W_]+)*)|([0-9]+))?", stem)
    if not parts or parts[1] == "I" or _needs_quotes(name):
        return _verbatim(name)

    def symbol(word: str) -> str:
        if word in _COMMANDS:
            return "\\" + _COMMANDS[word]
        if word[0] == "d" and (word[1:] in _COMMANDS or re.fullmatch("[A-Z]", word[1:])):
            return r"\mathrm{d}" + symbol(word[1:])  # a differential
        if not word.isascii():
            return _verbatim(word)
        return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"

    index = ",".join(map(symbol, filter(None, (parts[2] or parts[3] or "").split("_"))))
    return symbol(parts[1]) + (f"_{{{index}}}" if index else "") + name[len(stem) :]


def _verbatim(name: str) -> str:
    """Typewriter letters; those that TeX has no font for are spelled by their code point."""
    escaped = name.encode("ascii", "backslashreplace").decode().replace("\\", "+")
    return r"\texttt{" + escaped.replace("_", r"\_") + "}"


def _needs_quotes(name: str) -> bool:
    """Whether the name could be read as notation, as `I`, `tr` and `Aᵀ` could."""
    plain = re.fullmatch(r"\w+'*", name) and unicodedata.is_normalized("NFKC", name)
    return not plain or name in _RESERVED or name in _notation() or _distinct(name) != name


def _distinct(name: str) -> str:
    """The name with an escape for each letter that could pass for a Latin one."""
    return "".join(c if c in "αβγδεζηθκλμξπρστφχψωΓΔΘΛΞΠΣΦΨΩ" else ascii(c)[1:-1] for c in name)


@lru_cache(maxsize=1024)
def _symbols(root: Node) -> frozenset[tuple[str, str]]:
    nodes = subterms(root)
    counted = [dim for node in nodes if node.op == "eye" for dim in node.rows]
    sizes = [(name, "size") for dim in counted for name in factors(dim)[1]]
    return frozenset([*filter(None, map(_symbol, nodes)), *sizes])


def _symbol(node: Node) -> tuple[str, str] | None:
    """The name of the symbol at the root, and what tells it from others of that name."""
    if node.op in ("scalar", "natural"):
        return name_of(node), node.op
    if node.op in VARIABLES:
        return name_of(node), shape((node.rows, node.cols)) + " sequence" * (node.op == "sequence")
    if node.op in ("function", "predicate"):
        domain = ", ".join(shape((arg.rows, arg.cols)) for arg in node.args)
        return name_of(node), f"{domain} to {shape(node.shape) if node.shape else 'truth'}"
    return None


def _core(node: Node) -> Node:
    """What stands under any signs and scalar factors."""
    scaled = scaling(node)
    inner = scaled[1] if scaled else operand(node, "neg")
    return _core(inner) if inner else node


def _shows_size(node: Node) -> bool:
    core = _core(node)
    return any(map(_shows_size, core.args)) if core.op == "add" else core.op not in ("eye", "zeros")


def _unsigned(node: Node) -> Node | None:
    """x, if the node is written as −x."""
    if (number := rational(node) or 0) < 0:
        return build.number(-number)
    if node.op in ("mul", "scale"):
        parts, leading = list(node.args), int(_quotient(node) is not None)
        if first := _unsigned(parts[leading]):
            parts[leading] = first
            return Node(node.op, parts)
    return operand(node, "neg")


def _quotient(node: Node) -> tuple[Node, Node] | None:
    """M and s, if the node is written as M/s."""
    if not (scaled := scaling(node)):
        return None
    factor, M = scaled
    if (number := rational(factor)) and number.numerator == 1 < number.denominator:
        return M, build.number(number.denominator)
    return (M, divisor) if (divisor := operand(factor, "inv")) and is_scalar(factor) else None


def _multipliers(node: Node) -> list[Node]:
    """The factors of a multiple of a multiple."""
    is_plain = node.op == "scale" and not (_quotient(node) or _unsigned(node))
    return [x for part in node.args for x in _multipliers(part)] if is_plain else [node]


def _with_powers(product: Sequence[Node]) -> list[Node]:
    """The factors, with a a written a² for a scalar a."""
    found: list[Node] = []
    for factor, group in groupby(product):
        run = list(group)
        found += [raised(factor, len(run))] if is_scalar(factor) else run
    return found


@lru_cache(maxsize=4096)
def _length(node: Node) -> int:
    shown = name_arguments(node) if node.op == "named" else node.args
    return 1 + sum(map(_length, shown))


def _place(side: Sequence[Node]) -> tuple[bool, bool, int]:
    """An inequality of scalars starts with what it bounds: a lone measure such as ‖A‖ or J(K),
    or else its shorter side, but never a number."""
    is_measure = len(side) == 1 and any(arg.shape != SCALAR for arg in side[0].args)
    is_measure = is_measure and side[0].op != "mul"
    return all(term.op == "number" for term in side), not is_measure, sum(map(_length, side))


def _alternatives(formula: Node) -> list[Node]:
    """The formula as "f or g or …", which is how "not f implies g" reads."""
    if (parts := conditional(formula)) and not denied(formula) and (first := denied(parts[0])):
        return [first, *_alternatives(parts[1])]
    return [formula]


class _Text:
    """The layout that both outputs share, with the signs of plain text."""

    minus, times, space, arrow, conjunction, negation = "−", " · ", " ", " ⟹ ", " and ", "not "
    disjunction, equivalence, naturals = " or ", " ⟺ ", "ℕ"
    forall, exists, member, colon, reals, cross = "∀ ", "∃ ", " ∈ ", ": ", "ℝ", "×"
    orders: Sequence[str] = "⪰≻⪯≺≥>≤<"
    # Patterns, with {} for each part.
    words, summation, derivative = "{}", "∑[{} < {}]", "∂[{} ↦ {}]"
    matrices, sequences = "ℝ^({})", "({})^ℕ"

    def __init__(self, *roots: Node) -> None:
        symbols = frozenset().union(*map(_symbols, roots))
        named = definitions(*roots)
        numbers = {meaning: k for k, meaning in enumerate(dict.fromkeys(named.values()), 1)}
        self.defined = {use: f"definition {numbers[meaning]}" for use, meaning in named.items()}
        symbols |= {(name_of(use), sort) for use, sort in self.defined.items()}
        self.sorts = Counter(name for name, _ in symbols)
        self.spellings = Counter(map(self.spell, self.sorts))
        self.done: dict[tuple[Node, bool], Printed] = {}

    def spell(self, name: str) -> str:
        if marked := _MARKED.fullmatch(name):
            return f"∇{marked[1]}" if marked[1] else f"{marked[2]}*"
        if (accented := _ACCENTED.fullmatch(name)) and re.fullmatch("[A-HJ-Za-z]", accented[1]):
            return accented[1] + _ACCENTS[accented[2]] + accented[3]
        return self.quote(name) if _needs_quotes(name) else name

    def quote(self, name: str) -> str:
        return f"`{_distinct(name)}`"

    def annotate(self, name: str, sort: str) -> str:
        return f"{name}⟨{sort}⟩"

    def group(self, inner: str) -> str:
        return f"({inner})"

    def operator(self, name: str) -> str:
        return name

    def raised(self, base: str, exponent: int) -> str:
        return base + str(exponent).translate(_SUPERSCRIPTS)

    def pattern(self, notation: OperatorNotation) -> str:
        return notation.text

    def root(self, operand: Printed) -> Printed:
        return "√" + self.held(operand, ATOM), QUOTIENT

    def power(self, base: str, exponent: Printed) -> str:
        return f"{base}^{self.held(exponent, ATOM)}"

    def element(self, name: str, index: str) -> str:
        return f"{name}[{index}]"

    def fraction(self, top: Printed, bottom: Printed) -> Printed:
        return f"{self.held(top, PRODUCT)}/{self.held(bottom, POWER)}", QUOTIENT

    def grid(self, rows: list[list[str]]) -> str:
        return "[" + ", ".join("[" + ", ".join(row) + "]" for row in rows) + "]"

    def sized(self, node: Node) -> str:
        sizes = [node.rows] if node.op == "eye" else [node.rows, node.cols]
        return f"{node.op}({', '.join(map(self.size, sizes))})"

    def name(self, name: str, sort: str) -> str:
        spelling = self.spell(name)
        if self.spellings[spelling] > 1:
            spelling = self.quote(name)
        return self.annotate(spelling, sort) if self.sorts[name] > 1 else spelling

    def size(self, dimensions: Size) -> str:
        return " + ".join(map(" ".join, products(_added_up(dimensions), self.spell)))

    def shape(self, *sizes: Size) -> str:
        sides = map(_added_up, sizes)
        return self.cross.join(self.size(s) if len(s) == 1 else f"({self.size(s)})" for s in sides)

    def held(self, printed: Printed, level: int) -> str:
        return printed[0] if printed[1] >= level else self.group(printed[0])

    def at(self, node: Node, level: int = QUANTIFIED, fixed: bool = False) -> str:
        return self.held(self.show(node, fixed), level)

    def show(self, node: Node, fixed: bool = False) -> Printed:
        """`fixed` says that the reader can tell the node's shape from its neighbours."""
        if (node, fixed) not in self.done:
            self.done[node, fixed] = self.term(node, fixed) if node.shape else self.formula(node)
        return self.done[node, fixed]

    def call(self, head: str, args: Sequence[Node]) -> str:
        return head + self.group(", ".join(map(self.at, args)))

    def listed(self, node: Node) -> Printed:
        """An operator in the notation that is listed for it."""
        notation, args = _NAMELESS.get(node.op) or _notation()[node.op], node.args
        if notation.of_transposes and all(arg.op == "transpose" for arg in args):
            notation, args = notation.of_transposes, tuple(map(transposed, args))
        pattern = self.pattern(notation)
        if "{}" in pattern:
            shown = (self.at(x, notation.operand_level) for x in args)
            return pattern.format(*shown), notation.level
        head = self.operator(node.op) if pattern in self.spellings else pattern
        return self.call(head, args), ATOM

    def term(self, node: Node, fixed: bool) -> Printed:
        if positive := _unsigned(node):
            return self.minus + self.at(positive, QUOTIENT, fixed), SUM
        if symbol := _symbol(node):
            name = self.name(*symbol)
            return (name if node.op in VARIABLES else self.call(name, node.args)), ATOM
        if (number := rational(node)) is not None:
            top, bottom = ((str(part), ATOM) for part in number.as_integer_ratio())
            return top if number.denominator == 1 else self.fraction(top, bottom)
        if quotient := _quotient(node):
            return self.fraction(self.show(quotient[0], fixed), self.show(quotient[1]))
        if power := exponentiation(node):
            return self.raised(self.at(power[0], ATOM), power[1]), POWER
        if counted := counted_size(node):
            dims = products(counted, lambda name: self.name(name, "size"))
            level = SUM if len(dims) > 1 else PRODUCT if len(dims[0]) > 1 else ATOM
            return " + ".join(map(" ".join, dims)), level
        match node.op, node.args:
            case "eye" | "zeros", _:
                return ({"eye": "I", "zeros": "0"}[node.op] if fixed else self.sized(node)), ATOM
            case "add", terms:
                return self.sum(terms, fixed)
            case "scale", _:
                *numbers, last = _with_powers(_multipliers(node))
                return self.product([*map(self.show, numbers), self.show(last, fixed)])
            case "mul", parts:
                known = any(map(_shows_size, parts))
                shown = [self.show(x, known and _core(x).op == "eye") for x in _with_powers(parts)]
                return self.product(shown)
            case "constant", args:
                return self.call(self.operator(name_of(node)), args), ATOM
            case "logdet", [s] if is_scalar(s):
                return self.call(self.operator("log"), [s]), ATOM
            case "sqrtm", [s] if is_scalar(s):
                return self.root(self.show(s))
            case "power", [M, k] if not is_natural(k):  # it need not be what the notation suggests
                return self.call(self.operator("power"), [M, k]), ATOM
            case "power", [M, k] if k.op == "natural" and name_of(k) in ("T", "H", "t"):
                exponent = self.group(self.at(k))  # or it would read as a transpose
                return self.power(self.at(M, ATOM), (exponent, ATOM)), POWER
            case "power", [M, k]:
                return self.power(self.at(M, ATOM), self.show(k)), POWER
            case "element", [sequence, k]:
                return self.element(self.at(sequence), self.at(k)), ATOM
            case "total", [k, summand, count]:
                sign = self.summation.format(self.at(k), self.at(count))
                return f"{sign} {self.at(summand, PRODUCT)}", QUOTIENT
            case "named", [_, *arguments]:
                name = self.name(name_of(node), self.defined[node])
                return (self.call(name, arguments) if arguments else name), ATOM
            case "block", _:
                return self.block(node), ATOM
            case "derivative", args:
                variable, body, point, step = map(self.at, args)
                head = self.derivative.format(variable, body)
                return head + self.group(f"{point}; {step}"), POWER
            case "lyap" | "dlyap", [*loops, source]:
                first = ", ".join(map(self.at, loops))
                first = f"[{first}]" if len(loops) > 1 else first
                inner = f"{first}, {self.at(source, fixed=True)}"
                return self.operator(node.op) + self.group(inner), ATOM
        return self.listed(node)

    def sum(self, terms: Sequence[Node], fixed: bool) -> Printed:
        fixed = fixed or any(map(_shows_size, terms))
        if len(terms) == 1:
            return self.show(terms[0], fixed)
        pieces = [self.at(terms[0], SUM, fixed)]
        for term in terms[1:]:
            positive = _unsigned(term)
            pieces += [self.minus if positive else "+", self.at(positive or term, QUOTIENT, True)]
        return " ".join(pieces), SUM

    def product(self, factors: list[Printed]) -> Printed:
        if len(factors) == 1:
            return factors[0]
        pieces = [self.held(factors[0], PRODUCT)]
        for factor in factors[1:]:
            piece = self.held(factor, PRODUCT)
            numeric = piece[0].isdigit() or piece.startswith(r"\frac")
            pieces += [self.times if numeric else self.space, piece]
        return "".join(pieces), PRODUCT

    def block(self, node: Node) -> str:
        rows = build.grid(node)

        def entry(i: int, j: int) -> str:
            lines = (rows[i], [row[j] for row in rows])
            if _core(rows[i][j]).op == "zeros":
                fixed = all(any(_core(e).op != "zeros" for e in line) for line in lines)
            else:
                fixed = any(_shows_size(e) for line in lines for e in line)
            return self.at(rows[i][j], fixed=fixed)

        return self.grid([[entry(i, j) for j in range(len(row))] for i, row in enumerate(rows)])

    def formula(self, node: Node) -> Printed:
        if symbol := _symbol(node):
            return self.call(self.name(*symbol), node.args), ATOM
        if opposite := denied(node):
            return self.negation + self.at(opposite, ATOM), RELATION
        if len(cases := _alternatives(node)) > 1:
            return self.disjunction.join(self.at(x, RELATION) for x in cases), IMPLICATION
        match node.op, node.args:
            case "false" | "and", []:
                return self.words.format("false" if node.op == "false" else "true"), ATOM
            case "and", [first, _] if (both := conditional(first)) and node is build.iff(*both):
                return self.equivalence.join(self.at(x, CONJUNCTION) for x in both), IMPLICATION
            case "and", parts:
                return self.conjunction.join(self.at(x, RELATION) for x in parts), CONJUNCTION
            case "implies", _:
                return self.implication(node), IMPLICATION
            case "forall" | "exists", _:
                return self.quantified(node), QUANTIFIED
            case "equal", [a, b] if a is b:
                return self.at(a) + self.words.format(" is defined"), RELATION
            case "equal", [a, b]:
                return f"{self.at(a, fixed=_shows_size(b))} = {self.at(b, fixed=True)}", RELATION
            case "psd" | "pd", [M]:
                return self.order(M, strict=node.op == "pd"), RELATION
            case "schur_stable", loops if len(loops) > 1:
                listed = ", ".join(map(self.at, loops))
                return f"[{listed}]" + self.words.format(" is mean-square stable"), RELATION
        return self.listed(node)

    def implication(self, node: Node) -> str:
        premises = []
        while (parts := conditional(node)) and not (denied(node) or denied(parts[0])):
            premise, node = parts
            premises.append(self.at(premise, CONJUNCTION))
        is_open = node.op == "and" and self.show(node)[1] == IMPLICATION
        conclusion = self.at(node, CONJUNCTION if is_open else QUANTIFIED)
        return self.conjunction.join(premises) + self.arrow + conclusion

    def order(self, matrix: Node, strict: bool) -> str:
        index = strict + 4 * (matrix.shape == SCALAR)
        if negative := operand(matrix, "neg"):
            return f"{self.at(negative)} {self.orders[index + 2]} 0"
        terms = operands(matrix, "add")
        runs = [list(run) for _, run in groupby(terms, lambda term: term.op == "neg")]
        if len(runs) != 2 or terms[0].op == "neg":
            return f"{self.at(matrix)} {self.orders[index]} 0"
        first, second = runs[0], [stripped(term, "neg") for term in runs[1]]
        if matrix.shape == SCALAR and _place(second) < _place(first):
            first, second, index = second, first, index + 2
        left = self.sum(first, any(map(_shows_size, terms)))[0]
        return f"{left} {self.orders[index]} {self.sum(second, True)[0]}"

    def quantified(self, node: Node) -> str:
        variables, body = quantified(node, node.op)

        def domain(variable: Node) -> str:
            if variable.op in ("scalar", "natural"):
                return self.reals if variable.op == "scalar" else self.naturals
            space = self.matrices.format(self.shape(variable.rows, variable.cols))
            return self.sequences.format(space) if variable.op == "sequence" else space

        ranges = [
            ", ".join(map(self.at, group)) + self.member + space
            for space, group in groupby(variables, domain)
        ]
        sign = self.forall if node.op == "forall" else self.exists
        return sign + ", ".join(ranges) + self.colon + self.at(body)


class _Latex(_Text):
    minus, times, space, arrow = "-", r" \cdot ", " ", r" \implies "
    conjunction, negation = r" \;\text{ and }\; ", r"\text{not }"
    forall, exists, member, colon = r"\forall\, ", r"\exists\, ", r" \in ", r" :\; "
    disjunction, equivalence, naturals = r" \;\text{ or }\; ", r" \iff ", r"\mathbb{N}"
    reals, cross = r"\mathbb{R}", r" \times "
    orders = (r"\succeq", r"\succ", r"\preceq", r"\prec", r"\geq", ">", r"\leq", "<")
    words, summation = r"\text{{{}}}", r"\sum_{{{} < {}}}"
    derivative = r"\partial\left[{} \mapsto {}\right]"
    matrices, sequences = r"\mathbb{{R}}^{{{}}}", r"({})^{{\mathbb{{N}}}}"

    def spell(self, name: str) -> str:
        return latex_name(name)

    def quote(self, name: str) -> str:
        return _verbatim(_distinct(name))

    def annotate(self, name: str, sort: str) -> str:
        return rf"{{{name}\langle{_verbatim(sort.replace('×', 'x'))}\rangle}}"

    def group(self, inner: str) -> str:
        tall = any(command in inner for command in (r"\frac", r"\begin", r"\sum"))
        return rf"\left({inner}\right)" if tall else f"({inner})"

    def held(self, printed: Printed, level: int) -> str:
        is_starred = level == ATOM and printed[0].endswith("^{*}")  # it takes no second exponent
        return self.group(printed[0]) if is_starred else super().held(printed, level)

    def operator(self, name: str) -> str:
        return r"\operatorname{" + name.replace("_", r"\_") + "}"

    def raised(self, base: str, exponent: int) -> str:
        return f"{base}^{{{exponent}}}"

    def pattern(self, notation: OperatorNotation) -> str:
        return notation.latex

    def root(self, operand: Printed) -> Printed:
        return rf"\sqrt{{{operand[0]}}}", POWER

    def power(self, base: str, exponent: Printed) -> str:
        return f"{base}^{{{exponent[0]}}}"

    def element(self, name: str, index: str) -> str:
        is_taken = "_" in name or any(other.startswith(name + "_") for other in self.spellings)
        is_marked = name.endswith(("'", "^{*}"))
        return f"{name}[{index}]" if is_taken or is_marked else f"{name}_{{{index}}}"

    def fraction(self, top: Printed, bottom: Printed) -> Printed:
        return rf"\frac{{{top[0]}}}{{{bottom[0]}}}", PRODUCT

    def grid(self, rows: list[list[str]]) -> str:
        lines = r" \\ ".join(" & ".join(row) for row in rows)
        return rf"\begin{{bmatrix}} {lines} \end{{bmatrix}}"

    def sized(self, node: Node) -> str:
        rows, cols = node.rows, node.cols
        return f"I_{{{self.size(rows)}}}" if node.op == "eye" else f"0_{{{self.shape(rows, cols)}}}"
