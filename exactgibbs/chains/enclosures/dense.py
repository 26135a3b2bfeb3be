"""Dense matrices of doubles, each with a proven bound on its error.

A sum of n products is rounded at most n times, in whatever order BLAS adds them. So the error of
A B is at most n u |A| |B| entry by entry, with u = 2**-53, to first order. `ROUNDING` is twice u,
which covers the higher orders and the rounding of the bounds themselves.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from exactgibbs.algebra.doubles import Array
from exactgibbs.budget import require
from exactgibbs.chains.enclosures.fixed_point import Bounded
from exactgibbs.chains.enclosures.operators import TRUTHS
from exactgibbs.chains.enclosures.scan_operator import operator_of
from exactgibbs.chains.engine import Engine
from exactgibbs.lazy import cached_property

ROUNDING = 2.0**-52
NEGLIGIBLE = 2.0**-500
"""Smaller entries are dropped, and counted as errors, so that no product underflows."""
_UPWARDS = 1 + 2.0**-30


@dataclass(frozen=True)
class RowBall:
    """A matrix within `radius` of `middle`, in the norm of the largest absolute row sum."""

    middle: Array
    radius: float = 0.0

    @staticmethod
    def measure(sizes: Array) -> float:
        """The norm of a matrix with no negative entry."""
        return float(sizes.sum(axis=1).max())

    @cached_property
    def size(self) -> float:
        """A bound on the norm of the middle."""
        return float(self.measure(abs(self.middle)) * (1 + max(self.middle.shape) * ROUNDING))

    @property
    def norm(self) -> float:
        """A bound on the norm of the matrix."""
        return (self.size + self.radius) * (1 + 2 * ROUNDING)

    def _made(self, middle: Array, radius: float) -> Self:
        middle[abs(middle) < NEGLIGIBLE] = 0
        return type(self)(middle, (radius + 2 * max(middle.shape) * NEGLIGIBLE) * _UPWARDS)

    def __matmul__(self, other: Self) -> Self:
        rounding = len(other.middle) * ROUNDING * self.size * other.size
        radius = self.radius * other.norm + self.size * other.radius + rounding
        return self._made(self.middle @ other.middle, radius)

    def __sub__(self, other: Self) -> Self:
        rounding = ROUNDING * (self.size + other.size)
        return self._made(self.middle - other.middle, self.radius + other.radius + rounding)


class Ball(RowBall):
    """The same, with column sums too. That norm is at least the Euclidean one."""

    @staticmethod
    def measure(sizes: Array) -> float:
        return float(max(sizes.sum(axis=0).max(), sizes.sum(axis=1).max()))

    def transposed(self) -> Ball:
        return Ball(self.middle.T, self.radius)


class Condensed:
    """A chain's distinct rows R, and the square matrix Q that adds up their equal rows' columns.

    The distinct rows of Pⁿ are Qⁿ⁻¹ R, and Q has the non-zero eigenvalues of P.
    """

    def __init__(self, engine: Engine, job: str) -> None:
        operator = self._operator = operator_of(engine)
        states = np.array(engine.states.indices)
        kinds = operator.representatives()[states]
        _, firsts, groups = np.unique(kinds, return_index=True, return_inverse=True)
        self.starts = states[firsts]
        """A state for each distinct row."""
        require("entries", len(firsts) * operator.size, job)
        self._group_of = np.zeros(operator.size, np.intp)
        self._group_of[states] = groups
        self.rows = self.square = operator.rows(self.starts)
        if len(firsts) < operator.size:
            sums = np.ones(len(states)), (states, groups)
            self.square = self.rows @ sparse.csr_array(sums, shape=(operator.size, len(firsts)))
        self.is_whole = len(firsts) == len(states)
        """Whether all rows are distinct, so that Q is P."""
        self.relative_error = (operator.roundings + int(np.bincount(groups).max())) * ROUNDING
        """Of each entry, underflow aside."""

    def may_have_underflowed(self) -> bool:
        """Whether some probability is so small that it may have lost its relative accuracy."""
        starts = np.arange(self._operator.size)[:, None] == self.starts
        possible = self._operator.apply(starts, True, TRUTHS).T
        return bool(self.rows[possible].min() < NEGLIGIBLE)

    def step(self, functions: Bounded) -> Bounded:
        """Q times a block of columns, in integers."""
        spread = functions._replace(values=functions.values[self._group_of])
        later = self._operator.step(spread, forward=False)
        return later._replace(values=later.values[self.starts])
