"""The square system of a basis. Cheap unknowns are substituted away, and `solve` gets the rest.

A basis has no useful diagonal, and most of its rows have two or three entries. For a 30 x 30 pair
this leaves about 60 of 960 unknowns.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping

from exactgibbs.algebra.fields import RATIONALS, Element, Weight
from exactgibbs.algebra.solvers import Sparse, System, solve

Equation = dict[int, Element]
"""Terms that sum to zero. The key `ONE` holds the constant."""

ONE = -1

_MOST_UPDATES = 40
"""The most entries that one substitution may change."""


def solve_square(equations: Iterable[Sparse], unknowns: Iterable[int]) -> dict[int, Weight]:
    """The numerator of each unknown and, under `ONE`, their denominator, which is positive.

    Raises `ZeroDivisionError` if the equations are singular.
    """
    rows = {
        i: {j: RATIONALS.quotient(weight) for j, weight in equation.items() if weight}
        for i, equation in enumerate(equations)
    }
    used_by: dict[int, set[int]] = {j: set() for j in unknowns}
    for i, row in rows.items():
        for j in row.keys() - {ONE}:
            used_by[j].add(i)
    formulas = list(_substitute(rows, used_by))
    values = _solve_rest(list(rows.values()), list(used_by))
    for j, formula in reversed(formulas):
        terms = (factor * values[k] for k, factor in formula.items())
        values[j] = sum(terms, RATIONALS.quotient(0))
    numerators, _ = RATIONALS.clear(list(values.values()))
    return dict(zip(values, numerators, strict=True))


def _substitute(
    rows: dict[int, Equation], used_by: dict[int, set[int]]
) -> Iterator[tuple[int, Equation]]:
    """Remove unknowns, the least used first, and yield each with its formula in those left."""
    queue = sorted((len(users), j) for j, users in used_by.items())
    while queue:
        count, j = heapq.heappop(queue)
        if j not in used_by or count != len(used_by[j]):
            continue
        if not count:
            raise ZeroDivisionError("the basis is singular")
        pivot = min(used_by[j], key=lambda i: len(rows[i]))
        if (count - 1) * (len(rows[pivot]) - 1) > _MOST_UPDATES:
            continue
        divisor, others = -rows[pivot].pop(j), used_by.pop(j) - {pivot}
        formula = {k: term / divisor for k, term in rows.pop(pivot).items()}
        for i in others:
            _add(rows[i], formula, rows[i].pop(j))
        for k in formula.keys() - {ONE}:
            used_by[k] -= others | {pivot}
            used_by[k].update(i for i in others if k in rows[i])
            heapq.heappush(queue, (len(used_by[k]), k))
        yield j, formula


def _add(row: Equation, formula: Mapping[int, Element], factor: Element) -> None:
    for k, term in formula.items():
        if total := row.pop(k, 0) + factor * term:
            row[k] = total


def _solve_rest(rows: list[Equation], unknowns: list[int]) -> dict[int, Element]:
    """Values that satisfy the rows, with a positive value of `ONE` that makes them whole."""
    place = {j: k for k, j in enumerate(unknowns)}
    whole = [dict(zip(row, RATIONALS.clear(list(row.values()))[0], strict=True)) for row in rows]
    side = {i: row.pop(ONE) for i, row in enumerate(whole) if ONE in row}
    weights = [{place[j]: weight for j, weight in row.items()} for row in whole]
    system = System(range(len(rows)), [0] * len(rows), weights)
    [column], denominator = solve(RATIONALS, system, [side])
    sign = RATIONALS.quotient(1 if denominator > 0 else -1)
    return {j: sign * x for j, x in zip([*unknowns, ONE], [*column, denominator], strict=True)}
