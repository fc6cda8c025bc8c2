"""Statements and proofs about real matrices of any size."""

from theory.formulas import (
    Formula,
    all_of,
    defined,
    equal,
    exists,
    forall,
    hurwitz,
    implies,
    invertible,
    negation,
    nonneg,
    pd,
    positive,
    predicate,
    psd,
    schur_stable,
    symmetric,
)
from theory.kernel.syntax import KernelError, LimitError, ShapeError
from theory.problem import Problem
from theory.terms import (
    Term,
    block,
    derivative,
    dims,
    dlyap,
    eye,
    function,
    inv,
    l2_gain,
    logdet,
    lyap,
    matrix,
    passivity,
    primed,
    scalar,
    tr,
    zeros,
)
