"""A linear program in integers, its dual, and the vertex at a basis.

    the program:  minimise c·x  where  A x ≥ b   and  x ≥ 0
    its dual:     maximise b·y  where  Aᵀ y ≤ c  and  y ≥ 0

The *variables* of a program are its unknowns x, and after them the slacks A x - b of its rows.
Any feasible x and y have b·y ≤ c·x, so a pair with b·y = c·x proves that both are optimal.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq

from exactgibbs.algebra.fields import RATIONALS, Weight
from exactgibbs.algebra.linear_programs.substitution import ONE, solve_square
from exactgibbs.algebra.solvers import Sparse
from exactgibbs.lazy import cached_property


class Basis(NamedTuple):
    """The unknowns that may be non-zero, and as many rows that hold with equality."""

    unknowns: frozenset[int] = frozenset()
    tight: frozenset[int] = frozenset()

    @property
    def dual(self) -> Basis:
        return Basis(self.tight, self.unknowns)


class Point(NamedTuple):
    """Values of a program's variables, over one positive denominator."""

    unknowns: list[Weight]
    slacks: list[Weight]
    denominator: Weight

    @property
    def variables(self) -> list[Weight]:
        return self.unknowns + self.slacks

    @property
    def is_feasible(self) -> bool:
        return all(value >= 0 for value in self.variables)


@dataclass(frozen=True)
class Program:
    """Minimise `costs`·x, where x ≥ 0 and each of the `rows` times x is at least its bound."""

    costs: Sequence[Weight]
    rows: Sequence[Sparse]
    bounds: Sequence[Weight]

    @cached_property
    def dual(self) -> Program:
        """The dual, negated so that it has the same form."""
        columns: list[dict[int, Weight]] = [{} for _ in self.costs]
        for i, row in enumerate(self.rows):
            for j, weight in row.items():
                columns[j][i] = -weight
        return Program([-b for b in self.bounds], columns, [-c for c in self.costs])

    def slacks(self, unknowns: Sequence[Weight], denominator: Weight) -> list[Weight]:
        """The numerators of A x - b, for the x with these numerators."""
        sums = (sum(weight * unknowns[j] for j, weight in row.items()) for row in self.rows)
        return [total - bound * denominator for total, bound in zip(sums, self.bounds, strict=True)]

    def cost(self, point: Point) -> fmpq:
        total = sum(c * x for c, x in zip(self.costs, point.unknowns, strict=True) if c)
        return RATIONALS.quotient(total, point.denominator)

    def admits(self, point: Point) -> bool:
        """Whether the point's unknowns satisfy every constraint. Its slacks are not trusted."""
        slacks = self.slacks(point.unknowns, point.denominator)
        return point.denominator > 0 and point._replace(slacks=slacks).is_feasible

    def point(self, basis: Basis) -> Point:
        """The solution of the tight rows. Raises `ZeroDivisionError` if they are singular."""
        tight = ({**self.rows[i], ONE: -self.bounds[i]} for i in basis.tight)
        kept = {*basis.unknowns, ONE}
        equations = ({j: weight for j, weight in row.items() if j in kept} for row in tight)
        values = solve_square(equations, basis.unknowns)
        unknowns = [values.get(j, 0) for j in range(len(self.costs))]
        return Point(unknowns, self.slacks(unknowns, values[ONE]), values[ONE])


class Vertex(NamedTuple):
    """The points of a program and of its dual at one basis. Either may be infeasible."""

    program: Program
    basis: Basis
    primal: Point
    dual: Point

    @classmethod
    def at(cls, program: Program, basis: Basis) -> Vertex:
        primal = program.point(basis)
        # With no negative cost, y = 0 proves that a value of 0 is least, whatever the basis.
        settled = primal.is_feasible and not program.cost(primal) and min(program.costs) >= 0
        return cls(program, basis, primal, program.dual.point(Basis() if settled else basis.dual))

    @property
    def value(self) -> fmpq:
        return self.program.cost(self.primal)

    @property
    def is_feasible(self) -> bool:
        """Whether both points are feasible. Those of one basis then have the same value."""
        return self.primal.is_feasible and self.dual.is_feasible

    def is_optimal(self) -> bool:
        """Check the proof of optimality by substitution alone, with no use of the basis."""
        program, dual = self.program, self.program.dual
        feasible = program.admits(self.primal) and dual.admits(self.dual)
        return feasible and bool(program.cost(self.primal) == -dual.cost(self.dual))
