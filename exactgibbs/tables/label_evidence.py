"""What the cells themselves say of a table's first row and first column, and of the states in them.

A label may mark its side: `[dry ->]` and `[-> dry]` both stand for the state `dry`.

Any word may be a parameter and any number a label. So a side that could be either is read both
ways, and the caller's checks choose or report the doubt. One layout alone is taken on trust, as it
is how programs write counts: a block of numbers with distinct names along it.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, filterfalse, pairwise, takewhile
from typing import NamedTuple

from flint import fmpq

from exactgibbs.algebra.parsing.rows import Cells
from exactgibbs.errors import InputError, advice, excerpt
from exactgibbs.tables import cells
from exactgibbs.tables.cells import BLANK, NO, PERHAPS, PROBABLY, SAMPLE, YES, Answers, is_figure
from exactgibbs.tables.spelling import places_among
from exactgibbs.tables.table import LABELLING, Labels, Table

HEADING = re.compile(r"(?i)states?|from( ?/ ?to)?|to|index|(row )?labels?|row_0|#|[^\\]+\\[^\\]+")
"""A corner that says of itself that it is no entry."""
_TWO_NAMES = re.compile(r"[^\W\d]\w* ?/ ?[^\W\d]\w*")


class LabelEvidence:
    """The corner of a rectangle of cells, the rest of its top and left sides, and its inside."""

    def __init__(self, rows: Sequence[Cells]) -> None:
        self.corner, *self.top = map(str, rows[0])
        self.left = [str(row[0]) for row in rows[1 : len(rows[0]) + 1000]]
        self.inside = [list(map(str, row[1:SAMPLE])) for row in rows[1:SAMPLE]]
        self.inner = set(chain(*self.inside))

    def labelled_sides(self, header: bool | None, stub: bool | None) -> list[tuple[bool, bool]]:
        """Each possible answer to whether the first row holds labels, and the first column.

        The likeliest is first. `header` and `stub` are the answers that the caller gave.
        """
        corner, top, left = self.corner, self.top, self.left
        if top and left and False not in (header, stub):
            if _could_label(top, left) and (corner in BLANK or self._has_heading()):
                return [(True, True)]
            if corner in BLANK:  # An entry may have been left out.
                return [(True, True)] if header or stub else [(False, False), (True, True)]
        filled = self._has_filler()
        titled = self._is_named() or (filled and (corner.lower() == "nan" or self._mirrored()))
        row, column = self._is_labels([corner, *top], left), self._is_labels([corner, *left], top)
        top_alone, left_alone = self._is_labels(top, [], titled), self._is_labels(left, [], titled)
        has_corner = titled or filled or (top_alone[0] and left_alone[0])
        needs = {  # What each possibility needs to be told of the row and of the column.
            (True, True): (top_alone, left_alone) if has_corner else (NO, NO),
            (False, False): (row, column),
            (True, False): (row, left_alone) if left else (NO, NO),
            (False, True): (top_alone, column) if top else (NO, NO),
        }
        unlikeliness = {}
        for (has_header, has_stub), (of_row, of_column) in needs.items():
            of_row = of_row if header is None else (header,)
            of_column = of_column if stub is None else (stub,)
            if has_header in of_row and has_stub in of_column:
                rank = of_row.index(has_header) + of_column.index(has_stub)
                unlikeliness[has_header, has_stub] = rank
        if not unlikeliness:  # Then the error should be about an entry.
            has_both = bool(top and left)
            return [(has_both if header is None else header, has_both if stub is None else stub)]
        likeliest, *others = sorted(unlikeliness, key=unlikeliness.__getitem__)
        # To take labels and leave one row or one column is no alternative.
        tall, wide = header or (top and len(left) > 1), stub or (left and len(top) > 1)
        return [likeliest] + [
            (has_header, has_stub)
            for has_header, has_stub in others
            if (tall or not has_header) and (wide or not has_stub)
        ]

    def holds_an_index(self) -> Answers:
        """Whether the first column of a frame is labels. Its numbers may be, if they rise."""
        if not self.top or len(set(self.left)) < len(self.left):
            return NO
        is_heading = HEADING.fullmatch(self.corner) and _could_label(self.top, self.left)
        if self.corner in BLANK or is_heading:
            return YES
        found = self._is_labels(self.left, [], titled=_rises(self.left))
        return found if found[0] or min(len(self.top), len(self.left)) > 1 else NO

    def _is_named(self) -> bool:
        """Whether the corner is a name, or two, that no entry uses."""
        is_text = cells.is_text(self.corner) or _TWO_NAMES.fullmatch(self.corner)
        formulas = filter(cells.is_formula, self.top + self.left)
        return bool(is_text) and not _is_used([self.corner], [*self.inner, *formulas])

    def _has_heading(self) -> bool:
        """Whether the corner says that both sides are labels, or they lie round a block."""
        corner, top, left = self.corner, self.top, self.left
        if cells.shares_name(top):
            return "=" not in corner
        if HEADING.fullmatch(corner):
            return self._is_named() or "\\ " in corner or not cells.could_be_entry(corner)
        are_distinct = all(len(set(side)) == len(side) > 1 for side in (top, left))
        if not (are_distinct and self._is_named() and all(map(is_figure, self.inner))):
            return False
        if _rises(top) and _rises(left):  # But [w, 2, 3; 2, ...] is a usual table of weights.
            return cells.has_word(corner) or all(cells.counts(_numbers(s)) for s in (top, left))
        return cells.are_names([*top, *left], corner)

    def _is_labels(self, side: list[str], across: list[str], titled: bool = False) -> Answers:
        """Whether some cells are labels, if the inside and the side `across` them are entries.

        They are `titled` if the corner beside them is a name.
        """
        entries = self.inner.union(across)
        names = list(filter(cells.is_text, side))
        numbers = _numbers(list(filterfalse(cells.is_text, side)))
        if not all(map(cells.could_be_entry, names)):
            return YES if _are_whole(numbers) else PERHAPS
        formulas = list(filter(cells.is_formula, side))
        if not side or len(set(side)) < len(side) or _is_used(names, [*entries, *formulas]):
            return NO
        if len(names) == len(side) and all(map(is_figure, entries)):
            is_block = min(len(side), len(across) or min(len(self.top), len(self.left))) > 1
            return YES if is_block and cells.are_names(side, self.corner) else PROBABLY
        if any(map(cells.has_word, names)):
            return PROBABLY if _are_whole(numbers) else PERHAPS
        if titled and all(re.fullmatch(r"[\d.]+ ?[^\W\d]{1,2}", cell) for cell in side):
            return PROBABLY  # `2y` and `5mg`, or multiples of a parameter.
        if len(names) + len(numbers) < len(side):
            return NO
        if any(re.fullmatch(r"0\d+", cell) for cell in side):
            return PROBABLY  # Codes, such as 00 and 01.
        return PERHAPS if names else self._are_numbers_labels(numbers, titled)

    def _are_numbers_labels(self, side: list[fmpq], titled: bool) -> Answers:
        """Distinct numbers may be labels if they count or rise, or are unlike those beside them."""
        values = filter(None, map(cells.value, self.inner))
        are_chances = not titled and max(side) <= 1 and not _are_whole(side)
        if not self.inside or (are_chances and not _are_whole(values)):
            return NO
        rows = [[x for x in map(cells.value, row) if x is not None] for row in self.inside]
        inner = list(filter(None, chain(*rows)))
        fractions = sum(x.denominator > 1 for x in inner)
        larger = max(side) > 1 >= max(inner, default=0)
        if _are_whole(side):
            if cells.counts(side) and larger and fractions:  # 1, 2, 3 over probabilities.
                return PROBABLY
            unlike = larger or 2 * fractions > len(inner)
            rises = len(side) > 2 and side == sorted(side)
            # A row of single digits may be codes in any order, if a square table lies under it.
            tops_a_square = len(side) == len(self.left) == len(self.top) + 1 > 2 and max(side) < 10
            is_orderly = rises or _is_progression(side)
            return PERHAPS if titled or is_orderly or unlike or tops_a_square else NO
        if larger or not fractions or (max(side) > 1 and _is_progression(side)):
            return PERHAPS
        totals = sum(rows[0]), sum(row[0] for row in rows if row), sum(inner)
        beside_laws = any(abs(total - 1) <= fmpq(1, 50) for total in totals)
        on_both = set(side) <= set(map(cells.value, self.top)) & set(map(cells.value, self.left))
        return PERHAPS if titled and (beside_laws or on_both) else NO

    def _has_filler(self) -> bool:
        """Whether the corner may be the 0 or NaN of a labelled array, and not a graph's 0."""
        not_bits = (cells.value(cell) not in (0, 1) for cell in chain(self.top, self.inner))
        is_zero = cells.value(self.corner) == 0
        is_filler = self.corner.lower() == "nan" or (is_zero and any(not_bits))
        return is_filler and bool(_numbers(self.top + self.left))

    def _mirrored(self) -> bool:
        """Whether the sides are equal, and not merely as those of a graph without loops are."""
        loops = any(cells.value(row[k]) for k, row in enumerate(self.inside) if k < len(row))
        return loops and set(self.top) == set(self.left)

    def require_no_text_column(self) -> None:
        """Refuse a column of words that occur nowhere else: they may be remarks or parameters."""
        for title, column in zip(self.top, zip(*self.inside, strict=True), strict=False):
            others = self.inner.difference(column)
            if all(map(cells.has_word, (title, *column))) and not _is_used(column, others):
                raise InputError(
                    f"the column {excerpt(title)!r} holds text, which may be labels, remarks or "
                    "parameters" + advice("put labels first and leave remarks out", LABELLING)
                )


