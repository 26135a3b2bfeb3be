"""Hitting probabilities, hitting times and visits. The graph says which are zero or infinite.

A hitting time counts from step 0, so it is 0 on the targets. A return time counts from step 1.
"""

from collections.abc import Sequence

from exactgibbs.algebra.fields import Element, Field, Ratio
from exactgibbs.algebra.solvers import System, solve_apart
from exactgibbs.chains import graph
from exactgibbs.chains.longrun import visits
from exactgibbs.chains.transitions import Matrix, Transitions
from exactgibbs.chains.vectors import Ratios, Vector, combination, mixture


def hitting_probabilities(
    matrix: Matrix, targets: Sequence[int], avoiding: Sequence[int] = ()
) -> Ratios:
    """The probabilities of hitting the targets before any other state that is to be avoided."""
    never, maybe, sure = matrix.fates(targets, avoiding)
    [chances] = matrix.sums_apart(maybe, [dict.fromkeys(sure, 1)])
    chances.ratios.update(dict.fromkeys(never, (0, 1)))  # So that they are written with the rest.
    return chances


def mean_hitting_times(matrix: Matrix, targets: Sequence[int]) -> tuple[Ratios, frozenset[int]]:
    """The finite times, and the states whose time is infinite."""
    goal = set(targets)
    if len(matrix.classes) == 1 and not goal.isdisjoint(matrix.classes[0]):
        sure, infinite = matrix.nodes, []
    else:
        never, maybe, sure = matrix.fates(targets)
        infinite = never + maybe
    inside = [u for u in sure if u not in goal]
    return matrix.sums_apart(inside, [dict.fromkeys(inside, 1)])[0], frozenset(infinite)


def _flows(matrix: Matrix, start: Vector) -> tuple[dict[int, Ratio], set[int]]:
    """The visits to transient states, over their totals and times the start's; and all reached."""
    reached = graph.reachable(matrix.rows, start.weights)
    inside = [u for u in matrix.transient if u in reached]
    system = System(inside, matrix.totals, matrix.rows, transposed=True)
    [column] = solve_apart(matrix.field, system, [start.weights])
    return dict(zip(inside, column, strict=True)), reached


def expected_visits(matrix: Matrix, start: Vector) -> tuple[Ratios, frozenset[int]]:
    """The finite counts, which include step 0, and the states visited infinitely often."""
    flows, reached = _flows(matrix, start)
    counts = {u: (top * matrix.totals[u], bottom) for u, (top, bottom) in flows.items()}
    return Ratios(matrix.field, counts).over(start.total), frozenset(reached - flows.keys())


def ending(transitions: Transitions, start: Vector) -> Vector:
    """The law of the class in which the chain ends: one solve, however many classes."""
    class_of = {u: k for k, members in enumerate(transitions.classes) for u in members}
    if not class_of.keys() >= start.weights.keys():
        matrix, field = transitions.matrix, transitions.matrix.field
        flows, _ = _flows(matrix, start)
        last = {u: flows[u] for u in flows if not class_of.keys().isdisjoint(matrix.rows[u])}
        later = combination(Ratios(field, last).over(start.total).expanded(), matrix.rows)
        start = mixture(field, Vector({0: 1, 1: 1}, 1), [start, later])
    arrivals = {u: weight for u, weight in start.weights.items() if u in class_of}
    return Vector(arrivals, start.total).grouped(class_of)


def return_times(field: Field, laws: Sequence[Vector]) -> Ratios:
    """The mean return times of the recurrent states, 1/π."""
    return Ratios(field, {u: (law.total, w) for law in laws for u, w in law.weights.items()})


def kemeny_constant(matrix: Matrix, law: Vector) -> Element:
    """Σ_v π(v) m(u, v) for a recurrent u: tr G - π G 1, with G as in `longrun.fundamental`."""
    g = visits(matrix, sorted(law.weights)[:-1])
    trace = sum(row.weights[u] for u, row in g.items())
    mean = sum(law.weights[u] * sum(row.weights.values()) for u, row in g.items())
    total = next((row.total for row in g.values()), 1)
    return matrix.field.quotient(trace * law.total - mean, law.total * total)
