"""Chains made from chains: time reversals, restrictions, lumpings, mixtures and products."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from operator import itemgetter
from typing import Any

import sympy

from exactgibbs.algebra.fields.field import Element, Weight
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.parsing.rows import read_beside
from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.algebra.regions.constraints import POSITIVE
from exactgibbs.algebra.regions.region import Region
from exactgibbs.budget import require, timed
from exactgibbs.chains.core import matrix_products
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.graph import shortest_path
from exactgibbs.chains.core.states import Event, Listed, Product, States
from exactgibbs.chains.core.transitions import Matrix
from exactgibbs.chains.core.values import StateValues
from exactgibbs.chains.core.vectors import Vector, as_vector, normalised
from exactgibbs.chains.distribution import VariableNames, product_of
from exactgibbs.chains.reading.arguments import Function, as_list
from exactgibbs.chains.reading.grammar import by_name
from exactgibbs.chains.reading.matrices import read_shares
from exactgibbs.display import as_text, brief, label_text
from exactgibbs.errors import GIVE_VALUES, InputError, NeedsValuesError, advice, excerpt, passing
from exactgibbs.tables import as_mapping
from exactgibbs.tables.table import Labels, read_labels


@dataclass(frozen=True)
class BalanceViolation:
    """A pair of states with unequal flows, or a loop that is likelier one way round."""

    states: Labels
    """The pair; or the loop, which ends where it starts."""
    forward: sympy.Expr
    backward: sympy.Expr

    def __repr__(self) -> str:
        walk = " -> ".join(map(label_text, self.states))
        what = "the flow" if len(self.states) == 2 else "the loop"
        forward, backward = brief(self.forward), brief(self.backward)
        return f"{what} {walk} has probability {forward}, and its reverse {backward}"


def unbalanced_pair(states: States, matrix: Matrix, law: Vector) -> BalanceViolation | None:
    """The first pair with π(u) P(u, v) ≠ π(v) P(v, u)."""
    rates, total = law.over(matrix.field, matrix.totals)
    for u in sorted(rates):
        for v, weight in matrix.rows[u].items():
            flows = [rates[u] * weight, rates.get(v, 0) * matrix.rows[v].get(u, 0)]
            if not matrix.region.vanishes(flows[0] - flows[1]):
                forward, backward = map(matrix.region.answer, matrix.field.ratios(flows, total))
                return BalanceViolation(states.labels_of([u, v]), forward, backward)
    return None


def unbalanced_loop(states: States, matrix: Matrix) -> BalanceViolation | None:
    """A loop in a recurrent class that fails Kolmogorov's criterion."""
    for k in range(len(matrix.classes)):
        if imbalance := matrix.tree(k).imbalance:
            walk, _ = matrix.tree(k).walk(imbalance)
            if imbalance.one_way:
                walk = [walk[0], *shortest_path(matrix.rows, walk[1], walk[:1])]
            total = prod(matrix.totals[u] for u in walk[1:])
            both_ways = pairwise(walk), pairwise(reversed(walk))
            ways = [prod(matrix.rows[u].get(v, 0) for u, v in moves) for moves in both_ways]
            forward, backward = map(matrix.region.answer, matrix.field.ratios(ways, total))
            return BalanceViolation(states.labels_of(walk), forward, backward)
    return None


def time_reversal(engine: Engine) -> Matrix:
    """P*(v, u) = π(u) P(u, v) / π(v) on the recurrent states, whichever stationary π is used."""
    matrix, field = engine.generic.matrix, engine.field
    flows: dict[int, dict[int, Weight]] = {v: {} for members in matrix.classes for v in members}
    for law in engine.class_laws():  # A scan finds them far sooner than its matrix would.
        members = sorted(law.weights)
        rates, _ = field.clear([field.quotient(law.weights[u], matrix.totals[u]) for u in members])
        for u, rate in zip(members, rates, strict=True):
            for v, weight in matrix.rows[u].items():
                flows[v][u] = rate * weight
    rows = {v: normalised(row).lowest_terms(field) for v, row in flows.items()}
    return Matrix.of(matrix.region, len(matrix.rows), rows)


def restricted(states: States, matrix: Matrix, members: Sequence[int]) -> Matrix:
    """The matrix on a closed set of states."""
    inside = set(members)
    if not inside:
        raise InputError("there are no states to restrict the chain to")
    for u in members:
        if outside := matrix.rows[u].keys() - inside:
            move = " to ".join(map(label_text, states.labels_of([u, min(outside)])))
            raise InputError(f"the set is not closed: the chain can move from {move}")
    return Matrix.of(matrix.region, len(matrix.rows), {u: matrix.row(u) for u in members})


