"""A joint as a product of factors, with the blocks in which a Gibbs sampler redraws it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.parsing.rows import Row
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import require, timed
from exactgibbs.chains.core.states import Product, Tuples
from exactgibbs.chains.core.vectors import Vector, sparse_row
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading.grammar import read_state
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, TooLargeError, advice
from exactgibbs.gibbs.conditional import Signature
from exactgibbs.gibbs.core.hard_constraints import KernelSource, explore, narrowed
from exactgibbs.gibbs.core.kernel import Kernel, slices_of
from exactgibbs.gibbs.core.system import WITHOUT_STATES, KernelSystem
from exactgibbs.gibbs.networks import calibration
from exactgibbs.gibbs.networks.factor_tables import (
    Factor,
    impossible,
    list_allowed,
    product,
    product_at,
    scope_of,
    size_of,
    summed_out,
)
from exactgibbs.gibbs.networks.joint_table import Block, Joint, JointTable, listed_joint, region_of
from exactgibbs.plumbing import cached_property


@dataclass(frozen=True, eq=False)
class FactorGraph(Joint):
    """The joint that is proportional to the product of the factors."""

    space: Product
    factors: Sequence[Factor]

    def __post_init__(self) -> None:
        for factor in self.factors:
            if not any(factor.table.weights):
                raise impossible(factor.name)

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

    @cached_property
    def constraints(self) -> list[Factor]:
        """The factors that rule out some settings."""
        return [factor for factor in self.factors if not all(factor.table.weights)]

    def rows(self) -> list[Row]:
        return [factor.table for factor in self.factors]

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
        return replace(self, region=region, factors=factors)

    def _around(self, block: Block) -> tuple[list[Factor], Block]:
        """The factors whose product is a block's conditional, and their other variables."""
        factors = [self.factors[k] for k in sorted({k for v in block for k in self._touching[v]})]
        return factors, tuple(v for v in scope_of(factors) if v not in block)

    def signature(self, position: int) -> Signature:
        """What a block's conditional is about, without its table."""
        _, given = self._around(block := self.blocks[position])
        return Signature(self.names[position], self.names_of(block), self.names_of(given))

    @cached_property
    @timed()
    def system(self) -> KernelSystem:
        """A kernel for each block, on the states of positive probability."""
        space: Tuples = self.space
        try:
            if self.constraints:
                states = list_allowed(space.shape, self.constraints, range(len(space.shape)))
                space = narrowed(space, set(map(space.number_of, states)))
                kernels = [each.on(space) for each in map(self._source, self.blocks, self.names)]
            else:
                kernels = list(map(self._kernel, self.blocks, self.names))
        except TooLargeError as error:
            raise TooLargeError(f"{error}{advice(WITHOUT_STATES)}") from None
        return KernelSystem(space, self.region, kernels, of_one_joint=True, origin=replace(self))

    def _kernel(self, block: Block, name: str) -> Kernel:
        """A block's conditional, with all its slices made at once."""
        shape, (factors, given) = self.space.shape, self._around(block)
        require("entries", size_of(shape, block + given), f"the conditional of {name}")
        table = product(self.region.field, shape, factors, block + given)
        slices = slices_of(table.weights, table.scale, size_of(shape, block))
        return Kernel(name, self.space, block, given, slices)

    def _source(self, block: Block, name: str) -> KernelSource:
        """A block's conditional, for when only a few of its slices are needed."""
        factors, given = self._around(block)

        def slice_for(setting: Sequence[int]) -> Row:
            fixed = dict(zip(given, setting, strict=True))
            return product(self.region.field, self.space.shape, factors, block, fixed)

        return KernelSource(name, block, given, slice_for)

    @timed()
    def reachable_from(self, state: object) -> FactorGraph | JointTable:
        """The joint on just the states that one state can reach. No others are listed."""
        space, field = self.space, self.region.field
        start = read_state(space, state)
        if not self.constraints:
            return self
        if not product_at(field, space.shape, self.constraints, [space.coordinates(start)]).total:
            raise InputError(f"the state {label_text(space.label(start))} has probability zero")
        numbers = list(explore(space, start, list(map(self._source, self.blocks, self.names))))
        row = product_at(field, space.shape, self.factors, list(map(space.coordinates, numbers)))
        weights = dict(zip(numbers, row.weights, strict=True))
        return listed_joint(space, self.region, self.blocks, weights, row.scale)

    def blocked(self, names: Sequence[str]) -> FactorGraph:
        """With one block of these variables."""
        return self.with_blocks(self._blocks_with(names))

    def given(self, fixed: Mapping[int, int]) -> FactorGraph:
        """The posterior of the other variables."""
        return self._without(fixed, [f.cut(self.space.shape, fixed) for f in self.factors])

    @timed()
    def collapsed(self, names: Sequence[str]) -> FactorGraph:
        """The marginal of the other variables."""
        gone = self.positions(names)
        factors = summed_out(self.region.field, self.space.shape, self.factors, gone)
        return self._without(gone, factors)

    def _without(self, gone: Collection[int], factors: Sequence[Factor]) -> FactorGraph:
        """The graph of factors that no longer touch some variables, with the rest renumbered."""
        kept = self._others(gone)
        number = {v: k for k, v in enumerate(kept)}
        renumbered = [f._replace(scope=tuple(number[v] for v in f.scope)) for f in factors]
        varying = [f for f in renumbered if f.scope or not f.table.total]
        totals = [f.table.total for f in renumbered]
        region = region_of(self.region, [f.table for f in varying], totals)
        return FactorGraph(self.space.of(kept), region, self._blocks_among(kept), varying)

    @timed()
    def marginal(self, names: Sequence[str]) -> Distribution:
        """The joint's law of some variables."""
        field, shape, kept = self.region.field, self.space.shape, self.positions(names)
        self.region.require_generic_part()
        require("states", size_of(shape, kept), "a table of the joint")
        if len(kept) == 1 and self._calibrated:
            row = Row(self._calibrated[kept[0]], 1)
        else:
            others = set(range(len(shape))).difference(kept)
            row = product(field, shape, summed_out(field, shape, self.factors, others), kept)
        if not row.total:
            raise impossible()
        law = Vector(sparse_row(range(size_of(shape, kept)), row.weights), row.total)
        return Distribution._from_mass(self.space.of(kept), self.region, law.lowest_terms(field))

    @cached_property
    def _calibrated(self) -> Mapping[int, Sequence[Weight]] | None:
        """Every variable's marginal. With parameters, one may be far longer than another."""
        if self.region.field.is_symbolic:
            return None
        return calibration.marginals(self.space.shape, self.factors)