def _is_used(names: Iterable[str], entries: Iterable[str]) -> bool:
    """Whether one of the names is a parameter of one of the entries."""
    return bool(own := cells.parameters(names)) and not own.isdisjoint(cells.parameters(entries))


def could_be_short_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a first row that is one cell short lacks its corner, and not an entry."""
    top, left = rows[0], [row[0] for row in rows[1:]]
    orderly = [
        any(map(cells.is_text, s)) or _rises(s) or cells.counts(_numbers(s)) for s in (top, left)
    ]
    unlike = any(map(cells.is_text, [*top, *left])) or not _are_whole(_numbers(rows[1][1:]))
    told = all(orderly) or set(top) == set(left) or (unlike and _could_label(top, left))
    return told and len(set(left)) == len(left)


def _could_label(top: Sequence[str], left: Sequence[str]) -> bool:
    """Fractions and decimals are labels only in rising order, or if both sides have the same."""
    plain = (_are_whole(_numbers(s)) or (len(s) > 1 and _rises(s)) for s in (top, left))
    return all(plain) or (len(set(top)) > 1 and set(_numbers(top)) == set(_numbers(left)))


def _numbers(side: Sequence[str]) -> list[fmpq]:
    """The values of the cells, or none unless each has one."""
    values = [x for x in map(cells.value, filterfalse(cells.is_range, side)) if x is not None]
    return values if len(values) == len(side) else []


def _are_whole(numbers: Iterable[fmpq]) -> bool:
    return all(x.denominator == 1 for x in numbers)


def _rises(side: Sequence[str]) -> bool:
    return bool(numbers := _numbers(side)) and all(a < b for a, b in pairwise(numbers))


def _is_progression(numbers: Sequence[fmpq]) -> bool:
    """Whether they count, go in equal steps, or are two spins or two years running."""
    steps = {b - a for a, b in pairwise(sorted(numbers))}
    if len(numbers) == 2:
        are_years = min(numbers) > 1800 and steps == {1}
        return cells.counts(numbers) or set(numbers) == {-1, 1} or are_years
    return len(steps) == 1


_SIDE_MARK = re.compile(r"(?i)^(from|to)[ _.:]+|^[XV](?=\d+$)")
_PIECE = re.compile(r"\d+(?:\.\d+)?|[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*|.", re.DOTALL)
"""A number, a word or a sign. No prefix or suffix ends within one."""


class _Side(NamedTuple):
    """The pieces that all labels of a side start and end with, and what lies between."""

    prefix: list[str]
    cores: list[str]
    suffix: list[str]


def without_affixes(table: Table) -> Table:
    """The table without the text that each side's labels share, if only then the sides match.

    >>> without_affixes(Table([], ("dry in 1990", "wet in 1990"), ("P(wet)", "P(dry)"))).row_labels
    ('dry', 'wet')
    """
    rows, columns = table.row_labels, table.column_labels
    if not rows or not columns or rows == columns or _match(rows, columns):
        return table
    unmarked = tuple(map(_unmarked, rows)), tuple(map(_unmarked, columns))
    for bare_rows, bare_columns in (unmarked, _cores(rows, columns)):
        if _match(bare_rows, bare_columns):
            note = f"the row {rows[0]!r} was read as the state {bare_rows[0]!r}, and so on"
            if bare_rows == rows:
                note = f"the column {columns[0]!r} was read as {bare_columns[0]!r}, and so on"
            return table._replace(row_labels=bare_rows, column_labels=bare_columns).choosing(note)
    return table


def _match(rows: Labels, columns: Labels) -> bool:
    return bool(places_among(columns, rows) or places_among(rows, columns))


def _unmarked(label: Hashable) -> Hashable:
    return _SIDE_MARK.sub("", label) if isinstance(label, str) else label


def _cores(rows: Labels, columns: Labels) -> tuple[Labels, Labels]:
    """Words that both sides have beside their cores are kept, as in `full time`, `part time`."""
    if min(len(rows), len(columns)) < 2 or all(is_figure(str(x)) for x in (*rows, *columns)):
        return rows, columns
    down, across = _side(rows), _side(columns)
    before = "".join(_shared_end([down.prefix, across.prefix]))
    after = "".join(_shared_start([down.suffix, across.suffix]))
    before = "".join(re.findall(r"(?:[^\W\d_]++[ -]?)+$", before[-100:]))
    after = "".join(re.findall(r"^(?:[ -][^\W\d_]{3,})+", after))
    bare_rows, bare_columns = ([before + x + after for x in side.cores] for side in (down, across))
    return cells.as_labels(bare_rows), cells.as_labels(bare_columns)


def _side(labels: Labels) -> _Side:
    pieces = [_PIECE.findall(str(label)) for label in labels]
    prefix = _shared_start([own[:-1] for own in pieces])
    rests = [own[len(prefix) :] for own in pieces]
    suffix = _shared_end([rest[1:] for rest in rests])
    return _Side(prefix, ["".join(rest[: len(rest) - len(suffix)]) for rest in rests], suffix)


def _shared_start(lists: Sequence[Sequence[str]]) -> list[str]:
    """The items that they all start with."""
    equal = takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))
    return [items[0] for items in equal]


def _shared_end(lists: Sequence[Sequence[str]]) -> list[str]:
    return _shared_start([items[::-1] for items in lists])[::-1]
