"""What sets the speed of convergence: gaps, eigenfunctions, bottlenecks and contraction."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import sympy

from exactgibbs.algebra.fields.field import Element, Field, Weight
from exactgibbs.algebra.fields.rational_functions import FunctionField, tidied
from exactgibbs.algebra.formulas import plain
from exactgibbs.algebra.reals import spectrum
from exactgibbs.algebra.reals.modulus import MAX_DEGREE, LargestModulus
from exactgibbs.algebra.regions.minimum import Contender, contenders, maximum_of
from exactgibbs.budget import require, seconds_left, timed
from exactgibbs.chains.core import matrix_products
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.vectors import Vector, distance
from exactgibbs.chains.topics import derived_chains, spectral
from exactgibbs.chains.topics.guards import Guard
from exactgibbs.errors import (
    GIVE_VALUES,
    NeedsValuesError,
    NotUniqueError,
    Remedy,
    TooLargeError,
    advice,
)
from exactgibbs.tables.table import Labels

_PROVEN_DIGITS = Remedy("use enclosed() for proven digits", "pass --digits for proven digits")
_SEARCH = "the search for the narrowest cut"
_MOST_SETS = 20_000
"""With parameters, no more sets of states can be compared within the budget."""


def _require_few_sets(count: int, question: str) -> None:
    if count > _MOST_SETS:
        raise NeedsValuesError(
            f"a formula for {question} must compare over {_MOST_SETS:,} sets of states"
            + advice(GIVE_VALUES)
        )


def _symmetrised(engine: Engine) -> Engine:
    """(2I + P + P*)/4 on the recurrent states. It is reversible, with no eigenvalue below 0."""
    if sum(map(len, engine.generic.classes)) == 1:
        raise NotUniqueError(
            "the chain ends in one state, so no set splits its long run and no number is its gap"
        )
    backwards = derived_chains.time_reversal(engine)
    parts = {0: matrix_products.identity(backwards), 1: backwards, 2: engine.generic.matrix}
    shares = Vector({0: 2, 1: 1, 2: 1}, 4)
    matrix = matrix_products.mixed(backwards.region.generic_part, shares, parts)
    return Engine(engine.states.only(matrix.nodes), matrix)


def symmetrised_modulus(engine: Engine) -> LargestModulus:
    """One less half the spectral gap."""
    return spectral.second_modulus(_symmetrised(engine))


def spectral_gap(engine: Engine) -> sympy.Expr:
    largest = _exact(symmetrised_modulus(engine))
    terms = largest.args if isinstance(largest, sympy.Max) else [largest]
    return sympy.Min(*(tidied(2 - 2 * term) for term in terms), evaluate=False)


@timed()
def relaxation_time(engine: Engine) -> sympy.Expr:
    modulus = _exact(spectral.second_modulus(engine))
    time = sympy.oo if modulus == 1 else tidied(1 / (1 - modulus))
    return engine.with_all_states.answer(time)


def _exact(modulus: LargestModulus) -> sympy.Expr:
    try:
        return plain(modulus.exact)
    except NeedsValuesError:
        raise NeedsValuesError("the eigenvalue has no formula" + advice(_PROVEN_DIGITS)) from None


# Eigenfunctions

Eigenfunctions = dict[sympy.Expr, tuple[dict[Hashable, sympy.Expr], ...]]
Column = dict[int, Element]
"""A function's non-zero values, by index."""


@timed()
def eigenfunctions(engine: Engine) -> Eigenfunctions:
    """If f is irreducible and f(P) v = 0, then q(P) v is an eigenfunction for a root λ of f, where
    q(x) = f(x) / (x - λ). So all the linear algebra is in the entries' own field."""
    spectral.require_formulas(engine)
    field, matrix, found = engine.field, engine.generic.matrix, Eigenfunctions()
    label, zero, region = engine.states.label, field.quotient(0), engine.with_all_states
    require("entries", 20 * len(matrix.nodes) ** 2, "the eigenfunctions")
    if spectral.has_factor_above(engine, MAX_DEGREE):
        raise TooLargeError(f"eigenfunctions need roots of a factor of degree above {MAX_DEGREE}")
    factors: dict[tuple[sympy.Expr, ...], tuple[list[Weight], int]] = {}
    for polynomial in spectral.characteristic(engine):
        for factor, count in spectrum.irreducible_parts(field, polynomial):
            roots = tuple(spectrum.roots(field, factor))
            factors[roots] = factor, count + factors.get(roots, (factor, 0))[1]
    square = spectral.square_matrix(field, {u: matrix.row(u) for u in matrix.nodes})
    columns = _linear_map(matrix.nodes, square)
    form = spectrum.triangular_form(field, square) if isinstance(field, FunctionField) else None
    for roots, (factor, multiplicity) in factors.items():
        coefficients, minor = _eigenvector_coefficients(field, columns, form, factor, multiplicity)
        answer = region.excluding([minor.numerator]).answer
        bases = [
            {label(u): [field.to_sympy(c.get(u, zero)) for c in parts] for u in matrix.nodes}
            for parts in coefficients
        ]
        for root in roots:
            functions = ({u: answer(_value(f[u], root)) for u in f} for f in bases)
            found[region.answer(root)] = tuple(functions)
    return found


