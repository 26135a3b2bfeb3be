"""Whether a printed table's rows, or its columns, are probability laws, or nearly all of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain

import sympy
from sympy import ImmutableMatrix

from exactgibbs.algebra.fields.rational_functions import field_of
from exactgibbs.algebra.formulas import names_in
from exactgibbs.algebra.parsing.numbers import Cell
from exactgibbs.display import as_text
from exactgibbs.errors import ExactGibbsError
from exactgibbs.plumbing import cached_property
from exactgibbs.printed.agreement import Position, as_matrix, is_numeric, slips
from exactgibbs.printed.cells import Printed, PrintedCells, finest_unit, may_sum_to_one

_LONG = Fraction(1, 10**5)

Equalities = dict[str, sympy.Expr]
"""Parameters that the others determine, such as q in terms of p."""


@dataclass(frozen=True)
class Laws:
    """A table read as one law on each line. The lines are its columns if `by_columns`."""

    lines: PrintedCells
    by_columns: bool
    sums: list[Cell]
    equalities: Equalities

    @classmethod
    def of(
        cls, cells: PrintedCells, *, may_assume: bool = True, by_rows: bool = False
    ) -> Laws | None:
        """The reading that leaves the fewest lines off. None if these are no probabilities."""
        entries = list(chain(*cells))
        if any(cell.bounds or cell.value is sympy.oo or _is_negative(cell) for cell in entries):
            return None
        letters = {cell.text for cell in entries if isinstance(cell.value, sympy.Symbol)}
        may_assume &= by_rows or len(letters) < len(entries)  # Else it is any table at all.
        try:
            readings = [cls._read(cells, False, may_assume)]
            if not by_rows:
                readings.append(cls._read(list(zip(*cells, strict=True)), True, may_assume))
        except ExactGibbsError:
            return None
        return min(readings, key=lambda laws: laws._badness)

    @classmethod
    def _read(cls, lines: PrintedCells, by_columns: bool, may_assume: bool) -> Laws:
        sums = list(map(_sum_of, lines))
        equalities = _equalities(sums) if may_assume else {}
        if equalities:
            lines = [[cell.at(equalities) for cell in line] for line in lines]
            sums = list(map(_sum_of, lines))
        return cls(lines, by_columns, sums, equalities)

    @property
    def _badness(self) -> tuple[Fraction, Fraction, int]:
        share = Fraction(1, len(self.lines))
        return share * len(self.wrong), share * len(self.off), len(self.equalities)

    @cached_property
    def off(self) -> list[int]:
        """The lines that do not sum to exactly 1."""
        return [k for k, total in enumerate(self.sums) if total != 1]

    @cached_property
    def wrong(self) -> list[int]:
        """The lines that miss 1 by more than rounding is likely to explain."""
        return [k for k in self.off if not (self.is_rational and self._is_rounded(k))]

    @cached_property
    def _unit(self) -> Fraction:
        return finest_unit(self.lines)

    def _is_rounded(self, k: int) -> bool:
        line, unit = self.lines[k], self._unit
        shares = [cell.value for cell in line if cell.value]
        if not unit or (10 * unit >= 1 and len(set(shares)) > 1):
            return False  # Only equal shares are rounded to one place.
        is_likely = abs(Fraction(self.sums[k]) - 1) <= unit * max(1, len(shares) // 3)
        return (is_likely and may_sum_to_one(line, unit)) or self._simple_line(k) is not None

    def _simple_line(self, line: int) -> list[Fraction] | None:
        """The fractions, such as 1/3 and 2/3, that sum to 1 and round or truncate to a line."""
        cells = [(Fraction(cell.value), cell) for cell in self.lines[line]]
        simple = [x.limit_denominator(_largest_denominator(c)) if c.unit else x for x, c in cells]
        pairs = zip(simple, cells, strict=True)
        is_near = all(abs(y - x) < (cell.unit or 1) for y, (x, cell) in pairs)
        return simple if is_near and sum(simple) == 1 else None

    @property
    def may_be_rounded(self) -> bool:
        """Whether decimals of two places or more could give its sums, however unlikely that is."""
        unit = self._unit
        is_fine = self.is_rational and 10 * unit < 1
        return is_fine and all(may_sum_to_one(line, unit) for line in self.lines)

    @cached_property
    def is_rational(self) -> bool:
        return is_numeric(self.lines)

    @property
    def is_square(self) -> bool:
        return len(self.lines) == len(self.lines[0])

    @property
    def loses_mass(self) -> bool:
        """Whether some lines sum to less than 1, and none to more."""
        short = [self.sums[k] for k in self.off]
        return bool(short) and all(isinstance(x, sympy.Expr) or x < 1 for x in short)

    @property
    def telling_lines(self) -> int:
        """How many lines sum to 1 with more than a lone 1, which any matrix may have."""
        wrong = set(self.wrong)
        right = (line for k, line in enumerate(self.lines) if k not in wrong)
        return sum(sum(1 for cell in line if cell.value != 0) > 1 for line in right)

    @property
    def has_unknowns(self) -> bool:
        """Whether a line is off by a parameter of its own, which the reader may have to find."""
        right = (line for line, total in zip(self.lines, self.sums, strict=True) if total == 1)
        known = names_in(*(sympy.S.One * cell.value for cell in chain(*right)))
        return not names_in(*(sympy.S.One * total for total in self.sums)) <= known

    def values(self) -> list[list[sympy.Expr]]:
        """The exact laws: the fractions that long decimals stand for, or each line over its sum."""
        if self.is_rational and (self.off or 0 < self._unit < _LONG):
            simple = list(map(self._simple_line, range(len(self.lines))))
            if all(simple):
                return [list(map(sympy.Rational, line or ())) for line in simple]
        pairs = zip(as_matrix(self.lines).tolist(), self.sums, strict=True)
        return [[x / total for x in line] for line, total in pairs]

    @property
    def as_printed(self) -> ImmutableMatrix:
        """The exact laws, laid out as the table is."""
        matrix = ImmutableMatrix(self.values())
        return matrix.T if self.by_columns else matrix

    def sum_text(self, line: int) -> str:
        total = sympy.S.One * self.sums[line]
        places = max((cell.places or 0 for cell in self.lines[line]), default=0)
        return as_text(total, places) if places and total.is_Rational else as_text(total)

    @cached_property
    def is_one_slip_off(self) -> bool:
        """Whether one line is wrong, and would be right with one digit changed."""
        if len(self.wrong) != 1:
            return False
        line, unit = list(self.lines[self.wrong[0]]), self._unit
        for k, cell in enumerate(line):
            for slip in (slip.at(self.equalities) for slip in slips(cell)):
                mended = [*line[:k], slip, *line[k + 1 :]]
                is_rounded = self.is_rational and 10 * unit < 1 and may_sum_to_one(mended, unit)
                if not _is_negative(slip) and (is_rounded or _sum_of(mended) == 1):
                    return True
        return False

    def line_name(self, line: int) -> str:
        return f"{'column' if self.by_columns else 'row'} {line + 1}"

    def position(self, line: int, k: int) -> Position:
        """Where a cell of a line stands in the printed table."""
        return (k, line) if self.by_columns else (line, k)

    def repairs(self) -> Iterator[tuple[Position, Laws]]:
        """If one line is off: each cell that can mend it, and the result."""
        if len(self.off) != 1 or len(self.lines) > 30:
            return
        [line] = self.off
        for k, cell in enumerate(self.lines[line]):
            lines = list(map(list, self.lines))
            lines[line][k] = cell._replace(value=cell.value + 1 - self.sums[line])
            if not _is_negative(lines[line][k]):
                yield self.position(line, k), replace(self, lines=lines, sums=[1] * len(lines))


def _largest_denominator(cell: Printed) -> int:
    """Of a fraction that a decimal may be taken for: 10 for two places, 100 for four."""
    return max(10, math.isqrt(cell.unit.denominator if cell.unit else 1))


def _is_negative(cell: Printed) -> bool:
    return not isinstance(cell.value, sympy.Expr) and cell.value < 0


def _sum_of(line: Sequence[Printed]) -> Cell:
    values = [cell.value for cell in line]
    if not (formulas := [value for value in values if isinstance(value, sympy.Expr)]):
        return sum(values)
    field = field_of(formulas)
    total = field.to_sympy(sum(map(field.element, values), field.quotient(0)))
    return Fraction(total.p, total.q) if total.is_Rational else total


def _equalities(sums: list[Cell]) -> Equalities:
    """What makes sums such as p + q, or (p + q + r)/2 + 1/2, equal to 1."""
    found: Equalities = {}
    for total in dict.fromkeys(sums):
        if isinstance(total, sympy.Expr) and sympy.count_ops(total) < 40:
            for factor in sympy.Mul.make_args(sympy.factor(total - 1)):
                if not names_in(factor) & found.keys():
                    found |= shares_of_one(factor + 1) or shares_of_one(1 - factor)
    return found


def shares_of_one(total: sympy.Expr) -> Equalities:
    """For a sum of parameters alone, the last as 1 less the others."""
    if not total.is_Add or not all(term.is_Symbol for term in total.args):
        return {}
    *others, last = sorted(total.args, key=str)
    return {last.name: 1 - sympy.Add(*others)}
