"""Random draws with exactly the given probabilities: one uniform integer each, and no floats."""

from bisect import bisect_right
from itertools import accumulate
from random import Random

from exactgibbs.algebra.fields import Field
from exactgibbs.algebra.parsing.numbers import read_count
from exactgibbs.chains.vectors import Vector
from exactgibbs.errors import GIVE_FRACTIONS, GIVE_VALUES, NeedsValuesError, advice

Seed = int | Random | None
"""A whole number, a generator to draw from, or None for different draws each time."""


def seeded(seed: Seed) -> Random:
    """The generator that a seed stands for."""
    if isinstance(seed, Random):
        return seed
    return Random(None if seed is None else read_count(seed, "the seed"))


class Urn:
    """A law on indices, made ready for many draws."""

    def __init__(self, field: Field, law: Vector) -> None:
        if field.is_symbolic:
            remedy = GIVE_VALUES if field.parameters else GIVE_FRACTIONS
            raise NeedsValuesError("drawing needs rational probabilities" + advice(remedy))
        self._indices = list(law.weights)
        self._bounds = list(accumulate(abs(int(weight)) for weight in law.weights.values()))

    def draw(self, random: Random) -> int:
        """One index."""
        return self._indices[bisect_right(self._bounds, random.randrange(self._bounds[-1]))]
