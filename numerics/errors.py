"""The ways in which `numerics` declines to give a number."""


class InputError(ValueError):
    """The data are not a valid problem. The message names the matrix and the cause."""


class NotStabilisable(InputError):
    """No gain stabilises the plant. The message names a mode that the input cannot reach."""


class Undecided(ArithmeticError):
    """The data are valid, but no method reached an answer that could be verified."""
