"""A joint as a product of factors, with the blocks in which a Gibbs sampler redraws it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy

from exactgibbs.algebra.fields import Weight
from exactgibbs.algebra.regions.constraints import NONZERO
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.region import Region
from exactgibbs.budget import timed
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.states import Product
from exactgibbs.chains.vectors import Vector, sparse_row
from exactgibbs.errors import InputError, listing
from exactgibbs.gibbs.networks.factor_tables import Factor, product, scope_of, size_of, summed_out
from exactgibbs.lazy import cached_property

Block = tuple[int, ...]
"""Variables that are redrawn together."""


@dataclass(frozen=True, eq=False)
class FactorGraph:
    """The joint that is proportional to the product of the factors."""

    space: Product
    region: Region
    factors: Sequence[Factor]
    blocks: Sequence[Block]
    """The target of each conditional, in the model's order."""

    @classmethod
    def single_site(cls, space: Product, region: Region, factors: Sequence[Factor]) -> FactorGraph:
        """The graph that is redrawn one variable at a time."""
        return cls(space, region, factors, [(v,) for v in range(len(space.shape))])

    def __post_init__(self) -> None:
        for factor in self.factors:
            if not any(factor.table.weights):
                raise impossible(factor.name)

    def __reduce__(self) -> tuple[type[FactorGraph], tuple[object, ...]]:
        return FactorGraph, (self.space, self.region, self.factors, self.blocks)

    def names_of(self, variables: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._variables[v] for v in variables)

    @cached_property
    def _variables(self) -> list[str]:
        return list(self.space.variables)

    @cached_property
    def _touching(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.space.shape]
        for number, factor in enumerate(self.factors):
            for variable in factor.scope:
                found[variable].append(number)
        return found

    def title(self, factor: Factor) -> str:
        """What to call a factor."""
        return factor.name or f"the factor on {', '.join(self.names_of(factor.scope))}"

    def touching(self, block: Block) -> list[Factor]:
        """The factors whose product is a block's conditional."""
        return [self.factors[k] for k in sorted({k for v in block for k in self._touching[v]})]

    def blanket(self, block: Block) -> Block:
        """The other variables of those factors: all that the conditional depends on."""
        return tuple(v for v in scope_of(self.touching(block)) if v not in block)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the conditionals."""
        return tuple("+".join(self.names_of(block)) for block in self.blocks)

    @cached_property
    def constraints(self) -> list[Factor]:
        """The factors that rule out some settings."""
        return [factor for factor in self.factors if not all(factor.table.weights)]

    def weights(self) -> list[Weight]:
        return [weight for factor in self.factors for weight in factor.table.weights]

    def tables(self) -> tuple[object, ...]:
        """Everything but the region, in a form that can be compared across fields."""
        entries = [(f.scope, self.entries(f)) for f in self.factors]
        return list(self.space.variables.items()), list(self.blocks), entries

    def entries(self, factor: Factor) -> list[sympy.Expr]:
        """A factor's weights as SymPy numbers."""
        return self.region.field.ratios(factor.table.weights, factor.table.scale)

    def on(self, region: Region, field_map: FieldMap) -> FactorGraph:
        """The same factors in another field, or at some values of the parameters."""
        factors = [f._replace(table=f.table.mapped(field_map)) for f in self.factors]
        return FactorGraph(self.space, region, factors, self.blocks)

    def blocked(self, names: Sequence[str]) -> FactorGraph:
        """With one block of these variables, in the place of the first block that it holds."""
        block = self._positions(names)
        inside = [set(block).issuperset(old) for old in self.blocks]
        place = inside.index(True) if any(inside) else len(inside)
        kept = [old for old, gone in zip(self.blocks, inside, strict=True) if not gone]
        return replace(self, blocks=[*kept[:place], block, *kept[place:]])

    def given(self, values: Mapping[str, Hashable]) -> FactorGraph:
        """The posterior of the other variables."""
        space = self.space
        fixed = {space.position(name): space.value_index(name, x) for name, x in values.items()}
        return self._without(list(fixed), [f.cut(space.shape, fixed) for f in self.factors])

    @timed()
    def collapsed(self, names: Sequence[str]) -> FactorGraph:
        """The marginal of the other variables."""
        gone = self._positions(names)
        factors = summed_out(self.region.field, self.space.shape, self.factors, gone)
        return self._without(gone, factors)

    def _without(self, gone: Sequence[int], factors: Sequence[Factor]) -> FactorGraph:
        """The graph of factors that no longer touch some variables, with the rest renumbered."""
        kept = sorted(set(range(len(self.space.shape))).difference(gone))
        if not kept:
            raise InputError(f"without {listing(self.names_of(gone))}, nothing is left to update")
        number = {v: k for k, v in enumerate(kept)}
        blocks = dict.fromkeys(tuple(number[v] for v in b if v in number) for b in self.blocks)
        renumbered = [f._replace(scope=tuple(number[v] for v in f.scope)) for f in factors]
        varying = [f for f in renumbered if f.scope or not f.table.total]
        space, region = self.space.of(kept), _region_of(self.region, renumbered)
        return FactorGraph(space, region, varying, [block for block in blocks if block])

    @timed()
    def marginal(self, names: Sequence[str]) -> Distribution:
        """The joint's law of some variables."""
        field, shape, kept = self.region.field, self.space.shape, self._positions(names)
        self.region.require_generic_part()
        factors = summed_out(field, shape, self.factors, set(range(len(shape))).difference(kept))
        row = product(field, shape, factors, kept)
        if not row.total:
            raise impossible()
        law = Vector(sparse_row(range(size_of(shape, kept)), row.weights), row.total)
        return Distribution.from_mass(self.space.of(kept), self.region, law.lowest_terms(field))

    def _positions(self, names: Sequence[str]) -> Block:
        positions = tuple(map(self.space.position, names))
        if not positions or len(set(positions)) < len(positions):
            raise InputError(f"this needs one or more variables, each once, not {list(names)}")
        return positions


def impossible(factor: str = "") -> InputError:
    """The error for factors whose product is zero everywhere."""
    where = f", since {factor} is zero there" if factor else ""
    return InputError(f"no state is possible: the evidence or the model has probability 0{where}")


def _region_of(region: Region, factors: Sequence[Factor]) -> Region:
    """The old entries still may not be negative. A factor on no variable may not be zero."""
    field = region.field
    if not field.parameters:
        return region
    tables = [factor.table for factor in factors if factor.scope]
    entries = (field.quotient(weight, row.scale) for row in tables for weight in row.weights)
    constants = [(f.table.total, NONZERO) for f in factors if not f.scope and f.table.total]
    return Region(field, tuple(region.admissible)).assuming(constants).with_entries(entries)
