"""Infinite-horizon LQR, in continuous and discrete time."""

from numerics.lqr.plant import LQR, ContinuousLQR, DiscreteLQR

__all__ = ["LQR", "ContinuousLQR", "DiscreteLQR"]
