"""Reading tables as printed: how far from its printed value each entry may be.

| written as                    | may be off by                                              |
|-------------------------------|------------------------------------------------------------|
| `0.25`, `2.5e-1`, `25%`       | half a unit of its last digit                              |
| `1/4`, a bare `0` or `1`      | nothing                                                    |
| a float, which has lost zeros | half a unit of the last digit of its table's longest float |
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import SupportsFloat

from exactgibbs.algebra.fields import RATIONALS
from exactgibbs.algebra.parsing.numbers import (
    is_float,
    is_noise,
    last_places,
    read_count,
    read_number,
)
from exactgibbs.algebra.parsing.rows import Place, Reader, Row
from exactgibbs.budget import require
from exactgibbs.errors import InputError, Remedy, advice
from exactgibbs.gibbs.kernel import Kernel
from exactgibbs.gibbs.nearness.bands import Band

_EXACT = Fraction(0)
_STATE_DIGITS = Remedy(python="say with digits= how many places are good")


class PrintedReader(Reader):
    """A reader that remembers how each row was written. `digits` replaces the places that show."""

    def __init__(self, digits: int | None) -> None:
        super().__init__()
        self._written: dict[Row, tuple[Sequence[object], Place]] = {}
        self._bands: dict[Kernel, list[list[Band]]] = {}
        self._stated_unit = None
        if digits is not None:
            require("digits", read_count(digits, "digits", 1), "this rounding")
            self._stated_unit = Fraction(1, 10 ** int(digits))

    def __getstate__(self) -> dict[str, object]:
        """A place is a closure, which cannot be pickled, so its names are written out."""
        written = {
            row: (cells, list(map(place, range(len(cells)))).__getitem__)
            for row, (cells, place) in self._written.items()
        }
        return vars(self) | {"_written": written, "_bands": {}}

    def rows(
        self,
        lines: Sequence[Sequence[object]],
        place: Callable[[int, int], str],
        *,
        normalize: bool = False,
        exported: bool = False,
    ) -> list[Row]:
        return [self.row(line, partial(place, k)) for k, line in enumerate(lines)]

    def row(self, cells: Sequence[object], place: Place, *, normalize: bool = False) -> Row:
        if self._stated_unit:
            cells = [str(cell) if is_float(cell) else cell for cell in cells]
        for k, cell in enumerate(cells):
            is_finite = is_float(cell) and isinstance(cell, SupportsFloat) and math.isfinite(cell)
            if is_finite and is_noise(cell):
                raise InputError(
                    f"{place(k)} is the float {cell}, which shows no rounding"
                    + advice("give the entries as they were printed", _STATE_DIGITS)
                )
        row = super().row(cells, place, normalize=True)
        self._written[row] = cells, place
        return row

    def bands(self, kernel: Kernel) -> list[list[Band]]:
        """The bands of each slice. A slice of zeros that no law rounds to is undefined."""
        if kernel not in self._bands:
            self._bands[kernel] = list(self._read_bands(kernel))
        return self._bands[kernel]

    def _read_bands(self, kernel: Kernel) -> Iterator[list[Band]]:
        written = [self._written[row] for row in kernel.slices]
        shown = iter(last_places([cell for cells, _ in written for cell in cells]))
        for row, (cells, place) in zip(kernel.slices, written, strict=True):
            radii = [RATIONALS.element(self._unit(cell, next(shown)) / 2) for cell in cells]
            entries = (RATIONALS.quotient(weight, row.scale) for weight in row.weights)
            pairs = zip(entries, radii, strict=True) if row.total or not sum(radii) < 1 else ()
            yield [Band(x - radius, x + radius, place(k)) for k, (x, radius) in enumerate(pairs)]

    def may_sum_to_one(self, kernel: Kernel) -> bool:
        """Whether each defined slice is within rounding of a law."""
        defined = () if self.field.is_symbolic else filter(None, self.bands(kernel))
        sums = ((sum(b.low for b in own), sum(b.high for b in own)) for own in defined)
        return not any(least > 1 or most < 1 for least, most in sums)

    def _unit(self, cell: object, shown: Fraction | None) -> Fraction:
        """What the last digit of a cell is worth."""
        if shown or read_number(cell) in (0, 1):
            return self._stated_unit or shown or _EXACT
        return _EXACT
