"""What a cell of text looks like, cells as labels, and the decimal mark of a table or a column."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain, filterfalse, pairwise

import sympy
from flint import fmpq

from exactgibbs.algebra.parsing.expressions import is_date, is_letter, parse_expression, plain_ratio
from exactgibbs.algebra.parsing.rows import Cells
from exactgibbs.algebra.parsing.typeset import SIGNS
from exactgibbs.errors import InputError, excerpt
from exactgibbs.tables.source import Line
from exactgibbs.tables.spelling import require_no_slip
from exactgibbs.tables.table import Labels, Table

Answers = tuple[bool, ...]
"""The answers to a question about some cells that are still possible, the likelier first."""
YES, NO, PERHAPS, PROBABLY = (True,), (False,), (False, True), (True, False)

SAMPLE = 30
"""How many rows and columns tell what the cells of a table are like."""
BLANK = ("", "Unnamed: 0")
"""An empty corner, and what pandas makes of one."""

_FIGURE = re.compile(r"[-+−]?[\d.,·¼-¾⅐-⅞][\d.,·/⁄¼-¾⅐-⅞\s]*+([eE][-+]?\d+)?%?")
_FAILED = re.compile(r"-?(nan|inf|oo|∞)|n/?a|null|#[A-Z/0]+[!?A]", re.IGNORECASE)
_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})(\.0*)?|-?[0-9]\.[0-9]+e\+0[0-9]")
_RANGE = re.compile(r"[<>≤≥]=? ?[\d.]++|[\d.]++(\+|[-–][\d.]+)|[(\[][-\d. ]*+,[-\d., ]*[)\]]|[-+]")
_PHRASE = re.compile(r"[^\W\d]\w+( \w+)+")
_SOURCE = re.compile(r"(?i)(source|note)s?")
DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_LONGEST_LABEL = 1000


def is_figure(cell: str) -> bool:
    """Whether a cell is a number, or what a program has made of one."""
    return bool(_FIGURE.fullmatch(cell) or _FAILED.fullmatch(cell) or is_date(cell))


def is_range(cell: str) -> bool:
    """Whether a cell is a label without letters: `<40`, `3+`, `18-24`, `(0, 1)` or a sign."""
    return _RANGE.fullmatch(cell) is not None and (value(cell) or -1) < 0  # 1-0.25 is an entry.


@lru_cache(maxsize=1024)
def _parsed(cell: str) -> object:
    if len(cell) > _LONGEST_LABEL:
        return None
    has_mark = "," in cell and not cell.startswith("(")
    try:
        return parse_expression(DECIMAL_COMMA.sub(".", cell) if has_mark else cell)
    except InputError:
        return None


def value(cell: object) -> fmpq | None:
    """A short cell's value, if it is rational."""
    if ratio := isinstance(cell, str) and plain_ratio(cell):
        return fmpq(*ratio)
    number = cell if isinstance(cell, int | Fraction) else _parsed(str(cell))
    return fmpq(*number.as_integer_ratio()) if isinstance(number, int | Fraction) else None


def could_be_entry(cell: str) -> bool:
    """Whether a cell reads as a number or a formula, as any single word does."""
    return _parsed(cell) is not None and not is_range(cell)


def could_fill(cells: Sequence[str], count: int) -> bool:
    """Whether some cells could be a full row or column of entries, and are not plainly prose."""
    is_prose = any(map(_PHRASE.fullmatch, filter(has_word, cells))) or _SOURCE.fullmatch(cells[0])
    return len(cells) == count and not is_prose and all(map(could_be_entry, cells))


def parameters(cells: Iterable[str]) -> set[str]:
    """The names in some cells, if they were entries."""
    formulas = map(_parsed, filterfalse(is_figure, cells))
    return {x.name for f in formulas if isinstance(f, sympy.Expr) for x in f.free_symbols}


def is_formula(cell: str) -> bool:
    """Whether a cell looks like arithmetic: `1 - p` does, and `ex-smoker` and `1st` do not."""
    formula = _parsed(cell)
    if not isinstance(formula, sympy.Expr) or formula.is_Symbol:
        return len(cell) > _LONGEST_LABEL
    if _PHRASE.fullmatch(cell) or re.fullmatch(r"\d+(st|nd|rd|th)", cell):
        return all(map(is_letter, parameters([cell])))
    calculates = re.search(r"^\(?\d+ ?[-−+*/]|[*^]|\+.|(exp|sqrt)\(", cell)
    return bool(calculates) or not any(map(_is_word, parameters([cell])))


def _is_word(name: str) -> bool:
    return len(name) > 2 and not is_letter(name)


