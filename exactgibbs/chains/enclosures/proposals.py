"""Approximate solutions of x = b + P x on a set of states, by the cheapest method that works.

Nothing here is trusted: `refinement` measures the residual of each proposal in integers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import sparse

from exactgibbs.algebra import solvers
from exactgibbs.algebra.doubles import Array, integers, largest_size, to_doubles, to_integers
from exactgibbs.algebra.fields import RATIONALS
from exactgibbs.algebra.solvers import approximate
from exactgibbs.algebra.solvers.approximate import Inverse
from exactgibbs.budget import current_limits, limits
from exactgibbs.chains.enclosures.fixed_point import Quotients
from exactgibbs.chains.enclosures.operators import MatrixOperator, Operator
from exactgibbs.chains.transitions import Transitions
from exactgibbs.errors import TooLargeError

Proposer = Callable[[Array, bool, float], Array]
"""Like an `Inverse`, from integers to integers, and with an entry for each unknown."""

_DENSE_FIRST_UP_TO = 400
_DENSE_UP_TO = 4096
_FILL_UP_TO = 20_000
"""Unknowns of a matrix whose sparse factors may fill up."""
_EXACT_UP_TO = 1100
"""Unknowns that are solved exactly when floats fail, beside those that leave no fill."""
_SHIFT = 1 + 2**-50
"""A diagonal that is a little too large keeps every pivot from rounding to zero."""


def methods(
    operator: Operator, transitions: Transitions, inside: Array, *, many_sides: bool = False
) -> Sequence[Callable[[], Proposer]]:
    """The ways to solve for the states in `inside`, in the order in which to try them."""
    unknowns = np.flatnonzero(inside)
    count = len(unknowns)
    inverses: list[Callable[[], Inverse]]
    if isinstance(operator, MatrixOperator):
        matrix = _system(operator.matrix, unknowns)
        pivots = matrix.diagonal()
        scaled = sparse.csr_array(matrix.multiply(1 / pivots[:, None]))
        if count <= _DENSE_FIRST_UP_TO or (many_sides and count <= _DENSE_UP_TO):
            inverses = [lambda: approximate.by_dense_factors(scaled.toarray())]
        elif approximate.has_sparse_factors(scaled):
            inverses = [partial(approximate.SparseFactors, scaled)]
        else:
            inverses = _iterations(lambda x, transposed: (scaled.T if transposed else scaled) @ x)
            if count <= _DENSE_UP_TO:
                inverses[1] = lambda: approximate.by_dense_factors(scaled.toarray())
            elif count <= _FILL_UP_TO or scaled.nnz <= 8 * count:
                inverses.append(partial(approximate.SparseFactors, scaled))
    else:
        pivots = np.ones(count)
        inverses = _iterations(partial(_times, operator, inside))
        if operator.size <= _DENSE_UP_TO:
            inverses.insert(0 if many_sides else 1, partial(_dense, operator, unknowns))
    found = [partial(_in_floats, inverse, pivots) for inverse in inverses]
    if isinstance(operator, MatrixOperator) or operator.size <= _EXACT_UP_TO:
        found.append(partial(_exactly, transitions, unknowns.tolist()))
    return found


def _system(matrix: sparse.csr_array, unknowns: Array) -> sparse.csr_array:
    """I - P. Its diagonal is the sum of the other moves, since 1 - P(u, u) would cancel."""
    moves = matrix - approximate.diagonal(matrix.diagonal())
    leaving = np.maximum(moves.sum(axis=1)[unknowns] * _SHIFT, np.finfo(float).tiny)
    return approximate.diagonal(leaving) - moves[unknowns][:, unknowns]


def _dense(operator: Operator, unknowns: Array) -> Inverse:
    matrix = _system(sparse.csr_array(operator.rows(np.arange(operator.size))), unknowns)
    return approximate.by_dense_factors(matrix.toarray())


def _iterations(times: Callable[[Array, bool], Array]) -> list[Callable[[], Inverse]]:
    return [partial(approximate.by_iteration, times, patient=p) for p in (False, True)]


def _times(operator: Operator, inside: Array, vector: Array, forward: bool) -> Array:
    whole = np.zeros(operator.size)
    whole[inside] = vector
    return np.asarray(vector - operator.apply(whole, forward)[inside])


def _in_floats(make: Callable[[], Inverse], pivots: Array) -> Proposer:
    """The inverse is of the system with each row divided by its pivot."""
    inverse = make()

    def propose(sides: Array, forward: bool, tolerance: float) -> Array:
        divisors = pivots.reshape(-1, *[1] * (sides.ndim - 1))
        floats, exponent = to_doubles(sides)
        with np.errstate(all="ignore"):
            if forward:
                solution = inverse(floats, True, tolerance) / divisors
            else:
                solution = inverse(floats / divisors, False, tolerance)
        return to_integers(solution, exponent)

    return propose


def _exactly(transitions: Transitions, unknowns: list[int]) -> Proposer:
    """For chains too stiff for floats. Irrational entries are rounded, but to many bits."""

    def propose(sides: Array, forward: bool, tolerance: float) -> Array:
        block = sides.reshape(len(unknowns), -1)
        try:
            system = _in_integers(transitions, unknowns, forward, largest_size(sides).bit_length())
            totals = integers(int(system.diagonal[u]) for u in unknowns)[:, None]
            scaled = block if forward else block * totals
            columns = [dict(zip(unknowns, column, strict=True)) for column in scaled.T]
            with limits(unknowns=min(current_limits().unknowns, _EXACT_UP_TO)):
                solved, denominator = solvers.solve(RATIONALS, system, columns)
        except TooLargeError as error:
            raise ArithmeticError("the system is too large to be solved exactly") from error
        numerators = np.column_stack([np.array(column, object) for column in solved])
        quotients = (numerators * totals if forward else numerators) // denominator
        return integers(map(int, quotients.flat)).reshape(sides.shape)

    return propose


def _in_integers(
    transitions: Transitions, unknowns: list[int], transposed: bool, bits: int
) -> solvers.System:
    matrix = transitions.matrix
    if not matrix.field.is_symbolic:
        return solvers.System(unknowns, matrix.totals, matrix.rows, transposed)
    rows = {u: matrix.row(u) for u in unknowns}
    numbers = Quotients(matrix.field, ((row.weights.values(), row.total) for row in rows.values()))
    while numbers.fixed(bits).min() < 2**64:
        bits = 2 * bits + 64
    rounded = iter(numbers.fixed(bits)[numbers.codes])
    weights = {u: dict(zip(row.weights, rounded, strict=False)) for u, row in rows.items()}
    totals = {u: sum(row.values()) for u, row in weights.items()}
    return solvers.System(unknowns, totals, weights, transposed)
