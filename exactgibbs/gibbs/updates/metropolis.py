"""Rules that propose another value, and then accept it or stay.

With p the slice and i the current value, the chance of moving to another value j is

    metropolis      min(1, p_j / p_i) / (values - 1)
    metropolized    min(p_j / (1 - p_i), p_j / (1 - p_j))

Both are in detailed balance with the slice. From a value of probability 0 they draw from the slice.
"""

from __future__ import annotations

from abc import abstractmethod
from functools import cache, partial

from exactgibbs.algebra.fields import Element, Weight
from exactgibbs.algebra.functions import FunctionField
from exactgibbs.algebra.parsing.rows import Row
from exactgibbs.algebra.regions.constraints import POSITIVE, Constraint
from exactgibbs.algebra.regions.decisions import provided_that
from exactgibbs.algebra.regions.region import Region
from exactgibbs.display import as_text
from exactgibbs.errors import GIVE_VALUES, NeedsValuesError, advice, excerpt, passing
from exactgibbs.gibbs.kernel import Kernel
from exactgibbs.gibbs.updates.rule import Rule, Update
from exactgibbs.gibbs.updates.tabulated import Table, tabulate


class AcceptingRule(Rule):
    """A rule whose chance of each move depends on which of the two values is the less likely."""

    keeps_slice = True

    @abstractmethod
    def chance(self, current: Element, proposed: Element, lesser: Element, values: int) -> Element:
        """The chance of a move between two values of these positive probabilities."""

    def apply(self, kernel: Kernel, region: Region) -> tuple[Update, Region]:
        update = tabulate(kernel, region, partial(self._table, kernel, region))
        if not region.field.parameters:
            return update, region
        # Where two values tie, the chance of staying can vanish, and the classes can change.
        rows = (row for table in update.tables for row in table if row.total)
        chances = (region.field.quotient(w, row.total) for row in rows for w in row.weights)
        return update, region.with_entries(chances)

    def _table(self, kernel: Kernel, region: Region, number: int) -> Table:
        field, row = region.field, kernel.slices[number]
        p = [field.quotient(weight, row.total) for weight in row.weights]
        possible = [j for j, weight in enumerate(row.weights) if weight]

        @cache
        def lesser(i: int, j: int) -> Element:
            gap, unsettled = region.absolute(p[i] - p[j])
            if unsettled != 0:
                assert isinstance(field, FunctionField)
                provided_that(field, Constraint(region.signed(p[i] - p[j]), POSITIVE))
                raise self._undecided(kernel.slice_name(number), region, p[i], p[j])
            return (p[i] + p[j] - gap) / 2

        def moves_from(i: int) -> Row:
            chances = [field.quotient(0)] * len(p)
            for j in possible:
                if j != i:
                    chances[j] = self.chance(p[i], p[j], lesser(min(i, j), max(i, j)), len(p))
            chances[i] = 1 - sum(chances, field.quotient(0))
            return Row(*field.clear(chances))

        return [moves_from(i) if weight else row for i, weight in enumerate(row.weights)]

    def _undecided(self, place: str, region: Region, *pair: Element) -> NeedsValuesError:
        first, second = (excerpt(as_text(region.field.to_sympy(x)), 80) for x in pair)
        assume = passing("assume", f"{first} <= {second}", " to take one case at a time")
        doubt = f"must know which of {first} and {second} is larger, in {place}"
        return NeedsValuesError(f"the {self.name} rule {doubt}" + advice(assume, GIVE_VALUES))


class Metropolis(AcceptingRule):
    """Propose one of the other values uniformly."""

    name = "metropolis"

    def jumps(self, kernel: Kernel) -> list[Weight]:
        """From a value of probability 0 it draws from the slice, and no longer uniformly."""
        return kernel.weights() if len(kernel.fibre_index.offsets) > 2 else []

    def chance(self, current: Element, proposed: Element, lesser: Element, values: int) -> Element:
        return lesser / current / (values - 1)


class Metropolized(AcceptingRule):
    """Liu's Metropolized Gibbs: propose one of the other values in proportion to the slice."""

    name = "metropolized"

    def chance(self, current: Element, proposed: Element, lesser: Element, values: int) -> Element:
        return proposed / (1 - lesser)