@lru_cache(maxsize=1024)
def is_text(cell: str) -> bool:
    """Whether a cell could be a label in words or letters. A single name is, or a parameter."""
    if is_figure(cell) or re.search(r"\\[a-zA-Z]{3}", cell) or is_formula(cell):
        return False
    return is_range(cell) or (value(cell) is None and any(map(str.isalpha, cell)))


def has_word(cell: str) -> bool:
    """Whether a cell is text with more to it than letters."""
    return is_text(cell) and any(map(_is_word, re.findall(r"[^\W\d_]\w*", cell)))


def are_names(cells: Collection[str], corner: str = "x") -> bool:
    """Whether all are text, and they or their corner more than small letters, as parameters are."""
    are_small = (x.isidentifier() and x.islower() and is_letter(x) for x in (corner, *cells))
    return all(map(is_text, cells)) and not all(are_small)


def counts(numbers: Sequence[int | fmpq]) -> bool:
    """Whether they count from 0 or from 1, in any order."""
    steps = {b - a for a, b in pairwise(sorted(numbers))}
    return steps == {1} and min(numbers) in (0, 1)


def shares_name(side: Sequence[str]) -> bool:
    """Whether the cells are values of one variable, as in `j=1`, `j=2`."""
    names = {cell.partition("=")[0] for cell in side}
    return len(names) == 1 and all(re.fullmatch(r"\w+ ?= ?[^=]+", cell) for cell in side)


def as_labels(side: Cells) -> Labels:
    """Whole numbers and tuples where all cells are such, without a shared `j=` or R's `[,1]`."""
    if not all(isinstance(cell, str) for cell in side):
        return tuple(side)
    side = [cell.removesuffix(":") for cell in side]
    if shares_name(side):
        side = [cell.partition("=")[2].strip() for cell in side]
    plain = [re.sub(r"^\[,?(\d+),?\]$", r"\1", cell.translate(SIGNS)) for cell in side]
    if all(_WHOLE.fullmatch(cell) and Decimal(cell) % 1 == 0 for cell in plain):
        return tuple(int(Decimal(cell)) for cell in plain)
    if all(re.fullmatch(r"\([^(),]*+,[^()]*\)", cell) for cell in side):
        parts = [[part.strip(" '") for part in cell[1:-1].split(",")] for cell in side]
        if len(set(map(len, parts))) == 1:
            return tuple(zip(*map(as_labels, zip(*parts, strict=True)), strict=True))
    return tuple(side)


def labels_by_text(cells: Iterable[str]) -> dict[str, Hashable]:
    """The label that each of some cells stands for, where labels recur."""
    require_no_slip(seen := Counter(cells))
    return dict(zip(seen, as_labels(list(seen)), strict=True))


_POINT = re.compile(r"\.\d")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.]\d{3})+")


def with_decimal_points(table: Table, lines: Sequence[Line], separator: str) -> Table:
    """Read `0,25` as `0.25`. Refuse a table in which `1,250` could as well be a count."""
    text = "\n".join(map(" ".join, table.cells))
    if "," not in text and (separator != ";" or "." not in text):
        return table
    cells = dict.fromkeys(chain(*table.cells))
    commas, points = (list(filter(mark.search, cells)) for mark in (DECIMAL_COMMA, _POINT))

    def place(cell: str) -> str:
        number = next((line.number for line in lines if cell in line.cells), None)
        return f"{f'line {number}' if number else 'it'} has {excerpt(cell)!r}"

    if commas and points:
        raise InputError(
            f"{place(commas[0])} and {place(points[0])}; use one decimal mark, and no mark "
            "between thousands"
        )
    marked = commas or points
    only_ones = cells.keys() <= {"0", "1,000", "1.000"}
    if marked and all(map(_GROUPED.fullmatch, marked)) and not only_ones:
        raise InputError(
            f"{place(marked[0])}, which may be a decimal or a count with its thousands marked; "
            "leave the mark out of a count, or add a 0 to the end of a decimal"
        )
    if not commas:
        return table
    respelled = {cell: DECIMAL_COMMA.sub(".", cell) for cell in commas}
    rows = [[respelled.get(cell, cell) for cell in row] for row in table.cells]
    return table._replace(cells=rows).choosing("commas were read as decimal marks")


def decimal_commas(cells: Collection[str]) -> dict[str, str]:
    """The numbers with a decimal comma, each with a point instead; none if that is ambiguous."""
    commas = list(filter(DECIMAL_COMMA.search, cells))
    if all(map(_GROUPED.fullmatch, commas)) or any(map(_POINT.search, cells)):
        return {}
    return {cell: cell.replace(",", ".") for cell in commas if cell.count(",") == 1}
