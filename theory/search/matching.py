"""Fitting a lemma's patterns to terms, up to the order of a sum and the brackets of a product."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import combinations, pairwise
from typing import NamedTuple

from theory.anatomy import is_zero, operand, stripped
from theory.kernel import build
from theory.kernel.substitution import resize, substitute
from theory.kernel.syntax import (
    BINDERS,
    SCALAR,
    VARIABLES,
    KernelError,
    Node,
    Size,
    dimensions,
    free_variables,
    is_natural,
)
from theory.rewriting import transposed

Pair = tuple[Node, Node]  # a pattern, and the term or formula that it must fit
MAX_PARTS = 8  # of a sum or a product that is regrouped


class Fit(NamedTuple):
    images: dict[Node, Node]
    sizes: dict[str, Size]

    def covers(self, pattern: Node) -> bool:
        is_bound = free_variables(pattern) <= self.images.keys()
        return is_bound and all(dim in self.sizes for dim in _dimensions(pattern))

    def at(self, pattern: Node) -> Node:
        """The pattern at these terms. It raises `KernelError` if their shapes do not fit."""
        images = {resize(x, self.sizes): self.images[x] for x in free_variables(pattern)}
        return substitute(resize(pattern, self.sizes), images)


_dimensions = lru_cache(maxsize=4096)(dimensions)


def negated(term: Node) -> Node:
    return operand(term, "neg") or build.neg(term)


def summands(term: Node) -> list[Node]:
    """The parts of a sum, each with its sign."""
    if term.op == "add":
        return [part for arg in term.args for part in summands(arg)]
    if term.op == "neg":
        return [negated(part) for part in summands(term.args[0])]
    return [] if is_zero(term) else [term]


def sum_of(parts: Sequence[Node], like: Node) -> Node:
    return build.add(*parts) if parts else build.zeros(like.rows, like.cols)


def factors(term: Node) -> tuple[list[Node], list[Node]]:
    """The scalar and the matrix factors of a product."""
    if term.op in ("mul", "scale") or (term.op == "pow" and 1 < term.data[0] <= 4):
        parts = [factors(arg) for arg in term.args * (term.data[0] if term.data else 1)]
        if term.op == "scale" and term.shape != SCALAR and parts[0][1]:  # as in (xᵀ R x) P
            parts[0] = [*parts[0][0], build.mul(*parts[0][1])], []
        return [s for part in parts for s in part[0]], [M for part in parts for M in part[1]]
    return ([term], []) if term.shape == SCALAR else ([], [term])


def _product(parts: Sequence[Node]) -> Node:
    is_scalar = all(x.shape == SCALAR for x in parts)
    return reduce(build.scale, parts) if is_scalar else build.mul(*parts)


def _cuts(parts: Sequence[Node], count: int) -> Iterator[list[Sequence[Node]]]:
    for inner in combinations(range(1, len(parts)), count - 1) if len(parts) <= MAX_PARTS else ():
        yield [parts[a:b] for a, b in pairwise((0, *inner, len(parts)))]


class Matcher:
    """`loose` also reads any term as a transpose, a negative, or a sum with a part left over."""

    def __init__(self, are_equal: Callable[[Node, Node], bool], loose: bool = True) -> None:
        self.are_equal, self.loose = are_equal, loose

    def fits(self, pairs: Sequence[Pair], binding: Fit | None = None) -> Iterator[Fit]:
        binding = binding or Fit({}, {})
        if not pairs:
            yield binding
            return
        images = binding.images

        def difficulty(k: int) -> int:
            pattern = pairs[k][0]
            if free_variables(pattern) <= images.keys() or pattern.op in VARIABLES:
                return 0
            return {"add": 4, "mul": 3, "scale": 3, "transpose": 2, "neg": 2}.get(pattern.op, 1)

        k = min(range(len(pairs)), key=difficulty)
        (pattern, node), rest = pairs[k], [*pairs[:k], *pairs[k + 1 :]]
        if (sized := _sized(pattern, node, binding)) is None:
            return
        if pattern.shape and sized.covers(pattern):
            with suppress(KernelError):
                image = sized.at(pattern)
                if image.shape != node.shape or not (image is node or self.are_equal(image, node)):
                    return
                yield from self.fits(rest, sized)
        elif pattern.op in VARIABLES:
            is_sequence = pattern.op == "sequence", node.op == "sequence"
            if len(set(is_sequence)) == 1 and (pattern.op != "natural" or is_natural(node)):
                yield from self.fits(rest, Fit({**images, pattern: node}, sized.sizes))
        elif pattern.op in BINDERS:
            yield from self._under_binder(pattern, node, rest, sized)
        else:
            for parts in self._parts(pattern, node, sized):
                yield from self.fits([*parts, *rest], sized)

    def _under_binder(
        self, pattern: Node, node: Node, rest: list[Pair], binding: Fit
    ) -> Iterator[Fit]:
        if pattern.op != node.op:
            return
        formal, bound = pattern.args[0], node.args[0]
        outer = {x: image for x, image in binding.images.items() if x is not formal}
        pairs = list(zip(pattern.args, node.args, strict=True))
        for inner in self.fits(pairs, Fit(outer, binding.sizes)):
            images = {x: image for x, image in inner.images.items() if x is not formal}
            if all(bound not in free_variables(images[x]) for x in images.keys() - outer.keys()):
                yield from self.fits(rest, Fit(images | binding.images, inner.sizes))

    def _parts(self, pattern: Node, node: Node, binding: Fit) -> Iterator[list[Pair]]:
        """Ways to take the node apart as the pattern is."""
        if (pattern.shape is None) != (node.shape is None):
            return
        if pattern.op == "add":
            yield from self._of_sum(pattern, node, binding)
        elif pattern.op in ("mul", "scale"):
            yield from self._of_product(pattern, node)
        elif (pattern.op, pattern.data, len(pattern.args)) == (node.op, node.data, len(node.args)):
            yield list(zip(pattern.args, node.args, strict=True))
        elif pattern.op == "pow" and pattern.data[0] == 2:
            yield from self._of_product(build.mul(*pattern.args * 2), node)
        elif self.loose and pattern.op in ("transpose", "neg"):
            yield [(pattern.args[0], (negated if pattern.op == "neg" else transposed)(node))]

    def _of_product(self, pattern: Node, node: Node) -> Iterator[list[Pair]]:
        scalars, matrices = factors(node)
        if pattern.op == "scale" and pattern.shape != SCALAR and scalars and matrices:
            yield [(pattern.args[0], _product(scalars)), (pattern.args[1], _product(matrices))]
            return
        if pattern.op == "scale" and pattern.shape != SCALAR and node.shape != SCALAR:
            yield from [[(pattern.args[0], build.number(1)), (pattern.args[1], node)]] * self.loose
            return
        if all(arg.shape == SCALAR for arg in pattern.args) and scalars and matrices:
            scalars, matrices = [*scalars, _product(matrices)], []
        elif pattern.op == "scale" and matrices:
            return
        for groups in _cuts(matrices or scalars, len(pattern.args)):
            parts = [build.mul(*group) if matrices else _product(group) for group in groups]
            if matrices and scalars:
                parts[0] = build.scale(_product(scalars), parts[0])
            yield list(zip(pattern.args, parts, strict=True))
            if not matrices:
                yield list(zip(pattern.args, reversed(parts), strict=True))

    def _of_sum(self, pattern: Node, node: Node, binding: Fit) -> Iterator[list[Pair]]:
        """Give the most structured part one summand, and the other parts all the rest."""

        def is_bare(part: Node) -> bool:
            return stripped(part, "neg").op in VARIABLES

        total = partial(sum_of, like=node)

        wanted, parts = summands(pattern), summands(node)
        known = [part for part in wanted if binding.covers(part)]
        if self.loose and len(known) == len(wanted) - 1:
            with suppress(KernelError):
                for part in (part for x in known for part in summands(binding.at(x))):
                    twin = next((other for other in parts if self.are_equal(other, part)), None)
                    parts = _without(parts, twin) if twin else [*parts, negated(part)]
                yield [(next(x for x in wanted if x not in known), total(parts))]
            return
        first = min(wanted, key=lambda part: (part not in known, is_bare(part), -part.weight))
        others = total(_without(wanted, first))
        choices = [[part] for part in dict.fromkeys(parts)] if len(parts) <= 2 * MAX_PARTS else []
        if is_bare(first) and first not in known:
            choices = [list(cut[0]) for cut in _cuts(parts, 2)]
        for chosen in choices if len(parts) > 1 or (self.loose and not is_bare(first)) else ():
            left = reduce(_without, chosen, parts)
            yield [(first, total(chosen)), (others, total(left))]


def _without(parts: list[Node], part: Node) -> list[Node]:
    k = parts.index(part)
    return [*parts[:k], *parts[k + 1 :]]


def _sized(pattern: Node, node: Node, binding: Fit) -> Fit | None:
    """With the dimensions that the node's shape fixes, or None if they clash."""
    sizes = dict(binding.sizes)
    for general, size in zip(pattern.shape or (), node.shape or (), strict=False):
        (dim, *more) = general
        is_name = isinstance(dim, str) and "*" not in dim
        if not more and size != (sizes.setdefault(str(dim), size) if is_name else size):
            return None
        if general == (1,) != size:
            return None
    return Fit(binding.images, sizes)
