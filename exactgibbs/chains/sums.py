"""The rule that probabilities sum to exactly 1, and the message when they do not."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import fmpq

from exactgibbs.algebra.fields import RATIONALS, Field
from exactgibbs.algebra.parsing.rows import Cells, Place, Provenance, Reader, Row
from exactgibbs.algebra.regions.equalities import mending_equality
from exactgibbs.algebra.regions.region import Region
from exactgibbs.display import as_text
from exactgibbs.errors import InputError, Remedy, advice, excerpt, passing
from exactgibbs.tables.options import NumberOptions

RESCALE = passing("normalize", True, " to rescale")


class Across(NamedTuple):
    """The other direction of a rectangular table, along which a transposed one sums to 1."""

    lines: str
    remedies: tuple[Remedy | str, ...] = ()


def read_unit_row(
    cells: Cells, place: Place, name: str, options: NumberOptions, within: Region | None = None
) -> tuple[Row, Region, Provenance]:
    """A law, a joint or a list of weights: one row that sums to 1, unless it is to be rescaled."""
    reader, normalize = Reader(options.get("max_denominator")), options.get("normalize", False)
    row = reader.row(cells, place, normalize=normalize)
    region = reader.finish(options.get("assume"), nonzero_rows=True, within=within)
    require_unit_sums(reader, [row], lambda _: name, normalize=normalize)
    return row, region, reader.provenance


def require_unit_sums(
    reader: Reader,
    rows: Sequence[Row],
    name: Callable[[int], str],
    across: Across | None = None,
    *,
    normalize: bool = False,
    zero_allowed: bool = False,
    if_rounded: Remedy | str = "",
) -> None:
    """Check that each row that a reader has finished sums to 1 or, to `normalize`, is not zero."""
    field = reader.field
    for k, row in enumerate(rows):
        if row.total == row.scale or (normalize and row.total):
            continue
        if zero_allowed and not any(row.weights):
            continue
        element = field.quotient(row.total, row.scale)
        total = field.to_sympy(element)
        decimal = reader.saw_decimals and total.is_Rational
        shown = excerpt(as_text(total))
        if decimal and len(shown) > 12:
            shown = f"1 {'+' if total > 1 else '-'} {float(abs(total - 1)):.3g}"
        message = f"{name(k)} sums to {shown}"
        if across and not normalize and _sums_to_one_across(field, rows):
            cause = f"; the table looks transposed, as its {across.lines} sum to 1"
            raise InputError(message + cause + advice(*across.remedies))
        if decimal and abs(total - 1) * 10**13 < 1 and _has_residue(row):
            raise InputError(
                f"{message}, not 1; an entry below 1e-15 looks like the rounding error of a 0, "
                "so write 0 if it is one, and give exact fractions if it is not"
            )
        if decimal and abs(total - 1) * 20 <= 1:
            remedies = advice("give exact fractions or counts", RESCALE, if_rounded)
            near = abs(total - 1) * 10**13 < 1
            cause = "its floats fit no simple table" if near else "the table looks rounded"
            raise InputError(f"{message}, not 1; {cause}{remedies}")
        remedies = advice(mending_equality(field, element), RESCALE) if row.total else ""
        raise InputError(f"{message}, not 1{remedies}")


def _has_residue(row: Row) -> bool:
    return any(type(w) is int and 0 < w * 10**15 < row.scale for w in row.weights)


def require_not_transposed(
    reader: Reader, rows: Sequence[Row], name: str, lines: str, across: Across
) -> None:
    """Refuse to rescale a table along its `lines`, if it already sums to 1 across them."""
    field = reader.field
    rounded = reader.saw_decimals and field is RATIONALS
    if field is RATIONALS and not rounded and {row.scale for row in rows} == {1}:
        return  # Counts.
    if not _sums_to_one_across(field, rows, rounded):
        return
    if not all(_is_one(field.quotient(row.total, row.scale), rounded) for row in rows if row.total):
        as_it_stands = passing("by_columns", False, f" to rescale its {lines}")
        raise InputError(
            f"{name} is ambiguous: it looks transposed, as its {across.lines} sum to 1 and its "
            f"{lines} do not" + advice(*across.remedies, as_it_stands)
        )


def _sums_to_one_across(field: Field, rows: Sequence[Row], rounded: bool = False) -> bool:
    columns = zip(*(row.weights for row in rows), strict=True)
    scales = [row.scale for row in rows]
    totals = (sum(map(field.quotient, column, scales)) for column in columns if any(column))
    return all(_is_one(total, rounded) for total in totals)


def _is_one(total: fmpq, rounded: bool) -> bool:
    """Exactly or, for rounded entries, to within a hundredth."""
    return bool(abs(total - 1) * 100 <= 1 if rounded else total == 1)
