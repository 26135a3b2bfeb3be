"""Bounds on the mixing time, from powers of the matrix in doubles."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactgibbs.algebra.doubles import Array
from exactgibbs.budget import require
from exactgibbs.chains.enclosures.dense import NEGLIGIBLE, ROUNDING, Condensed, RowBall
from exactgibbs.chains.engine import Engine

_USELESS_RADIUS = 0.01


class Bracket(NamedTuple):
    """What the doubles have proven."""

    too_few: int
    """So many steps leave some start too far from the stationary law; or else it is 0."""
    enough: int | None
    suspects: list[int]
    """Every other start is near enough after `too_few` steps, or has the row of one of these.
    There are none if the doubles have proven nothing."""


class _Power(NamedTuple):
    """Rows of a power of Q. They are `centred` if the stationary law has been taken off each.

    A centred power times any power is centred, and its error shrinks with its size.
    """

    rows: RowBall
    centred: bool = False

    def times(self, other: _Power) -> _Power:
        return _Power(self.rows @ other.rows, self.centred or other.centred)


def bracket(engine: Engine, epsilon: tuple[float, float]) -> Bracket:
    """For an ergodic chain, and an epsilon that lies between two doubles."""
    matrix = Condensed(engine, "the mixing time")
    radius = matrix.relative_error + NEGLIGIBLE
    starts, squares = matrix.starts, [_Power(RowBall(matrix.square, radius))]
    last_step = None if matrix.is_whole else RowBall(matrix.rows, radius)

    def square_again() -> None:
        require("entries", len(squares) * len(starts) ** 2 // 16, "the mixing time")
        squares.append(squares[-1].times(squares[-1]))

    while (law := _stationary(squares[-1].rows)) is None:
        if squares[-1].rows.radius > _USELESS_RADIUS:
            return Bracket(0, None, [])
        square_again()

    def centred(power: _Power) -> _Power:
        return power if power.centred else _Power(power.rows - law, centred=True)

    def verdicts(power: _Power) -> tuple[Array, Array]:
        """The rows that are proven to be far, and those that are proven to be near."""
        gaps = centred(power).rows @ last_step if last_step else centred(power).rows
        sums = abs(gaps.middle).sum(axis=1)
        error = gaps.radius + (gaps.middle.shape[1] + 2) * ROUNDING * sums
        return sums - error > 2 * epsilon[1], sums + error < 2 * epsilon[0]

    # The distance never grows, so the exponent is found by doubling, and then bit by bit.
    squares[-1], offset = centred(squares[-1]), 1 if last_step else 0
    while (found := verdicts(squares[-1]))[0].any():
        square_again()
    enough = offset + 2 ** (len(squares) - 1) if found[1].all() else None
    current, exponent = None, 0
    for bit in reversed(range(len(squares) - 1)):
        trial = current.times(squares[bit]) if current else squares[bit]
        far, near = verdicts(trial)
        if far.any():
            current = trial._replace(rows=RowBall(trial.rows.middle[~near], trial.rows.radius))
            starts, exponent = starts[~near], exponent + 2**bit
        elif near.all():
            enough = offset + exponent + 2**bit
    if last_step and not exponent:
        far, near = verdicts(_Power(RowBall(np.eye(len(starts)))))
        return Bracket(int(far.any()), 1 if near.all() else enough, starts.tolist())
    return Bracket(offset + exponent, enough, starts.tolist())


def _stationary(power: RowBall) -> RowBall | None:
    """The stationary law, if the rows of this power are alike enough to prove it.

    A step by such a power shrinks the difference of two laws to 3/4 or less. So a law that the
    step moves by d is within 4 d of the stationary one.
    """
    rows, count = power.middle, len(power.middle)
    if not (power - RowBall(rows.mean(axis=0, keepdims=True))).norm <= 3 / 4:
        return None
    law = RowBall(np.linalg.solve(np.eye(count) - rows.T + 1, np.ones(count))[None, :])
    excess = (law @ RowBall(np.ones((count, 1))) - RowBall(np.ones((1, 1)))).norm
    return RowBall(law.middle, 5 * (law @ power - law).norm + excess)