def _value(coefficients: Sequence[sympy.Expr], root: sympy.Expr) -> sympy.Expr:
    """A polynomial at a root. SymPy would isolate a `CRootOf` in order to tidy the result."""
    seconds_left()
    with sympy.evaluate(not isinstance(root, sympy.CRootOf)):
        *higher, constant = coefficients
        terms = [c * (root**k if k > 1 else root) for k, c in enumerate(higher[::-1], 1) if c]
        return sympy.Add(constant, *terms)


LinearMap = dict[int, Column]
"""A square matrix, by its columns."""


def _linear_map(nodes: Sequence[int], square: spectrum.SquareMatrix) -> LinearMap:
    field, rows = square.field, list(zip(nodes, square.rows, square.totals, strict=True))
    return {
        v: {u: field.quotient(row[j], total) for u, row, total in rows if row[j]}
        for j, v in enumerate(nodes)
    }


def _eigenvector_coefficients(
    field: Field,
    columns: LinearMap,
    form: spectrum.TriangularForm | None,
    factor: Sequence[Weight],
    multiplicity: int,
) -> tuple[list[list[Column]], Element]:
    """For each v of a basis, the coefficients of q(P) v as a polynomial in λ, the highest first.

    Also a minor. At its zeros the functions may be dependent, or too few as a Jordan block splits.
    """
    nodes, size, one = list(columns), max(columns) + 1, field.quotient(1)
    images: dict[int, Column] = {}

    def horner(polynomial: Sequence[Weight], matrix: LinearMap, start: Column) -> list[Column]:
        """The partial sums of a polynomial of the matrix, made monic, times a vector."""
        sums = [start]
        for coefficient in reversed(polynomial[:-1]):
            sums.append(_times(matrix, sums[-1]))
            _add(sums[-1], field.quotient(coefficient, polynomial[-1]), start)
        return sums

    def null_vectors(matrix: LinearMap, order: Sequence[int]) -> Iterator[Column]:
        for v in order:
            # The entries from `size` on record which combination of the images this is.
            reduced = _eliminated(images, horner(factor, matrix, {v: one})[-1] | {size + v: one})
            if min(reduced) >= size:
                yield {u - size: value for u, value in images.pop(min(reduced)).items()}

    vectors: Iterable[Column] = null_vectors(columns, nodes)
    if form:  # Among the states, elimination meets every minor of P. Here it only substitutes back.
        change, echelon = _linear_map(nodes, form.change), LinearMap()
        for vector in null_vectors(_linear_map(nodes, form.matrix), nodes[::-1]):
            _eliminated(echelon, _backwards(_times(change, vector)))
        vectors = (_backwards(echelon[last]) for last in sorted(echelon, reverse=True))
    spanned: dict[int, Column] = {}
    basis: list[list[Column]] = []
    for vector in vectors:
        scaled = {u: value / vector[max(vector)] for u, value in vector.items()}
        coefficients = horner(factor[1:], columns, scaled)
        # The last entries are the free ones, so pivots there seldom vanish needlessly.
        if all(_eliminated(spanned, _backwards(column)) for column in coefficients):
            basis.append(coefficients)
        if len(basis) == multiplicity:
            return basis, _minor(field, spanned)
    return basis, _minor(field, spanned, images)


def _backwards(column: Column) -> Column:
    return {-u: value for u, value in column.items()}


def _times(columns: LinearMap, vector: Column) -> Column:
    product: Column = {}
    for v, value in vector.items():
        _add(product, value, columns[v])
    return product


def _minor(field: Field, *echelons: dict[int, Column]) -> Element:
    """The product of the pivots. Without parameters it cannot vanish, and is not worked out."""
    pivots = (column[first] for echelon in echelons for first, column in echelon.items())
    return math.prod(pivots if field.parameters else (), start=field.quotient(1))


def _add(column: Column, scale: Element, other: Column) -> None:
    seconds_left()
    for u, value in other.items():
        if total := column.pop(u, 0) + scale * value:
            column[u] = total


def _eliminated(echelon: dict[int, Column], column: Column) -> Column:
    """What the echelon's columns leave of another. If anything is left, it joins them."""
    while column and (first := min(column)) in echelon:
        _add(column, -column[first] / echelon[first][first], echelon[first])
    if column:
        echelon[min(column)] = column
    return column


# Conductance


@dataclass(frozen=True)
class Conductance:
    """The least chance of leaving a set in one stationary step, among sets of mass at most 1/2."""

    value: sympy.Expr
    cut: Labels | None
    """A set that has this chance. None if no one set does at all values of the parameters."""


@timed()
def conductance(engine: Engine) -> Conductance:
    found, guard = _conductance(engine), Guard(engine, _conductance, on_recurrent=True)
    return Conductance(guard.write(found.value, lambda answer: answer.value), found.cut)


