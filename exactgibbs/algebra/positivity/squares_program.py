"""The linear program that gives some squares their coefficients.

It starts with sums of two basis elements, which give the shortest certificates. The prices of its
solution then propose other bases, so no semidefinite solver is needed. Floats choose the squares,
and their coefficients are then found exactly.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from operator import add

import highspy
import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly

from exactgibbs.algebra.positivity.descent import Floats
from exactgibbs.algebra.positivity.squares import Group, Integers, Monomial, Square, SquaresProblem
from exactgibbs.budget import seconds_left

_MAX_SOLVED_EXACTLY = 1_500
_TOLERANCE = 1e-8
_WALL_PER_CPU = 1.25
"""HiGHS stops by the wall clock, and the budget is in CPU time."""


class Program:
    """Σ coefficient · square ≤ target, term by term, with the shortfalls to be made least."""

    def __init__(self, problem: SquaresProblem, groups: list[Group]) -> None:
        self._problem, self._groups = problem, groups
        self._rows: dict[Monomial, int] = {}
        self._places = list(map(self._places_of, groups))
        self._scale = max(map(abs, problem.target.coeffs()))
        wanted = {self._row(m): float(c / self._scale) for m, c in problem.target.terms()}
        self._upper = np.zeros(count := len(self._rows))
        self._upper[list(wanted)] = list(wanted.values())
        self._is_plain = np.array(list(map(problem.is_plain, self._rows)))
        self._columns: list[tuple[int, Integers, float]] = []
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.silent()
        lower = np.where(self._is_plain, -np.inf, self._upper)
        self._highs.addRows(count, lower, self._upper, 0, [], [], [])
        self._shortfalls = count + np.count_nonzero(~self._is_plain)
        for sign, rows in (-1, np.arange(count)), (1, np.flatnonzero(~self._is_plain)):
            self._append([(np.array([row]), np.array([float(sign)])) for row in rows], cost=1)

    def _row(self, monomial: Iterable[int]) -> int:
        return self._rows.setdefault(tuple(map(int, monomial)), len(self._rows))

    def _places_of(self, group: Group) -> tuple[Integers, Floats]:
        """The row of each term of the weight times each two monomials, and the terms' sizes."""
        one = self._problem.ring.constant(1)
        weight = self._problem.expanded((self._problem.square(group, group.basis[0])[0], one))
        rows = []
        for term in weight.monoms():
            shifted = [tuple(map(add, map(int, term), m)) for m in group.monomials]
            rows.append([[self._row(map(add, a, b)) for b in group.monomials] for a in shifted])
        largest = max(map(abs, weight.coeffs()))
        return np.array(rows), np.array([float(c / largest) for c in weight.coeffs()])

    def _append(self, columns: list[tuple[Integers, Floats]], cost: float) -> None:
        if count := len(columns):
            rows, values = (np.concatenate(part) for part in zip(*columns, strict=True))
            starts = np.cumsum([0] + [len(column[0]) for column in columns[:-1]])
            bounds = np.zeros(count), np.full(count, np.inf)
            costs = np.full(count, float(cost))
            self._highs.addCols(count, costs, *bounds, len(rows), starts, rows, values)

    def _add(self, bases: Iterable[tuple[int, Integers]]) -> None:
        columns = []
        for number, base in bases:
            places, sizes = self._places[number]
            used = np.flatnonzero(base)
            unit = base[used] / np.abs(base).max()
            rows, where = np.unique(places[:, used][:, :, used], return_inverse=True)
            products = np.multiply.outer(sizes, np.outer(unit, unit))
            values = np.bincount(where.ravel(), products.ravel())
            columns.append((rows, values.astype(np.float64)))
            self._columns.append((number, base, float(np.abs(values).sum())))
        self._append(columns, cost=0)

    def _run(self, method: str) -> bool:
        """Solve, and say whether there is no shortfall."""
        self._highs.setOptionValue("solver", method)
        self._highs.setOptionValue("run_crossover", "off")
        deadline = self._highs.getRunTime() + _WALL_PER_CPU * seconds_left()
        self._highs.setOptionValue("time_limit", deadline)
        self._highs.run()
        shortfalls = self._highs.getSolution().col_value[: self._shortfalls]
        return bool(shortfalls) and max(shortfalls) < _TOLERANCE

    def solve(self, rounds: int) -> list[Square] | None:
        """The squares, if sums of two basis elements and so many rounds of others are enough."""
        if not self._columns:
            self._add((k, base) for k, group in enumerate(self._groups) for base in _simple(group))
        while not self._run("ipm"):
            if not rounds or not (better := list(self._proposals())):
                return None
            self._add(better)
            rounds -= 1
        return self._exactly()

    def _proposals(self) -> Iterator[tuple[int, Integers]]:
        """Bases that would lessen the shortfall: eigenvectors of the prices, coarsely rounded."""
        prices = np.array(self._highs.getSolution().row_dual)
        for number, group in enumerate(self._groups):
            places, sizes = self._places[number]
            gains = group.basis @ np.tensordot(sizes, prices[places], 1) @ group.basis.T
            values, vectors = np.linalg.eigh(gains)
            for value, vector in zip(values[-4:], vectors.T[-4:], strict=True):
                for steps in (2, 4, 10, 30, 100, 1000, 10**4) if value > 10 * _TOLERANCE else ():
                    rounded = np.rint(steps * vector / np.abs(vector).max()).astype(np.int64)
                    if rounded @ gains @ rounded > 0.8 * value * (rounded @ rounded):
                        if (base := rounded @ group.basis).any():
                            yield number, base // np.gcd.reduce(base)
                        break

    def _exactly(self) -> list[Square] | None:
        """Go to a vertex that uses the squares least, and solve the equations that hold there."""
        first, count = int(self._shortfalls), len(self._columns)
        costs = np.array([1e6] * first + [size for _, _, size in self._columns])
        self._highs.changeColsCost(first + count, np.arange(first + count), costs)
        if not self._run("simplex"):
            return None
        solution, problem = self._highs.getSolution(), self._problem
        chosen = np.flatnonzero(np.array(solution.col_value[first:]) > _TOLERANCE / 100)
        if not 0 < len(chosen) <= _MAX_SOLVED_EXACTLY:
            return None
        used = (self._columns[k] for k in chosen)
        squares = [problem.square(self._groups[number], base) for number, base, _ in used]
        statuses = zip(self._rows, self._highs.getBasis().row_status, strict=True)
        tight = [row for row, status in statuses if status != highspy.HighsBasisStatus.kBasic]
        shares = _solved(list(map(problem.expanded, squares)), problem.target, tight)
        return [(c * weight, base) for c, (weight, base) in zip(shares, squares, strict=True) if c]


def _simple(group: Group) -> Iterator[Integers]:
    """The basis elements, and the sums and differences of two. A lone monomial needs no column."""
    pairs = (a + sign * b for a, b in combinations(group.basis, 2) for sign in (1, -1))
    fewest = 1 if group.hypothesis is not None else 2
    return (base for base in (*group.basis, *pairs) if np.count_nonzero(base) >= fewest)


def _solved(parts: list[fmpq_mpoly], target: fmpq_mpoly, monomials: list[Monomial]) -> list[fmpq]:
    """Coefficients with which the parts match the target at these monomials, if any do."""
    columns = [{tuple(map(int, m)): c for m, c in p.terms()} for p in (*parts, target)]
    met = set().union(*columns[:-1])
    rows = [[column.get(m, 0) for column in columns] for m in monomials if m in met]
    coefficients = [fmpq(0)] * len(columns)
    reduced, rank = fmpq_mat(rows).rref()
    for row in reduced.tolist()[:rank]:
        coefficients[next(k for k, entry in enumerate(row) if entry)] = row[-1]
    return coefficients[:-1]
