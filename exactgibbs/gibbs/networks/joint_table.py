"""What every joint has; a joint as one table, on all tuples or a list of them; and its reading.

Conditionals do not say how much weight each class of states has. So a model that came from a joint
is defined by that joint, every change is made to the joint, and the conditionals follow from it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import Any, Self

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.parsing.rows import Cells, Provenance, Row
from exactgibbs.algebra.regions.constraints import NONZERO
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.budget import current_limits, require, timed
from exactgibbs.chains.core import graph
from exactgibbs.chains.core.states import Product, Tuples
from exactgibbs.chains.core.vectors import Vector, normalised, sparse_row
from exactgibbs.chains.distribution import Distribution, product_of
from exactgibbs.chains.reading.arguments import read_law, read_unit_row
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, listing
from exactgibbs.gibbs.conditional import (
    VariableLabels,
    default_names,
    labelled,
    named,
    table_variables,
)
from exactgibbs.gibbs.core.hard_constraints import agreeing, narrowed, reached_from, with_entries_of
from exactgibbs.gibbs.core.kernel import (
    FibreIndex,
    Kernel,
    fibres_in,
    others_of,
    single_sites,
    slices_of,
)
from exactgibbs.gibbs.core.system import KernelSystem
from exactgibbs.gibbs.networks.factor_tables import impossible
from exactgibbs.plumbing import cached_property, uncollected
from exactgibbs.tables import Table, as_cells, as_mapping, choose, readings
from exactgibbs.tables.table import NumberOptions, ReadingOptions, require_known

Block = tuple[int, ...]
"""Variables that are redrawn together."""


@dataclass(frozen=True, eq=False)
class Joint(ABC):
    """What a joint has in any form: variables, and the blocks in which a sampler redraws them."""

    space: Tuples
    region: Region
    blocks: Sequence[Block]
    """The target of each conditional, in the model's order."""

    def __reduce__(self) -> tuple[object, ...]:
        """Without what has been worked out from it."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def with_blocks(self, blocks: Sequence[Block]) -> Self:
        return replace(self, blocks=blocks)

    @abstractmethod
    def rows(self) -> list[Row]:
        """Its tables."""

    def weights(self) -> list[Weight]:
        return [weight for row in self.rows() for weight in row.weights]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the conditionals."""
        return tuple(["+".join(self.names_of(block)) for block in self.blocks])

    def names_of(self, variables: Iterable[int]) -> tuple[str, ...]:
        return tuple([self._variables[v] for v in variables])

    @cached_property
    def _variables(self) -> list[str]:
        return list(self.space.variables)

    @property
    def is_single_site(self) -> bool:
        """Whether each variable is redrawn alone, and in turn."""
        return list(self.blocks) == single_sites(self.space)

    def positions(self, names: Sequence[str]) -> Block:
        positions = tuple(map(self.space.position, names))
        if not positions or len(set(positions)) < len(positions):
            raise InputError(f"this needs one or more variables, each once, not {list(names)}")
        return positions

    def _others(self, gone: Collection[int]) -> Sequence[int]:
        if not (kept := others_of(self.space.shape, gone)):
            raise InputError(f"without {listing(self.names_of(gone))}, nothing is left to update")
        return kept

    def _blocks_with(self, names: Sequence[str]) -> list[Block]:
        """With one block of these variables, in the place of the first block that it holds."""
        block = self.positions(names)
        inside = [set(block).issuperset(old) for old in self.blocks]
        place = inside.index(True) if any(inside) else len(inside)
        kept = [old for old, gone in zip(self.blocks, inside, strict=True) if not gone]
        return [*kept[:place], block, *kept[place:]]

    def _blocks_among(self, kept: Sequence[int]) -> list[Block]:
        """What is left of the blocks on some variables, which are numbered afresh."""
        number = {v: k for k, v in enumerate(kept)}
        blocks = dict.fromkeys(tuple(number[v] for v in b if v in number) for b in self.blocks)
        return [block for block in blocks if block]


