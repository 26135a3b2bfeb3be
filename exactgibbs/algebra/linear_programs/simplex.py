"""The simplex method in exact arithmetic, from any basis: slow, so it runs under the budget."""

from dataclasses import replace

from exactgibbs.algebra.fields import RATIONALS, Weight
from exactgibbs.algebra.linear_programs.program import Basis, Program, Vertex
from exactgibbs.budget import seconds_left, timed


@timed()
def finish(vertex: Vertex) -> Vertex:
    """Pivot to an optimal vertex: first until the dual is feasible, then the program too."""
    program = vertex.program
    basis = _descend(program, vertex.basis)
    return Vertex.at(program, _descend(program.dual, basis.dual).dual)


def _descend(program: Program, basis: Basis) -> Basis:
    """Pivot until no reduced cost is negative. A feasible basis stays feasible.

    Negative values start at zero instead. That moves the bounds, which reduced costs do not see.
    """
    start, stalled = program.point(basis), False
    values = [RATIONALS.quotient(max(x, 0), start.denominator) for x in start.variables]
    while True:
        seconds_left()
        dual = program.dual.point(basis.dual)
        reduced_costs = dual.slacks + dual.unknowns
        gains = [k for k, cost in enumerate(reduced_costs) if cost < 0]
        if not gains:
            return basis
        # Bland's rule, the first candidate both to enter and to leave, cannot cycle.
        entering = gains[0] if stalled else min(gains, key=reduced_costs.__getitem__)
        edge = _edge(program, basis, entering)
        stops = [(values[k] / -rate, k) for k, rate in enumerate(edge) if rate < 0]
        if not stops:
            raise ArithmeticError("the program is infeasible or unbounded")
        step, leaving = min(stops)
        values = [value + step * rate for value, rate in zip(values, edge, strict=True)]
        basis, stalled = _exchanged(basis, {entering, leaving}, len(program.costs)), not step


def _edge(program: Program, basis: Basis, entering: int) -> list[Weight]:
    """How every variable changes, up to a positive factor, as one outside the basis grows."""
    count = len(program.costs)
    if entering < count:
        pull = [-row.get(entering, 0) for row in program.rows]
    else:
        pull = [int(i == entering - count) for i in range(len(program.rows))]
    moved = replace(program, bounds=pull).point(basis)
    rates = moved.variables
    rates[entering] = moved.denominator
    return rates


def _exchanged(basis: Basis, variables: set[int], count: int) -> Basis:
    unknowns = {k for k in variables if k < count}
    return Basis(basis.unknowns ^ unknowns, basis.tight ^ {k - count for k in variables - unknowns})
