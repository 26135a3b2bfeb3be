"""The law after n steps: in doubles if they are enough, and else in integers."""

from __future__ import annotations

import numpy as np

from exactgibbs.algebra.doubles import Array, integer_product, integers
from exactgibbs.budget import require
from exactgibbs.chains.enclosures.fixed_point import Bounded, Estimate, indicator
from exactgibbs.chains.enclosures.operators import TRUTHS, Operator
from exactgibbs.chains.enclosures.refinement import remembered

_MOST_STEPS = 100_000


def support_after(operator: Operator, support: Array, steps: int) -> Array:
    """The states that are possible after some steps. The supports soon repeat (Brent's method)."""
    done, marked, marked_at = 0, support, 0
    while done < steps:
        support, done = operator.apply(support, True, TRUTHS), done + 1
        if np.array_equal(support, marked):
            steps = done + (steps - done) % (done - marked_at)
        if done >= 2 * marked_at:
            marked, marked_at = support, done
    return support


def after(operator: Operator, start: Estimate, steps: int) -> Estimate:
    """The law after some steps."""

    def at(level: int) -> Bounded:
        if steps <= _MOST_STEPS and steps * operator.roundings < 2.0 ** (49 - level):
            return _after_in_doubles(operator, start(64), steps)
        bits = level + (4 * steps * operator.noise(forward=True)).bit_length()
        law = start(bits)
        law = law.with_bits(max(bits, law.bits))
        # Past this many steps, squaring the matrix is less work.
        stepped = min(steps, 4 * operator.size * steps.bit_length(), _MOST_STEPS)
        for done in range(1, stepped + 1):
            before, law = law, operator.step(law, forward=True)
            # No later step moves a measure further than this one did.
            moved = int(abs(law.values - before.values).sum()) + operator.noise(forward=True)
            if (drift := (steps - done) * moved) >> law.bits - level == 0:
                return law._replace(error=law.error + drift)
        return _after_squaring(operator, law, steps - stepped) if steps else law

    return remembered(at)


def _after_in_doubles(operator: Operator, start: Bounded, steps: int) -> Bounded:
    """No term is negative, so that each entry has a relative error that is known beforehand."""
    law = np.maximum(start.values / 2**start.bits, 0).astype(float)
    for _ in range(steps):
        law = operator.apply(law, forward=True)
    bits = 64 + operator.size.bit_length()
    roundings = 2 + steps * operator.roundings  # Each is 2**-53; twice that covers underflow too.
    error = (roundings << bits - 52) + (start.error << bits >> start.bits) + 1 + operator.size
    return Bounded(integers(map(int, np.ldexp(law, bits))), bits, error)


def _after_squaring(operator: Operator, law: Bounded, steps: int) -> Bounded:
    """The error of a matrix is here that of its worst row, as a measure."""
    size = operator.size
    require("entries", 10 * size**2, "a law after so many steps")
    bits = law.bits + size.bit_length() + 2
    entries = operator.step(indicator(np.eye(size, dtype=bool)).with_bits(bits), forward=False)
    power = entries._replace(error=entries.error * size)

    def times(rows: Bounded, matrix: Bounded) -> Bounded:
        values = integer_product(rows.values.reshape(-1, size), matrix.values) >> bits
        error = rows.error + matrix.error + (rows.error * matrix.error >> bits) + 1 + size
        return Bounded(values.reshape(rows.values.shape), bits, error)

    law = law.with_bits(bits)
    while steps:
        steps, is_odd = divmod(steps, 2)
        law = times(law, power) if is_odd else law
        power = times(power, power) if steps else power
    return law
