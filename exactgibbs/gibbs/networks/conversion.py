"""Where factors and conditionals meet: a network's scans, and the one joint of some tables."""

from collections.abc import Iterable, Mapping

from exactgibbs.algebra.parsing.rows import Row
from exactgibbs.chains.core.states import Product
from exactgibbs.errors import NoJointError, NotUniqueError, Remedy, advice
from exactgibbs.gibbs.compatibility.obstructions import loop_ratio
from exactgibbs.gibbs.compatibility.verdict import examine, joints_of
from exactgibbs.gibbs.core.kernel import Kernel
from exactgibbs.gibbs.core.system import KernelSystem
from exactgibbs.gibbs.networks.connectivity import connectivity, require_possible
from exactgibbs.gibbs.networks.definitions import why_no_network
from exactgibbs.gibbs.networks.factor_graph import FactorGraph
from exactgibbs.gibbs.networks.joint_table import Joint, JointTable
from exactgibbs.gibbs.scans import ScanDescription
from exactgibbs.gibbs.updates import GIBBS, read_rule


def outline(graph: KernelSystem | FactorGraph | JointTable) -> KernelSystem:
    """Enough to describe a scan: for factors, kernels with their names and with trivial tables."""
    if not isinstance(graph, FactorGraph):
        return graph.system if isinstance(graph, JointTable) else graph
    space = Product(dict.fromkeys(graph.space.variables, (0,)))
    pairs = zip(graph.names, graph.blocks, strict=True)
    kernels = [Kernel(name, space, block, (), [Row([1], 1)]) for name, block in pairs]
    return KernelSystem(space, graph.region, kernels)


def is_known_to_keep(graph: KernelSystem | Joint, scan: ScanDescription) -> bool:
    """Whether a scan's kind and rules keep the joint of some factors, whatever their tables."""
    if not isinstance(graph, FactorGraph):
        return False
    rules = scan.update.values() if isinstance(scan.update, Mapping) else [scan.update or GIBBS]
    if not all(read_rule(rule).keeps_slice for rule in rules):
        return False
    graph.region.require_generic_part()
    require_possible(graph)
    return scan.build(outline(graph)).is_known_to_keep_joints


def is_known_to_converge(graph: KernelSystem | Joint, scan: ScanDescription) -> bool:
    """Whether a scan's one stationary law is the joint of some factors, with no list of states."""
    if not isinstance(graph, FactorGraph) or graph.region.field.parameters:
        return False
    is_plain = is_known_to_keep(graph, scan) and scan.build(outline(graph)).is_regular
    return is_plain and connectivity(graph).class_count == 1


def only_joint(system: KernelSystem) -> JointTable:
    """The one joint of conditionals that were given as tables, at the values where it is alone."""
    system.region.require_generic_part()
    if not (joints := joints_of(system)):
        raise NoJointError.given(system.field.parameters)
    if len(joints) > 1:
        raise NotUniqueError(
            f"this is worked out from the joint, and every mixture of {len(joints):,} joints has "
            "these conditionals; build the model from its joint or its factors"
        )
    weights, total = joints[0]._vector
    table = Row([weights.get(u, 0) for u in system.every_index()], total)
    blocks = [kernel.targets for kernel in system.kernels]
    # Another class can carry a joint only where the loop that obstructs it balances.
    loops = (walk for walk in examine(system).walks() if len(walk) > 1)
    gaps = ((loop_ratio(system, loop) - 1).numerator for loop in loops)
    return JointTable(system.space, system.region.excluding(gaps), blocks, table)


_MISTAKEN_NETWORK = (
    "these tables form a Bayesian network, and were read as Gibbs conditionals, in which "
    "evidence never reaches a variable's parents"
)


class NetworkNote(str):
    """That warning. Its type tells it from a model's other notes."""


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
    return NetworkNote(_MISTAKEN_NETWORK + advice(remedy))


def network_note(notes: Iterable[str]) -> str:
    """That warning, if it is among some notes."""
    return next((note for note in notes if isinstance(note, NetworkNote)), "")