def region_of(region: Region, tables: Iterable[Row], totals: Iterable[Weight]) -> Region:
    """The region for what is left of a joint: its tables, and totals that may not be zero."""
    return with_entries_of(region, tables).assuming((t, NONZERO) for t in totals if t)


@uncollected
def joined_classes(count: int, partitions: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """The classes of 0, 1, ..., if those are joined that have one part in any of some partitions.

    >>> joined_classes(4, ["aabc", "abbc"])
    [[0, 1, 2], [3]]
    """
    class_of = list(range(count))
    for part_of in partitions:
        first_in: dict[Hashable, int] = {}
        firsts = map(first_in.setdefault, part_of, class_of)
        neighbours: list[list[int]] = [[] for _ in range(count)]
        for one, other in set(zip(class_of, firsts, strict=True)):
            neighbours[one].append(other)
            neighbours[other].append(one)
        merged = graph.components(neighbours, range(count))
        renumbered = {old: new for new, group in enumerate(merged) for old in group}
        class_of, count = [renumbered[old] for old in class_of], len(merged)
        if count == 1:
            break
    classes: dict[int, list[int]] = {}
    for member, k in enumerate(class_of):
        classes.setdefault(k, []).append(member)
    return list(classes.values())


@dataclass(frozen=True, eq=False)
class JointTable(Joint):
    """The joint that is proportional to the table. A tuple outside the space has weight zero."""

    table: Row
    """A weight for each index of the space."""
    keeps_to_support: bool = False
    """Whether a tuple is a state only while its weight is not zero."""

    def rows(self) -> list[Row]:
        return [self.table]

    def on(self, region: Region, field_map: FieldMap) -> JointTable:
        """The same table in another field, or at some values of the parameters."""
        space, table = self.space, self.table.mapped(field_map)
        if self.keeps_to_support and not all(table.weights):
            space = narrowed(space, list(map(space.number, compress(space.indices, table.weights))))
            table = Row(list(filter(None, table.weights)), table.scale)
        return replace(self, space=space, region=region, table=table)

    @cached_property
    def system(self) -> KernelSystem:
        """The full conditional of each block."""
        kernels = list(map(self._kernel, self.blocks, self.names))
        origin = replace(self) if self.keeps_to_support else None  # A copy makes no cycle.
        return KernelSystem(self.space, self.region, kernels, of_one_joint=True, origin=origin)

    def _kernel(self, block: Block, name: str) -> Kernel:
        space, weights, scale = self.space, self.table.weights, self.table.scale
        others = others_of(space.shape, block)
        index = fibres_in(space, block, others)
        padded = [*weights, 0]  # A member that is no state has the index -1.
        cells = [padded[u] for u in index.members_of(range(index.count))]
        slices = slices_of(cells, scale, len(index.offsets))
        return Kernel(name, space, block, others, slices, index)

    def _fibres(self, block: Block) -> list[int]:
        """For each index, a number that it shares with those that differ only in the block."""
        return self.space.projection(others_of(self.space.shape, block))

    @cached_property
    def classes(self) -> list[list[int]]:
        """The recurrent classes of the random scan, which only the zeros can keep apart."""
        weights = self.table.weights
        support = list(compress(self.space.indices, weights))
        partitions = (compress(self._fibres(block), weights) for block in self.blocks)
        return [[support[k] for k in found] for found in joined_classes(len(support), partitions)]

    def class_laws(self) -> tuple[Distribution, ...]:
        """The joint within each class, on the tuples at which every conditional is defined."""
        weights = self.table.weights
        zeros = [u for u, weight in enumerate(weights) if not weight]
        undefined: set[int] = set()
        for fibre_of in map(self._fibres, self.blocks if zeros else ()):
            met = set(compress(fibre_of, weights))
            undefined.update(u for u in zeros if fibre_of[u] not in met)
        states = self.space.only(set(self.space.indices) - undefined) if undefined else self.space
        laws = (normalised({u: weights[u] for u in members}) for members in self.classes)
        reduced = (law.lowest_terms(self.region.field) for law in laws)
        return tuple(Distribution._from_mass(states, self.region, law) for law in reduced)

    def _summed_onto(self, kept: Sequence[int]) -> Vector:
        """The weight of each possible setting of some variables, by its number."""
        joint = Vector(sparse_row(self.space.indices, self.table.weights), self.table.total)
        return joint.grouped(self.space.projection(kept))

    def _left(self, kept: Sequence[int], weights: Mapping[int, Weight]) -> JointTable:
        """What is left of the joint: these weights, on settings of some variables."""
        space, blocks = self.space.of(kept), self._blocks_among(kept)
        left = listed_joint(space, self.region, blocks, weights, self.table.scale)
        return replace(left, keeps_to_support=self.keeps_to_support)

    def blocked(self, names: Sequence[str]) -> JointTable:
        """With one block of these variables, on the states of positive probability."""
        return self._without(()).with_blocks(self._blocks_with(names))

    @timed()
    def collapsed(self, names: Sequence[str]) -> JointTable:
        """The marginal of the other variables, on its states of positive probability."""
        return self._without(self.positions(names))

    def _without(self, gone: Block) -> JointTable:
        kept = self._others(gone)
        return replace(self._left(kept, self._summed_onto(kept).weights), keeps_to_support=True)

    def given(self, fixed: Mapping[int, int]) -> JointTable:
        """The posterior of the other variables."""
        kept, weights = self._others(fixed), self.table.weights
        return self._left(kept, {n: weights[u] for n, u in agreeing(self.space, fixed).items()})

    def reachable_from(self, state: object) -> JointTable:
        """The joint on just the states that some sequence of updates can reach from one."""
        space, table = self.space, self.table
        if (numbers := reached_from(self.system, state)) is None:
            return self
        weights = {number: table.weights[space.index_of(number)] for number in numbers}
        return listed_joint(space, self.region, self.blocks, weights, table.scale)

    @timed()
    def marginal(self, names: Sequence[str]) -> Distribution:
        """The joint's law of some variables: on all their tuples, if those can be listed."""
        self.region.require_generic_part()
        kept = self.positions(names)
        space: Tuples = self.space.of(kept)
        weights, total = self._summed_onto(kept).lowest_terms(self.region.field)
        if space.size > current_limits().states:
            space = self.space.part(kept)
            weights = {space.index_of(number): weight for number, weight in weights.items()}
        return Distribution._from_mass(space, self.region, Vector(weights, total))


def listed_joint(
    space: Tuples,
    region: Region,
    blocks: Sequence[Block],
    weights: Mapping[int, Weight],
    scale: Weight,
) -> JointTable:
    """What is left of a joint on the tuples with these numbers. They may not all weigh 0."""
    states = narrowed(space, weights)
    table = Row([weights[states.number(u)] for u in states.indices], scale)
    if not table.total:
        raise impossible()
    return JointTable(states, region_of(region, [table], [table.total]), blocks, table)


ReadJoint = tuple[JointTable, Provenance]

MAX_DEPTH = 32


def read_joint(joint: object, labels: VariableLabels, options: ReadingOptions) -> ReadJoint:
    """A joint, and how it was read."""
    require_known(options)
    first = options.get("first") or 0
    as_it_is = labels is None and options.get("assume") is None
    if type(joint) is Distribution and joint.variables and as_it_is:
        space = Product(joint.variables)
        (weights, total), region, _ = read_law(joint._space, EVERYWHERE, joint)
        if not isinstance(joint._space, Product):
            weights = {space.index(joint._space.label(u)): w for u, w in weights.items()}
        return _of_weights(space, region.excluding([total]), weights, total), Provenance()
    mapping = as_mapping(joint, labels if isinstance(labels, Mapping) else ())
    if mapping and all(isinstance(key, tuple) for key in mapping):
        states = tuple(mapping)
        own = getattr(joint, "variables", None) or default_names(len(states[0]))
        space = product_of(states, own if labels is None else named(labels, len(states[0])))
        indices = list(map(space.index, states))
        row, region, provenance = _read(space, indices, list(mapping.values()), options)
        return _of_weights(space, region, sparse_row(indices, row.weights), row.scale), provenance

    def read_whole(space: Product, cells: Cells, notes: tuple[str, ...] = ()) -> ReadJoint:
        row, region, provenance = _read(space, range(space.size), cells, options)
        return JointTable(space, region, single_sites(space), row), provenance.after(notes)

    def read_table(table: Table) -> ReadJoint:
        space, [table] = labelled({"the joint": table}, labels, first)
        cells = [cell for column in zip(*table.cells, strict=True) for cell in column]
        return read_whole(space, cells, table.notes)

    if (depth := _depth(joint)) > 2:
        shape, cells = _flattened(joint, depth)
        return read_whole(table_variables(shape, labels, first), cells)
    return choose("the joint", [readings(joint, "the joint", options)], read_table)


def read_listed_joint(
    space: Product, states: Sequence[Hashable], cells: Cells, options: NumberOptions
) -> ReadJoint:
    """A joint on just these states, from an entry for each."""
    if len(cells) != len(states):
        raise InputError(f"the joint has {len(cells):,} entries, for {len(states):,} states")
    numbers = list(map(space.index, states))
    row, region, provenance = _read(space, numbers, cells, options)
    weights = dict(zip(numbers, row.weights, strict=True))
    table = Row([weights[number] for number in sorted(numbers)], row.scale)
    return JointTable(narrowed(space, numbers), region, single_sites(space), table), provenance


def _read(
    space: Product, indices: Sequence[int], cells: Cells, options: NumberOptions
) -> tuple[Row, Region, Provenance]:
    def place(k: int) -> str:
        return f"entry {label_text(space.label(indices[k]))} of the joint"

    return read_unit_row(cells, place, "the joint", options)


def _of_weights(
    space: Product, region: Region, weights: Mapping[int, Weight], scale: Weight
) -> JointTable:
    """The joint with these non-zero weights. The states of a sparse one are still those of the
    whole table: the tuples at which every conditional is defined.
    """
    states: Tuples = space
    if len(space.shape) > 2 and space.size > max(2**12, 16 * len(weights)):
        fibres = (FibreIndex(space.shape, block, ()) for block in single_sites(space))
        defined = ({v for u in weights for v in index.through(u)} for index in fibres)
        states = narrowed(space, set.intersection(*defined))
    require("states", states.size, "this joint")
    table = Row([weights.get(states.number(u), 0) for u in states.indices], scale)
    return JointTable(states, region, single_sites(space), table)


def _depth(nested: object) -> int:
    depth = 0
    while (type(nested) is list or type(nested) is tuple) and nested:
        nested, depth = nested[0], depth + 1
        if depth > MAX_DEPTH:
            raise InputError(f"the joint is nested more than {MAX_DEPTH} deep")
    return depth + int(getattr(nested, "ndim", 0))


def _flattened(nested: Any, depth: int) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of nested lists or an array, and its cells with the first index fastest."""
    level, shape = [nested], []
    for _ in range(depth):
        parts = [list(p) if getattr(p, "ndim", 1) > 1 else as_cells(p, "the joint") for p in level]
        shape.append(len(parts[0]))
        if not shape[-1] or any(len(part) != shape[-1] for part in parts):
            raise InputError("the joint is ragged or empty: lists at one depth differ in length")
        require("states", len(parts) * shape[-1], "this joint")
        level = [cell for column in zip(*parts, strict=True) for cell in column]
    return tuple(shape), level
