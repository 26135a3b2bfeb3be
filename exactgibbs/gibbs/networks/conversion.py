"""The Gibbs conditionals of a factor graph, and the factor graph of conditionals with one joint."""

from collections.abc import Sequence
from functools import partial

from exactgibbs.algebra.fields import Weight
from exactgibbs.algebra.parsing.rows import Row
from exactgibbs.budget import require, timed
from exactgibbs.chains.grammar import read_state
from exactgibbs.chains.states import Product
from exactgibbs.chains.vectors import Vector
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, NotUniqueError, Remedy, advice
from exactgibbs.gibbs.compatibility import joints_of
from exactgibbs.gibbs.hard_constraints import KernelSource, constrained_system, explore
from exactgibbs.gibbs.kernel import Kernel
from exactgibbs.gibbs.networks.definitions import why_no_network
from exactgibbs.gibbs.networks.factor_graph import Block, FactorGraph, impossible
from exactgibbs.gibbs.networks.factor_tables import Factor, product, size_of
from exactgibbs.gibbs.networks.support import count_allowed, list_allowed
from exactgibbs.gibbs.system import KernelSystem


@timed()
def gibbs_system(graph: FactorGraph) -> KernelSystem:
    """A kernel for each block, on the states of positive probability."""
    space, variables = graph.space, range(len(graph.space.shape))
    if not graph.constraints:
        kernels = list(map(partial(_kernel, graph), graph.blocks, graph.names))
        return KernelSystem(space, graph.region, kernels, of_one_joint=True)
    count = count_allowed(space.shape, graph.constraints, variables)
    require("states", count or 0, "listing the states")
    if count == 0 or not (states := list_allowed(space.shape, graph.constraints, variables)):
        raise impossible()
    return constrained_system(space, graph.region, states, _sources(graph), of_one_joint=True)


def reachable_system(graph: FactorGraph, state: object) -> KernelSystem:
    """The same kernels on just the states that one state can reach. No others are listed."""
    space, sources = graph.space, _sources(graph)
    start = read_state(space, state)
    fixed = dict(enumerate(space.coordinates(start)))
    if not product(graph.region.field, space.shape, graph.constraints, (), fixed).total:
        raise InputError(f"the state {label_text(space.label(start))} has probability zero")
    states = (tuple(space.coordinates(u)) for u in explore(space, start, sources))
    return constrained_system(space, graph.region, states, sources, of_one_joint=True)


def _sources(graph: FactorGraph) -> list[KernelSource]:
    sources = []
    for block, name in zip(graph.blocks, graph.names, strict=True):
        given = graph.blanket(block)
        slice_for = partial(_slice, graph, graph.touching(block), block, given)
        sources.append(KernelSource(name, block, given, slice_for))
    return sources


def _kernel(graph: FactorGraph, block: Block, name: str) -> Kernel:
    shape, given = graph.space.shape, graph.blanket(block)
    require("entries", size_of(shape, block + given), f"the conditional of {name}")
    table = product(graph.region.field, shape, graph.touching(block), block + given)
    width = size_of(shape, block)
    starts = range(0, len(table.weights), width)
    slices = [Row(table.weights[start : start + width], table.scale) for start in starts]
    return Kernel(name, graph.space, block, given, slices)


def _slice(
    graph: FactorGraph, factors: Sequence[Factor], block: Block, given: Block, values: Sequence[int]
) -> Row:
    fixed = dict(zip(given, values, strict=True))
    return product(graph.region.field, graph.space.shape, factors, block, fixed)


def graph_of(system: KernelSystem) -> FactorGraph:
    """Conditionals that were given as tables, with their one joint as a single factor."""
    space, field, first = Product(system.space.variables), system.field, system.kernels[0]
    require("states", space.size, "a table of the joint")
    if system.of_one_joint and len(first.targets + first.given) == len(space.shape):
        indices = system.space.indices  # Its slices are the joint's own entries.
        entries = [field.quotient(first.weight(u), first.slice_at(u).scale) for u in indices]
        weights, total = field.clear(entries)
        joint, region = Vector(dict(zip(indices, weights, strict=True)), total), system.region
    else:
        joint, region = _only_joint(system), system.region.generic_part
    table: list[Weight] = [0] * space.size
    for u, weight in joint.weights.items():
        table[system.space.number(u)] = weight
    factor = Factor("the joint", tuple(range(len(space.shape))), Row(table, joint.total))
    return FactorGraph(space, region, [factor], [kernel.targets for kernel in system.kernels])


def _only_joint(system: KernelSystem) -> Vector:
    system.region.require_generic_part()
    if not (joints := joints_of(system)):
        raise InputError("this is worked out from the joint, and no joint has these conditionals")
    if len(joints) > 1:
        raise NotUniqueError(
            f"this is worked out from the joint, and every mixture of {len(joints):,} joints has "
            "these conditionals; build the model from its joint or its factors"
        )
    return joints[0].vector


def mistaken_network(system: KernelSystem) -> str:
    """A warning if the conditionals are also the tables of a Bayesian network; else nothing."""
    signatures = [kernel.signature for kernel in system.kernels]
    has_arrows = any(signature.given for signature in signatures)
    if system.of_one_joint or not has_arrows or why_no_network(system.space.variables, signatures):
        return ""
    remedy = Remedy(
        python="for the network's posterior, build the model with Model.from_network",
        file="for its posterior, write [[network]] in place of [[conditionals]], "
        "which is Model.from_network",
    )
    return (
        "these tables form a Bayesian network, and were read as Gibbs conditionals, in which "
        f"evidence never reaches a variable's parents{advice(remedy)}"
    )
