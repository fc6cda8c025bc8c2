"""Convex programs in cvxpy, built from the declarations."""
