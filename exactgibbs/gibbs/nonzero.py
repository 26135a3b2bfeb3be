"""The condition under which some weights are not zero, for guarding a formula."""

from collections.abc import Iterable

import sympy
from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields import Weight
from exactgibbs.algebra.regions.conditions import as_condition
from exactgibbs.algebra.regions.constraints import NONZERO, ZERO, Constraint, distinct
from exactgibbs.algebra.regions.region import Region


def where_nonzero(region: Region, weights: Iterable[Weight]) -> Boolean:
    """It names only those weights that may vanish at an admissible value."""
    varying = distinct(filter(region.varies, weights))
    doubtful = [Constraint(w, NONZERO) for w in varying if not region.rules_out(w, ZERO)]
    return as_condition(region.field, doubtful) if doubtful else sympy.true
