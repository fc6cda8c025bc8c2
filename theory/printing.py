"""Terms and formulas as text and as LaTeX."""

from theory.kernel.syntax import SCALAR, Node, Shape, Size


def is_scalar(node: Node) -> bool:
    """Whether a 1 × 1 term was written as a scalar rather than as a matrix."""
    if node.shape != SCALAR or node.op in ("matrix", "eye", "zeros", "block", "mul"):
        return False
    if node.op in ("scalar", "number", "tr", "logdet", "function", "constant", "derivative"):
        return True
    return all(map(is_scalar, node.args))


def size(dimensions: Size) -> str:
    return " + ".join(map(str, dimensions))


def shape(sizes: Shape) -> str:
    return " × ".join(size(s) if len(s) == 1 else f"({size(s)})" for s in sizes)


def text(node: Node) -> str:
    return repr(node)


def latex(node: Node) -> str:
    return repr(node)
