"""The options of everything that reads a table or a model, as keyword arguments."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Protocol, TypedDict

from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.errors import InputError, Remedy, listing


class Shaped(Protocol):
    """An array, a frame, or a dense or sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


TableSource = Iterable[object] | Shaped | PathLike[str]
"""A table as callers have it: nested lists, a mapping, text, an array or a frame, or a file."""


class TableOptions(TypedDict, total=False):
    """What settles a doubt about a table. One that is left out, or None, is worked out."""

    header: bool | None
    """Whether the first row holds labels."""
    row_labels: bool | None
    """Whether the first column holds labels."""
    totals: bool | None
    """Whether a last row or column that sums the others is totals, and so to be left out."""
    edge_list: bool | None
    """Whether each row is one entry: its row's label, its column's label and its value."""
    by_columns: bool | None
    """Whether the table is transposed: a chain's has a column for each state that is left."""
    separator: str | None
    """The character between the cells of a text, "tab", or "space" for any blanks."""


class NumberOptions(TypedDict, total=False):
    """How entries become exact probabilities."""

    normalize: bool
    """Whether the entries are weights, to be divided by their sums."""
    max_denominator: int | None
    """Round each float to a fraction with at most this denominator, but never to zero."""
    assume: Assumptions
    """What holds of the parameters."""


class ReadingOptions(TableOptions, NumberOptions, total=False):
    """Every option of a constructor that takes a table."""

    first: int | None
    """Where values without labels count from; 0 by default."""


TABLE_OPTIONS = tuple(TableOptions.__annotations__)
NUMBER_OPTIONS = tuple(NumberOptions.__annotations__)
READING_OPTIONS = tuple(ReadingOptions.__annotations__)
LABELLING = Remedy(
    "say where its labels are with header= and row_labels=",
    "say where its labels are with --header or --no-header, and --row-labels or --no-row-labels",
    "say where its labels are with the keys header and row_labels",
)
_YES_OR_NO = frozenset(TABLE_OPTIONS) - {"separator"}


def require_known(options: Mapping[str, object], known: tuple[str, ...] = READING_OPTIONS) -> None:
    """Refuse a misspelled keyword, as Python would, and an answer that is neither yes nor no."""
    for key, value in options.items():
        if key not in known:
            raise TypeError(f"unexpected keyword argument {key!r}; there are {', '.join(known)}")
        if key in _YES_OR_NO and not isinstance(value, bool | None):
            raise InputError(f"{key} must be True or False, not {listing([value])}")
