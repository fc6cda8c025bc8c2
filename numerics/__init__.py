"""Floating point: solvers, convex programs, descent, generated systems, sweeps and files."""
