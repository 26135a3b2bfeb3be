"""Chains made from chains: mixtures, products, lumpings, and states read as variables."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.parsing.rows import read_beside
from exactgibbs.chains import operations, reshaping
from exactgibbs.chains.arguments import as_list
from exactgibbs.chains.distribution import Variables, product_of
from exactgibbs.chains.engine import Engine
from exactgibbs.chains.grammar import by_name
from exactgibbs.chains.inputs import read_shares
from exactgibbs.chains.states import Event, Listed, States
from exactgibbs.chains.transitions import Matrix
from exactgibbs.errors import InputError
from exactgibbs.tables import as_mapping
from exactgibbs.tables.table import read_labels

Partition = Mapping[Any, Event] | Sequence[Event] | Callable[[Any], Hashable] | str
"""Blocks by name or in a list, a function from a state to its block's name, or a variable."""


def with_variables(states: States, variables: Variables) -> Listed:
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


def in_common(engines: Sequence[Engine]) -> tuple[States, list[Matrix]]:
    """The chains' matrices in one field, on the first chain's states and anyone's variables."""
    states, matrices = engines[0].states, [engine.transitions.matrix for engine in engines]
    region = matrices[0].region
    for matrix in matrices[1:]:
        region = region.joined(matrix.region)[0]
    for k, engine in enumerate(engines):
        field_map = region.map_from(matrices[k].field)
        matrix = operations.mapped(matrices[k], region, field_map)
        if engine.states is not states:
            if engine.states.count != states.count:
                raise InputError("the chains must have the same states, and differ in their number")
            index = states.indices_from(engine.states, matrix.nodes)
            rows = {index[u]: matrix.row(u).grouped(index) for u in matrix.nodes}
            matrix = Matrix.of(region, states.size, rows)
        matrices[k] = matrix
    variables = next((e.states.variables for e in engines if e.states.variables), None)
    if variables and not states.variables:
        states = Listed(states.by_index, variables).only(states.indices)
    return states, matrices


def mixed(engines: Sequence[Engine], weights: object) -> Engine:
    states, matrices = in_common(engines)
    shares, region, field_map = read_shares(matrices[0].region, weights, len(matrices), "chains")
    parts = {k: operations.mapped(matrices[k], region, field_map) for k in shares.weights}
    return Engine(states, operations.mixed(region, shares, parts), engines[0].labels_alone)


def lazy(engine: Engine, stay: object) -> Engine:
    weights = [stay, 1 - read_number(stay)]
    read_beside(engine.region, weights, ("stay", "1 - stay").__getitem__)
    identity = operations.identity(engine.transitions.matrix)
    return mixed([Engine(engine.states, identity, engine.labels_alone), engine], weights)


def lumped(engine: Engine, partition: Partition) -> Engine:
    named = _blocks(engine.states, partition)
    blocks = list(map(engine.select, named.values()))
    matrix = reshaping.lumped(engine.states, engine.transitions.matrix, blocks)
    return Engine(Listed(read_labels(list(named), "the blocks")), matrix)


def _blocks(states: States, partition: Partition) -> Mapping[Hashable, Event]:
    if isinstance(partition, str):
        return _blocks(states, itemgetter(states.position(partition)))
    if not callable(partition):
        return dict(as_mapping(partition) or enumerate(as_list(partition, "the partition")))
    blocks: dict[Hashable, list[Hashable]] = {}
    for state, named in zip(states.labels, by_name(states, states.labels), strict=True):
        if not isinstance(name := partition(named), Hashable):
            raise InputError("the name of a block must be text, a number or a tuple")
        blocks.setdefault(name, []).append(state)
    return blocks