def _lumped_matrix(states: States, matrix: Matrix, blocks: Sequence[Sequence[int]]) -> Matrix:
    """The chain on the blocks of a partition, if all states of a block move between them alike."""
    block_of = {u: k for k, block in enumerate(blocks) for u in block}
    if not all(blocks) or not len(block_of) == sum(map(len, blocks)) == states.count:
        raise InputError("a partition needs blocks that are not empty and hold each state once")
    rows = {}
    for k, (first, *others) in enumerate(blocks):
        rows[k] = matrix.row(first).grouped(block_of)
        for u in others:
            if not rows[k].equals(matrix.region, matrix.row(u).grouped(block_of)):
                pair = " and ".join(map(label_text, states.labels_of([first, u])))
                raise InputError(
                    f"the chain is not lumpable: {pair} share a block, and move to the blocks "
                    "with different probabilities"
                )
    return Matrix.of(matrix.region, len(blocks), rows)


Partition = Mapping[Any, Event] | Sequence[Event] | Callable[[Any], Hashable] | str
"""Blocks by name or in a list, a function from a state to its block's name, or variables."""


def with_variables(states: States, variables: VariableNames) -> Listed:
    """The same states in the same order, read as tuples of some variables' values.

    States that merely count all the combinations become those, the first variable fastest.
    """
    labels = states.labels
    if isinstance(variables, Mapping) and all(type(label) is int for label in labels):
        product = product_of((), variables)
        counted = tuple(range(labels[0], labels[0] + len(labels)))  # type: ignore[call-overload,operator]
        if product.size == len(labels) and labels == counted:
            labels = product.labels
    product = product_of(labels, variables)
    return Listed(product.labels_of(list(map(product.index, labels))), product.variables)


def _in_one_field(engines: Sequence[Engine]) -> list[Matrix]:
    matrices, region = [engine.transitions.matrix for engine in engines], engines[0].region
    for matrix in matrices[1:]:
        region = region.joined(matrix.region)[0]
    return [matrix_products.mapped(m, region, region.map_from(m.field)) for m in matrices]


def in_common(engines: Sequence[Engine]) -> tuple[States, list[Matrix]]:
    """The chains' matrices in one field, on the first chain's states and anyone's variables."""
    states, matrices = engines[0].states, _in_one_field(engines)
    for k, (engine, matrix) in enumerate(zip(engines, matrices, strict=True)):
        if engine.states is not states:
            if engine.states.count != states.count:
                raise InputError("the chains must have the same states, and differ in their number")
            index = states.indices_from(engine.states, matrix.nodes)
            rows = {index[u]: matrix.row(u).grouped(index) for u in matrix.nodes}
            matrices[k] = Matrix.of(matrix.region, states.size, rows)
    variables = next((e.states.variables for e in engines if e.states.variables), None)
    if variables and not states.variables:
        states = Listed(states.by_index, variables).only(states.indices)
    return states, matrices


def mixed(engines: Sequence[Engine], weights: object) -> Engine:
    states, matrices = in_common(engines)
    shares, region, field_map = read_shares(matrices[0].region, weights, len(matrices), "chains")
    parts = {k: matrix_products.mapped(matrices[k], region, field_map) for k in shares.weights}
    return Engine(states, matrix_products.mixed(region, shares, parts), engines[0].labels_alone)


def lazy(engine: Engine, stay: object) -> Engine:
    weights = [stay, 1 - read_number(stay)]
    read_beside(engine.region, weights, ("stay", "1 - stay").__getitem__)
    identity = matrix_products.identity(engine.transitions.matrix)
    return mixed([Engine(engine.states, identity, engine.labels_alone), engine], weights)


def side_by_side(engines: Sequence[Engine]) -> Engine:
    """Independent chains as one, on tuples of their states."""
    matrices, rows = _in_one_field(engines), [Vector({0: 1}, 1)]
    require("states", prod(len(matrix.nodes) for matrix in matrices), "this product of chains")
    require("entries", prod(sum(map(len, m.rows)) for m in matrices), "this product of chains")
    for matrix in matrices:
        offsets = {u: k * len(rows) for k, u in enumerate(matrix.nodes)}
        rows = [_paired(row, matrix.row(u).grouped(offsets)) for u in matrix.nodes for row in rows]
    states = Product({f"X{k}": engine.states.labels for k, engine in enumerate(engines, 1)})
    region = matrices[0].region
    reduced = {u: row.reduced(region.field) for u, row in enumerate(rows)}
    return Engine(states, Matrix.of(region, len(rows), reduced))


