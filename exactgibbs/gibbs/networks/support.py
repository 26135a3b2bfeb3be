"""The settings that the zeros of some factors allow."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from exactgibbs.algebra.fields import RATIONALS
from exactgibbs.budget import limits
from exactgibbs.errors import TooLargeError
from exactgibbs.gibbs.hard_constraints import allowed_settings
from exactgibbs.gibbs.networks.factor_tables import Factor, Shape, product, summed_out

_QUICK_TABLE = 2**16
"""Counting is only a forecast of the cost of listing, so it gives up on a larger table."""


def count_allowed(shape: Shape, constraints: Sequence[Factor], scope: Sequence[int]) -> int | None:
    """How many settings of `scope` the factors allow, if that is quick to say without a list."""
    with suppress(TooLargeError), limits(states=_QUICK_TABLE):
        counts = summed_out(RATIONALS, shape, [f.support() for f in constraints], scope)
        return int(product(RATIONALS, shape, counts, ()).total)
    return None


def list_allowed(
    shape: Shape, constraints: Sequence[Factor], scope: Sequence[int]
) -> list[tuple[int, ...]]:
    """The settings of `scope` that the factors allow, each as the places of its values."""
    place = {v: k for k, v in enumerate(scope)}
    tests = [(tuple(place[v] for v in f.scope), partial(f.allows, shape)) for f in constraints]
    return allowed_settings([shape[v] for v in scope], tests)
