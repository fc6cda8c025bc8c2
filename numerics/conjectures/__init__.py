"""Falsify a conjectured inequality, or find where it is tightest."""

from numerics.conjectures.finding import Finding
from numerics.conjectures.quantity import maximum, minimum
from numerics.conjectures.search import falsify

__all__ = ["Finding", "falsify", "maximum", "minimum"]