def _conductance(engine: Engine) -> Conductance:
    if len(classes := engine.generic.classes) > 1:
        return Conductance(sympy.S.Zero, engine.states.labels_of(classes[0]))
    # Of two states, one is not the heaviest. Leave out a heavier one, and half of the ways to join
    # it with its other neighbours have a mass of at most 1/2.
    *_, width, _ = 0, *sorted(len(engine.generic.matrix.rows[u]) for u in classes[0])
    require("states", 2**width // 8, _SEARCH)
    symmetrised, field, law = _symmetrised(engine).generic.matrix, engine.field, engine.stationary()
    rates = law.over(field, symmetrised.totals)
    masses = {u: rate * symmetrised.totals[u] for u, rate in rates.weights.items()}
    flows = {
        u: {v: 2 * rate * weight for v, weight in symmetrised.rows[u].items() if v != u}
        for u, rate in sorted(rates.weights.items())
    }
    cuts = _connected_sets(field, masses, flows)
    if not field.parameters:
        members, mass, flow = next(cuts)
        for other, its_mass, its_flow in cuts:
            if field.sign_of(its_flow * mass - flow * its_mass) < 0:
                members, mass, flow = other, its_mass, its_flow
        return Conductance(field.ratios([flow], mass)[0], engine.states.labels_of(sorted(members)))
    sets, terms, region = [], [], symmetrised.region
    listed = list(islice(cuts, _MOST_SETS + 1))
    _require_few_sets(len(listed), "the conductance")
    for members, mass, flow in listed:
        slack = 1 - 2 * field.quotient(mass, rates.total)
        sets.append(engine.states.labels_of(sorted(members)))
        terms.append(Contender(-field.quotient(flow, mass), where=(slack,)))
    if len(kept := contenders(region, terms)) == 1:
        return Conductance(field.to_sympy(-terms[kept[0]].value), sets[kept[0]])
    ratios = []
    for value, _, [slack] in (terms[k] for k in kept):  # Past 1/2, the other side is the set.
        sides = -value, -value * (1 - slack) / (1 + slack)
        ratios.append(maximum_of(region, list(map(Contender, sides))))
    return Conductance(sympy.Min(*ratios, evaluate=False), None)


def _connected_sets(
    field: Field, masses: Mapping[int, Weight], flows: Mapping[int, Mapping[int, Weight]]
) -> Iterator[tuple[frozenset[int], Weight, Weight]]:
    """Each connected set that may have at most half the mass, with that and the flow out of it.

    Some part of any other set is at least as hard to leave. A set grows by one neighbour at a
    time, and never by one that it has passed over.
    """
    whole, exits = sum(masses.values()), {u: sum(row.values()) for u, row in flows.items()}
    sign = 0 if field.parameters else field.sign_of(whole)
    pending: list[tuple[frozenset[int], Weight, Weight, list[int], set[int]]]
    pending, work = [(frozenset(), 0, 0, list(flows), set())], 0
    while pending:
        members, mass, flow, neighbours, passed = pending.pop()
        seconds_left()
        require("states", work := work + len(neighbours), _SEARCH)
        for k, u in enumerate(neighbours):
            larger, heavier = members | {u}, mass + masses[u]
            if len(larger) == len(masses) or (sign and field.sign_of(2 * heavier - whole) == sign):
                continue
            out = flow + exits[u] - 2 * sum(flows[u][v] for v in flows[u].keys() & members)
            yield larger, heavier, out
            seen = passed.union(neighbours if members else neighbours[: k + 1])
            later = neighbours[k + 1 :] if members else []
            pending.append((larger, heavier, out, later + sorted(flows[u].keys() - seen), seen))


# Contraction


@timed()
def dobrushin_coefficient(engine: Engine) -> sympy.Expr:
    matrix, field, region = engine.generic.matrix, engine.field, engine.with_all_states
    largest = field.quotient(0)
    choices, count = [], 1
    for first, second in combinations(map(matrix.row, matrix.distinct_rows()), 2):
        seconds_left()
        if first.weights.keys().isdisjoint(second.weights):
            return region.answer(sympy.S.One)
        if not field.parameters:
            largest = max(largest, distance(field, first, second))
            continue
        parts = []  # The distance is the largest difference on any set of states.
        for v in first.weights:
            gap = first.value(field, v) - second.value(field, v)
            size, unsettled = region.absolute(gap)
            parts.append([(gap + size) / 2] if unsettled == 0 else [gap, 0 * gap])
        _require_few_sets(count := count + math.prod(map(len, parts)), "Dobrushin's coefficient")
        choices.append(parts)
    terms = [field.quotient(0)]
    for parts in choices:
        seconds_left()
        sums = [field.quotient(0)]
        for options in parts:
            sums = [total + option for total in sums for option in options]
        terms += sums
    return region.answer(maximum_of(region, list(map(Contender, [*terms, largest]))))
