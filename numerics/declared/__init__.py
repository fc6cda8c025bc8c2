"""Numerics and property tests for any `theory.Problem`, from the declaration alone."""

from numerics.declared.problem import Declared
from numerics.declared.sampling import SampledProblem, property_test, sample, samples

__all__ = ["Declared", "SampledProblem", "property_test", "sample", "samples"]