def _paired(first: Vector, second: Vector) -> Vector:
    weights = {u + v: a * b for v, b in second.weights.items() for u, a in first.weights.items()}
    return Vector(weights, first.total * second.total)


@timed()
def metropolis_hastings(
    target: Function, proposal: Engine, acceptance: str, assume: Assumptions
) -> Engine:
    if acceptance not in ("metropolis", "barker"):
        raise InputError(f"the acceptance is 'metropolis' or 'barker', not {acceptance!r}")
    engine, weights = proposal.with_function(target, proposal.states.indices)
    region = engine.region
    if isinstance(target, StateValues):
        region = region.joined(target._region)[0]
    region = region.joined(Region.of(region.field.expressions, assume, within=region))[0]
    field, field_map, states = region.field, region.map_from(engine.field), engine.states
    weights = weights.mapped(field_map)
    masses = {u: weights.value(field, u) for u in states.indices}
    signs = [region.signed(mass) for mass in masses.values() if mass]
    if not signs or any(region.rules_out(sign, POSITIVE) for sign in signs):
        raise InputError("the target's weights must not be negative, nor all zero")
    region = region.with_entries(masses.values()).require_admissible()
    proposals = matrix_products.mapped(engine.transitions.matrix, region, field_map)

    def chance(u: int, v: int) -> Element:
        proposed = proposals.row(u).value(field, v)
        if not masses[u]:
            return proposed
        balancing = masses[v] * proposals.row(v).value(field, u) / masses[u]
        if acceptance == "barker":
            return proposed * balancing / (proposed + balancing)
        gap, unsettled = region.absolute(proposed - balancing)
        if unsettled != 0:
            case = " <= ".join(excerpt(as_text(field.to_sympy(x))) for x in (proposed, balancing))
            move = " to ".join(map(label_text, states.labels_of([u, v])))
            remedies = advice(passing("assume", case, " to take one case at a time"), GIVE_VALUES)
            raise NeedsValuesError(f"the move from {move} may or may not be refused{remedies}")
        return (proposed + balancing - gap) / 2

    rows = {u: {v: chance(u, v) for v in proposals.rows[u] if v != u} for u in states.indices}
    # A state of weight zero accepts every move. So do the formulas, unless no flow comes back.
    moves = ((u, v) for u in rows if field.parameters and masses[u] for v in rows[u])
    jumps = [(masses[u] + masses[v] * proposals.row(v).value(field, u)).numerator for u, v in moves]
    for u, row in rows.items():
        row[u] = 1 - sum(row.values(), field.quotient(0))
    region = region.excluding(jumps).with_entries(x for row in rows.values() for x in row.values())
    vectors = {u: as_vector(field, row) for u, row in rows.items()}
    return Engine(states, Matrix.of(region, states.size, vectors), engine.labels_alone)


def lumped(engine: Engine, partition: Partition) -> Engine:
    named = _blocks(engine.states, partition)
    blocks = list(map(engine.select, named.values()))
    matrix = _lumped_matrix(engine.states, engine.transitions.matrix, blocks)
    return Engine(Listed(read_labels(list(named), "the blocks")), matrix)


def _are_variables(states: States, names: Sequence[object]) -> bool:
    return all(isinstance(name, str) and name in states.variables for name in names)


def _blocks(states: States, partition: Partition) -> Mapping[Hashable, Event]:
    if isinstance(partition, str):
        return _blocks(states, itemgetter(states.position(partition)))
    if isinstance(partition, list | tuple) and partition and _are_variables(states, partition):
        positions = states.positions(partition)
        return _blocks(states, lambda state: tuple(state[k] for k in positions))
    if not callable(partition):
        return dict(as_mapping(partition) or enumerate(as_list(partition, "the partition")))
    blocks: dict[Hashable, list[Hashable]] = {}
    for state, named in zip(states.labels, by_name(states, states.labels), strict=True):
        if not isinstance(name := partition(named), Hashable):
            raise InputError("the name of a block must be text, a number or a tuple")
        blocks.setdefault(name, []).append(state)
    return blocks
