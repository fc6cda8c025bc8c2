"""Policy gradient: methods that improve the gain K itself and never leave the feasible set."""

from numerics.descent.first_order import gauss_newton, gradient_descent, natural_gradient
from numerics.descent.model_free import zeroth_order
from numerics.descent.nonsmooth import nonsmooth_descent
from numerics.descent.start import stabilising_gain
from numerics.descent.trajectory import Trajectory

__all__ = [
    "Trajectory",
    "gauss_newton",
    "gradient_descent",
    "natural_gradient",
    "nonsmooth_descent",
    "stabilising_gain",
    "zeroth_order",
]
