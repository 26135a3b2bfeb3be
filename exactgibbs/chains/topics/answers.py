"""Long-run and passage answers as users get them: with labels, and with guards where needed.

A question here is a function of an engine. It is asked again on the boundary, with the same
arguments, so those must be states or laws and not indices into its classes. Build it with
`partial`, so that the answer can be pickled.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import TypeVar

import sympy

from exactgibbs.algebra.fields.field import times
from exactgibbs.algebra.fields.sympy_bridge import MatrixOnDemand, sparse_matrix
from exactgibbs.algebra.fields.to_sympy import BYTES_PER_TERM
from exactgibbs.algebra.formulas import unguarded
from exactgibbs.budget import require, timed
from exactgibbs.chains.core import exit_check, matrix_products
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.states import States
from exactgibbs.chains.core.values import GenericMatrix, StateValues, as_matrix
from exactgibbs.chains.core.vectors import Vector, mixture
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading.arguments import Function, Law
from exactgibbs.chains.reading.matrices import read_shares
from exactgibbs.chains.topics import convergence, passage, spectral
from exactgibbs.chains.topics.guards import Guard
from exactgibbs.plumbing import uncollected

AnyValues = TypeVar("AnyValues", bound=StateValues)


@timed()
def number(
    engine: Engine,
    ask: Callable[[Engine], sympy.Expr],
    *,
    stop: Collection[int] | None = None,
    on_recurrent: bool = False,
) -> sympy.Expr:
    """One number. The options are as for a `Guard`."""
    guard = Guard(engine, ask, stop=stop, on_recurrent=on_recurrent)
    return guard.write(ask(engine), lambda answer: answer)


def guarded_values(
    engine: Engine,
    ask: Callable[[Engine], AnyValues],
    *,
    stop: Collection[int] | None = None,
    by_start: bool = True,
    weighted: bool = False,
) -> AnyValues:
    """A number for each state, which is where the chain starts unless `by_start` is false."""
    answer = ask(engine)
    if engine.region.lacks_boundary:
        return answer
    return answer._with_guard(Guard(engine, ask, stop=stop, weighted=weighted), by_start=by_start)


class _WrittenWhenRead(MatrixOnDemand, GenericMatrix):
    """To write a formula for SymPy takes longer than to find it, and few people read them all."""

    __hash__ = GenericMatrix.__hash__

    @timed()
    @uncollected
    def _part(self, rows: range, columns: range) -> sympy.ImmutableMatrix:
        if columns:  # The first shows how much room they all need.
            terms = sum(_terms_above_the_line(self._cell(i, columns[0])) for i in rows)
            require("megabytes", len(columns) * terms * BYTES_PER_TERM // 10**6, "this matrix")
        cells = [{k: self._cell(i, j) for k, j in enumerate(columns)} for i in rows]
        return sparse_matrix(GenericMatrix, cells, len(columns))


def _terms_above_the_line(formula: sympy.Expr) -> int:
    """The cells of a matrix mostly share their denominator."""
    return sum(len(factor.args) for factor in sympy.Mul.make_args(unguarded(formula)))


def _of_cells(
    engine: Engine, shape: tuple[int, int], cell: Callable[[int, int], sympy.Expr]
) -> sympy.ImmutableMatrix:
    """A matrix with parameters, which has `cell(row, column)` in each place."""
    require("entries", shape[0] * shape[1], "this matrix")
    matrix = _WrittenWhenRead.of_cells(shape, timed()(cell))
    matrix._region = engine.region
    return matrix


def _by_columns(engine: Engine, column: Callable[[int], StateValues]) -> sympy.ImmutableMatrix:
    """A square matrix, with the values `column(v)` under each state v."""
    column, indices, labels = cache(column), engine.states.indices, engine.states.labels
    return _of_cells(engine, (len(labels), len(labels)), lambda i, j: column(indices[j])[labels[i]])


def _guarded_cells(
    engine: Engine,
    matrix: sympy.ImmutableMatrix,
    write: Callable[[int, int, sympy.Expr], sympy.Expr],
) -> sympy.ImmutableMatrix:
    """A matrix with each entry as `write(row, column, formula)` guards it."""
    if engine.region.lacks_boundary and engine.region.guard is sympy.true:
        return matrix
    return _of_cells(engine, matrix.shape, lambda i, j: write(i, j, matrix[i, j]))


@timed()
@uncollected
def square(
    engine: Engine, ask: Callable[[Engine], sympy.ImmutableMatrix], *, on_periods: bool = False
) -> sympy.ImmutableMatrix:
    """A matrix about the long run, with a row for each start and a column for each state."""
    guard = Guard(engine, lambda chain: (chain.states, ask(chain)), on_periods=on_periods)
    starts = engine.states.indices

    def read(i: int, j: int, answer: tuple[States, sympy.ImmutableMatrix]) -> sympy.Expr:
        states, matrix = answer  # On the boundary a scan may have fewer states.
        row, column = (states.index(engine.states.labels[k]) for k in (i, j))
        return matrix[states.indices.index(row), states.indices.index(column)]

    return _guarded_cells(
        engine, ask(engine), lambda i, j, x: guard.write(x, partial(read, i, j), starts[i])
    )


def endings(engine: Engine) -> dict[int, Vector]:
    """For each state, the law of the class in which the chain ends."""
    require("entries", engine.states.count * len(engine.generic.periods), "this matrix")
    return passage.absorption(engine.generic, engine.field, engine.states.indices)


def mixed_law(engine: Engine, weights: object) -> Distribution:
    """The stationary law that gives each class its weight."""
    count = len(engine.generic.periods)
    shares, region, field_map = read_shares(engine.region, weights, count, "classes")
    laws = (engine.class_distribution(k)._vector.mapped(field_map) for k in shares.weights)
    return Distribution._from_mass(engine.states, region, mixture(region.field, shares, laws))


def long_run_distribution(engine: Engine, start: Law) -> Distribution:
    ask = partial(_long_run_distribution, start)
    return guarded_values(engine.with_law(start)[0], ask, by_start=False)


def _long_run_distribution(start: Law, engine: Engine) -> Distribution:
    engine, law = engine.with_law(start)
    if len(engine.generic.periods) == 1:
        return engine.class_distribution(0)
    shares = passage.ending(engine.generic, law)
    laws = (engine.class_distribution(k)._vector for k in shares.weights)
    return engine.law(mixture(engine.field, shares, laws))


@timed()
def cesaro_limit(engine: Engine) -> sympy.ImmutableMatrix:
    require("entries", engine.states.count**2, "this matrix")
    rows = passage.cesaro_rows(engine.field, endings(engine), engine.class_laws())
    return engine.table(rows.values())


@timed()
def residue_limits(engine: Engine) -> tuple[sympy.ImmutableMatrix, ...]:
    """The d-th power is aperiodic. Its limit, stepped on r times, is the limit for residue r."""

    @cache
    def limits_of(chain: Engine) -> list[sympy.ImmutableMatrix]:
        cycle, power = math.lcm(*chain.generic.periods), chain
        require("entries", cycle * chain.states.count**2, "a limit for each residue")
        if cycle > 1:  # Otherwise the chain may have a quicker way to its laws than its matrix has.
            power = Engine(chain.states, matrix_products.power(chain.generic.matrix, cycle))
        rows = list(passage.cesaro_rows(chain.field, endings(power), power.class_laws()).values())
        limits = [chain.table(rows)]
        for _ in range(cycle - 1):
            distinct = {id(row): row for row in rows}  # The states of one class share a row.
            stepped = {key: chain.generic.step(row) for key, row in distinct.items()}
            rows = [stepped[id(row)] for row in rows]
            limits.append(chain.table(rows))
        return limits

    def residue(r: int, chain: Engine) -> sympy.ImmutableMatrix:
        limits = limits_of(chain)  # On the boundary there may be more, or fewer if states are lost.
        return limits[r % len(limits)]

    residues = range(len(limits_of(engine)))
    return tuple(square(engine, partial(residue, r), on_periods=True) for r in residues)


@timed()
def mean_first_passage_times(engine: Engine) -> sympy.ImmutableMatrix:
    """From one inverse if the chain is irreducible; else a solve for each target.

    With parameters those solves are also far quicker than the cancellations in the inverse.
    """
    require("entries", engine.states.count**2, "this matrix")
    field, indices = engine.field, engine.states.indices
    if field.parameters:
        return _by_columns(
            engine, lambda v: guarded_values(engine, partial(hitting_times, [v]), stop=[v])
        )
    if engine.is_irreducible:
        found = passage.first_passage_columns(engine.generic.matrix, engine.stationary())
        by_target: list[Iterable[sympy.Expr]] = [field.ratios(w.values(), t) for w, t in found]
    else:
        by_target = [hitting_times([v], engine).values() for v in indices]
    cells = list(zip(*by_target, strict=True))
    return as_matrix(engine.region, [dict(enumerate(row)) for row in cells], len(cells))


def hitting_probabilities(
    goal: Sequence[int], engine: Engine, avoided: Sequence[int] = ()
) -> StateValues:
    return engine.values(passage.hitting_probabilities(engine.generic.matrix, goal, avoided))


def hitting_times(goal: Sequence[int], engine: Engine) -> StateValues:
    return engine.values(*passage.mean_hitting_times(engine.generic.matrix, goal))


def return_times(engine: Engine) -> StateValues:
    times = passage.return_times(engine.field, engine.class_laws())
    return engine.values(times, frozenset(engine.transient))


def visits(start: Law, engine: Engine) -> StateValues:
    engine, law = engine.with_law(start)
    return engine.values(*passage.expected_visits(engine.generic.matrix, law))


def absorption_probabilities(engine: Engine) -> sympy.ImmutableMatrix:
    classes, starts = engine.generic.classes, engine.states.indices
    matrix = engine.table(endings(engine).values(), range(len(classes)))
    guard = cache(
        lambda k: Guard(engine, partial(hitting_probabilities, classes[k]), stop=classes[k])
    )

    def write(i: int, k: int, chance: sympy.Expr) -> sympy.Expr:
        return guard(k).write(chance, itemgetter(engine.states.label(starts[i])), starts[i])

    return _guarded_cells(engine, matrix, write)


def absorbing_fundamental_matrix(engine: Engine) -> sympy.ImmutableMatrix:
    transient = engine.generic.matrix.transient
    matrix = engine.table(passage.visits(engine.generic.matrix, transient).values(), transient)
    labels = engine.states.labels_of(transient)
    guard = cache(lambda i: Guard(engine, partial(visits, labels[i]), stop=()))

    def write(i: int, j: int, mean: sympy.Expr) -> sympy.Expr:
        return guard(i).write(mean, itemgetter(labels[j]), transient[i])

    return _guarded_cells(engine, matrix, write)


def fundamental_matrix(engine: Engine) -> sympy.ImmutableMatrix:
    """Z = (I - P + Π)⁻¹."""
    require("entries", engine.states.count**2, "this matrix")
    if engine.field.parameters and engine.is_irreducible:
        engine.stationary()  # If that is too much work, so is every cell.
        return _by_columns(engine, partial(fundamental_column, engine=engine))
    matrix, ends, laws = engine.generic.matrix, endings(engine), engine.class_laws()
    rows = passage.fundamental(matrix, ends, laws)
    exit_check.fundamental(matrix, ends, laws, rows)
    return engine.table(rows.values())


def fundamental_column(v: int, engine: Engine) -> StateValues:
    """Z[u, v] = π(v) (1 + Σ_w π(w) m(w, v) - m(u, v)), if the chain is irreducible."""
    law, steps = engine.stationary(), hitting_times([v], engine)._mass.expanded()
    mean = sum(times(law.weights[w], time) for w, time in steps.weights.items())
    own = times(law.total, steps.total) + mean
    share = engine.field.quotient(law.weights[v], steps.total)  # Most of the two cancels.
    gaps = {u: own - times(law.total, steps.weights.get(u, 0)) for u in law.weights}
    column = {u: times(share.numerator, gap) for u, gap in gaps.items()}
    return engine.values(Vector(column, times(law.total**2, share.denominator)))


def kemeny_constant(engine: Engine) -> sympy.Expr:
    law, matrix = engine.stationary(), engine.generic.matrix
    constant = spectral.kemeny_constant(matrix, law) or passage.kemeny_constant(matrix, law)
    return engine.field.to_sympy(constant)


def asymptotic_variance(function: Function, engine: Engine) -> sympy.Expr:
    wider, law, values = engine.stationary_with(function)
    return wider.region.number(convergence.asymptotic_variance(wider.generic.matrix, law, values))
