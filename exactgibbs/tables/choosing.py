"""From any source to its candidate readings, and from those to the one that the caller can use.

Three questions are put to a rectangle of cells in turn: is it a list of edges, which of its sides
are labels, and does it end in totals? An option answers a question. Else the cells do, and may
leave both answers open.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, product
from typing import TypeVar

from flint import fmpq

from exactgibbs.algebra.parsing.expressions import require_backslashes
from exactgibbs.algebra.parsing.floats import as_numerals
from exactgibbs.algebra.parsing.rows import Cells
from exactgibbs.algebra.parsing.typeset import from_latex
from exactgibbs.errors import InputError, advice, listing, passing
from exactgibbs.tables import cells
from exactgibbs.tables.cells import NO, PERHAPS, PROBABLY, SAMPLE, YES, Answers, as_labels, value
from exactgibbs.tables.containers import from_container, from_edges
from exactgibbs.tables.delimited import cuts
from exactgibbs.tables.label_evidence import LabelEvidence
from exactgibbs.tables.latex import matrices as latex
from exactgibbs.tables.remarks import table_lines
from exactgibbs.tables.source import (
    MODEL_FILES,
    FileName,
    Line,
    accepted,
    as_path,
    format_of,
    is_file_name,
    naming,
    read_content,
    require_size,
)
from exactgibbs.tables.table import TABLE_OPTIONS, Labels, Table, TableOptions


def text_readings(source: FileName, name: str, options: TableOptions) -> list[Table]:
    if isinstance(source, str) and not is_file_name(source):
        with naming(name):
            require_size(len(source))
            return _of_text(source, name, options)
    with naming(path := as_path(source)):
        if format_of(path) in MODEL_FILES:
            raise InputError("this is a model file, not one table; open it with load")
        if isinstance(content := read_content(path), str):
            return _of_text(content, name, options)
        return _of_lines(content, "", name, options)


def _of_text(text: str, name: str, options: TableOptions) -> list[Table]:
    require_backslashes(text)
    if matrix := latex.split_latex(text) if latex.is_latex(text) else latex.split_vector(text):
        tables = _of_lines(matrix.lines, "&", name, options, matrix.entries)
        return list(map(Table.transposed, tables)) if matrix.transposed else tables
    if re.search(r"\\(left|quad|[td]?frac)", text) and "\n" not in text.strip():
        text = from_latex(text).rpartition("=")[2].strip("., ")  # A row in no round brackets.
    every_cut = cuts(text, options.get("separator"))
    found = accepted(every_cut, lambda cut: _of_lines(*cut, name, options))
    return [table for tables in found for table in tables]


def _of_lines(
    lines: list[Line],
    separator: str,
    name: str,
    options: TableOptions,
    entries: dict[str, str] | None = None,
) -> list[Table]:
    """`entries` says how each cell of LaTeX reads if it is no label."""
    lines, notes = table_lines(lines, options)
    whole = Table([line.cells for line in lines], notes=notes, choices=(("separator", separator),))

    def finished(table: Table) -> Table:
        if entries:
            table = table._replace(cells=[[entries.get(x, x) for x in row] for row in table.cells])
        table = cells.with_decimal_points(table.checked(name), lines, separator)
        return table._replace(cells=as_numerals(table.cells, bool(options.get("max_denominator"))))

    return accepted(_arrangements(whole, options, f"line {lines[0].number}"), finished)


Result = TypeVar("Result")

_ARRANGING = frozenset(TABLE_OPTIONS)


class Readings(list[Table]):
    """The ways to read one source, the likeliest first. It can stand for that source."""


def readings(source: object, name: str, options: TableOptions | None = None) -> Readings:
    """Every reading of a container, a table's text or a file that its own evidence allows.

    >>> [table.column_labels for table in readings("0,1\\n5,1\\n2,7", "the joint")]
    [None, (0, 1)]
    """
    options = options or {}
    if type(source) is list and _ARRANGING.isdisjoint(options):
        return Readings([from_container(source, name).checked(name)])
    if isinstance(source, Readings):
        return source
    if isinstance(source, Table):
        return Readings([source.checked(name)])
    if isinstance(source, str | os.PathLike):
        tables = text_readings(source, name, options)
    else:
        table = from_container(source, name).checked(name)
        found = [table] if table.columns else _arrangements(table, options)
        tables = accepted(found, partial(Table.checked, name=name))
    named = (t._replace(notes=tuple(f"{name}: {note}" for note in t.notes)) for t in tables)
    return Readings(map(Table.transposed, named) if options.get("by_columns") else named)


def choose(name: str, sources: Sequence[Readings], check: Callable[..., Result]) -> Result:
    """What `check` makes of the only readings, one of each source, that it does not refuse.

    If it refuses all, the error is that of the likeliest. If it accepts two, the error shows both.
    """
    if all(len(tables) == 1 for tables in sources):
        return check(*(table for [table] in sources))
    survivors = accepted(product(*sources), lambda tables: (tables, check(*tables)))
    if len(survivors) > 1:
        pairs = list(zip(survivors[0][0], survivors[1][0], strict=True))
    else:  # Labels on both sides that do not fit may hold a slip, so they are not ruled out.
        pairs = [
            (likeliest, used)
            for (likeliest, *_), used in zip(sources, survivors[0][0], strict=True)
            if likeliest.row_labels and likeliest.column_labels
            if not used.row_labels and not used.column_labels
        ]
    if not pairs:
        return survivors[0][1]
    one, other = next((one, other) for one, other in pairs if one != other)
    first, second = dict(one.choices), dict(other.choices)
    key = next(key for key in first if second.get(key, first[key]) != first[key])
    for_first = passing(key, first[key], " for the first")
    remedies = advice(for_first, passing(key, second[key], " for the second"))
    both = f"{_described(one)}, or as {_described(other)}"
    raise InputError(f"{name} is ambiguous: it can be read as {both}{remedies}")


def read_table(
    source: object,
    name: str,
    options: TableOptions | None = None,
    check: Callable[[Table], object] | None = None,
) -> Table:
    """The one reading that passes a check or, with no check, the likeliest. It is dense."""
    found = readings(source, name, options)
    if check is None:
        return found[0].dense()

    def passed(table: Table) -> Table:
        check(table := table.dense())
        return table

    return choose(name, [found], passed)


def _described(table: Table) -> str:
    sides = ("rows", table.row_labels), ("columns", table.column_labels)
    labels = " and ".join(f"the {side} {listing(own, 4)}" for side, own in sides if own)
    return "{} x {} with {}".format(*table.shape, labels or "no labels")


_TOTAL = re.compile(r"(?i)\W*((grand|row|col\w*)\W)?(totals?|sums?|all|margin(s|al)?|σ)\W*")
_ROUNDED, _EXACT = fmpq(1, 10), fmpq(1, 10**9)


def _without_totals(table: Table, wanted: bool | None, is_text: bool) -> Iterator[Table]:
    """The table with them, without them, or both."""
    if wanted is False or not (wanted or is_text or table.numbered) or not any(table.cells):
        yield table
        return
    rows, columns = table.row_labels, table.column_labels
    rows, columns = _total_last(rows, columns), _total_last(columns, rows)
    by_row = table.aligned(rows, columns, "the table").cells
    by_column = list(zip(*by_row, strict=True))
    row, column = _is_totals(by_row, rows, columns), _is_totals(by_column, columns, rows)
    both = all(len(lines) > 2 and _sums_up(lines, _ROUNDED) for lines in (by_column, by_row))
    if wanted is None and YES not in (row, column):
        yield table.choosing(totals=False)
    if both or (wanted and row == column == NO):
        row = column = YES
    if dropped := [name for name, found in (("row", row), ("column", column)) if found != NO]:
        height = len(by_row) if row == NO else len(by_row) - 1
        width = len(by_column) if column == NO else len(by_column) - 1
        relabelled = as_labels if is_text else tuple  # Without "Total", all may be numbers.
        yield table._replace(
            cells=[line[:width] for line in by_row[:height]],
            row_labels=rows and relabelled(rows[:height]),
            column_labels=columns and relabelled(columns[:width]),
        ).choosing(*(f"the {name} of totals was left out" for name in dropped), totals=True)


def _total_last(own: Labels | None, others: Labels | None) -> Labels | None:
    is_first = own and _TOTAL.fullmatch(str(own[0])) and own[0] not in (others or ())[1:]
    return (*own[1:], own[0]) if own and is_first else own


def _is_totals(lines: Sequence[Cells], own: Labels | None, others: Labels | None) -> Answers:
    """Whether the last of some rows or columns is totals, as far as its label and sums tell."""
    if not own or len(lines) < 2:
        return NO
    label = own[-1][0] if isinstance(own[-1], tuple) else own[-1]
    is_state = own[-1] in (others or ())
    if _TOTAL.fullmatch(str(label)) and own[-1] not in (others or ())[:-1]:
        return YES if _sums_up(lines, _ROUNDED) or (not is_state and _is_mean(lines)) else PERHAPS
    could_be = len(lines) > 2 and isinstance(label, str) and not is_state
    return PERHAPS if could_be and _sums_up(lines, _EXACT) else NO


def _values(cells: Cells) -> list[fmpq]:
    """With 0 for a cell that is no number."""
    return [value(cell) or fmpq() for cell in cells]


def _sums_up(lines: Sequence[Cells], error: fmpq) -> bool:
    """Whether the last line is the sum of the others, to within a share of it."""
    across = map(_values, zip(*lines, strict=True))
    close = (abs(sum(parts) - total) <= error * total for *parts, total in across)
    return all(close) and any(map(value, lines[-1]))


def _is_mean(lines: Sequence[Cells]) -> bool:
    """Whether the last line is a law between other laws, as the margin of conditionals is."""
    totals, across = map(sum, map(_values, lines)), map(_values, zip(*lines, strict=True))
    between = (min(parts) <= last <= max(parts) for *parts, last in across)
    return all(abs(total - 1) <= _ROUNDED for total in totals) and all(between)


_AMOUNT = re.compile(r"(?i)n|count|freq(uency)?|weight|prob(ability)?|proportion")
_ENDS = (
    re.compile(r"(?i)(from|current|source|src|origin|row)([ _]\w+)?|i"),
    re.compile(r"(?i)(to|next|target|dst|dest|destination|col|column)([ _]\w+)?|j"),
)


def _is_edge_list(table: Table, options: TableOptions, is_text: bool) -> Answers:
    """Whether a table is a list of edges."""
    said = options.get("edge_list")
    if said is not None or not (is_text or table.numbered):
        return YES if said else NO
    if options.get("header") is not False and (order := _named_columns(table)):
        is_said = table.column_labels or options.get("header")
        return YES if is_said or _are_titles(table, order) else PERHAPS
    if table.shape[1] != 3 or table.row_labels or options.get("row_labels"):
        return NO
    rows = _edges(table, options.get("header"), is_text)
    amounts = [value(row[2]) for row in rows[:SAMPLE]]
    if len(rows) < 2 or _names(table)[0] in cells.BLANK or not any(amounts):
        return NO
    headed = len(rows) < len(table.cells) or bool(table.column_labels)
    second = [str(row[1]) for row in rows[0 if headed else 1 : SAMPLE]]
    if any(map(cells.has_word, second)) or (headed and all(map(cells.is_text, second))):
        ends = {str(end) for row in rows[:SAMPLE] for end in row[:2]}
        names = _names(table) if headed else ends
        is_plain = cells.are_names([*names, *second]) and not any(map(cells.is_formula, ends))
        if not is_plain or None in amounts or (headed and len(set(names) - ends) < 3):
            return PERHAPS
        return YES if headed or len(rows) > 3 else PROBABLY
    # Three rows of three whole numbers are a matrix.
    unlike = len(rows) > 3 or headed or any(x and x.denominator > 1 for x in amounts)
    return PERHAPS if unlike and None not in amounts and _could_be_ends(rows) else NO


def _from_edge_list(table: Table, header: bool | None, is_text: bool) -> Table:
    """The sparse table that it lists."""
    if order := _named_columns(table):
        rows: Sequence[Cells] = [[row[k] for k in order] for row in _edges(table, True, is_text)]
    elif table.shape[1] == 3:
        order, rows = [0, 1], _edges(table, header, is_text)
    else:
        raise InputError(f"a list of edges has 3 columns, and this has {table.shape[1]}")
    if is_text:
        label = cells.labels_by_text(cell for row in rows for cell in row[:2])
        rows = [(label[u], label[v], cell) for u, v, cell in rows]
    listed = from_edges(rows)._replace(notes=table.notes, choices=table.choices)
    if table.column_labels or len(rows) < len(table.cells):
        listed = listed._replace(corner_names=tuple(_names(table)[k] for k in order[:2]))
    return listed.choosing("it was read as a list of edges")


def _names(table: Table) -> list[str]:
    return list(map(str, table.column_labels or table.cells[0]))


def _named_columns(table: Table) -> list[int] | None:
    """Where the two ends and the value stand, under a header such as `from,to,p`."""
    names = _names(table)
    named = [k for k, name in enumerate(names) if name not in cells.BLANK]
    ends = [k for end in _ENDS for k in named if len(named) == 3 and end.fullmatch(names[k])]
    stub = table.row_labels or [row[0] for row in table.cells[1:SAMPLE]]
    if len(named) == 3 and named[0] == 1 and len(ends) < 2 and _AMOUNT.fullmatch(names[-1]):
        ends = [1, 2] if all(str(label).isdigit() for label in stub) else []  # A saved index.
    if len(ends) != 2 or any(str(label) in names for label in stub):  # Then they name states.
        return None
    return [*ends, *(k for k in named if k not in ends)]


def _are_titles(table: Table, order: Sequence[int]) -> bool:
    """Whether the first cells of the ends' and the value's columns are distinct names, and those
    of the ends recur in no cell, as the parameters `i` and `J` might."""
    names = [_names(table)[k] for k in order]
    used = cells.parameters(map(str, chain.from_iterable(table.cells[1:SAMPLE])))
    is_entry = cells.could_be_entry(names[2]) and not cells.is_text(names[2])
    return len(set(names)) == 3 and not is_entry and used.isdisjoint(names[:2])


def _edges(table: Table, header: bool | None, is_text: bool) -> Sequence[Cells]:
    """Without the header, which names the values and whose first cell does not recur."""
    first, *rest = table.cells
    if header is None and is_text:
        header = cells.is_text(first[-1]) and first[0] not in chain.from_iterable(rest)
    return rest if header and not table.column_labels else table.cells


def _could_be_ends(rows: Sequence[Cells]) -> bool:
    """Whether no pair repeats, and both are letters, or whole numbers that recur as labels do."""
    pairs = {(str(u), str(v)) for u, v, _ in rows}
    sources, targets = map(set, zip(*pairs, strict=True))
    if len(pairs) < len(rows):
        return False
    if not all(re.fullmatch("[0-9]{1,18}", end) for end in sources | targets):
        return all(map(cells.is_text, sources | targets))
    counted = all(cells.counts(list(map(int, side))) for side in (sources, targets))
    return len(sources) < len(rows) and (targets <= sources or counted)


_CORNER = re.compile(r"(\w+)(?: ?[\\/] ?(\w+))?")


def _arrangements(table: Table, options: TableOptions, first_line: str = "") -> Iterator[Table]:
    """Text has a `first_line`. Only it and frames are searched: lists and arrays need an option."""
    is_text = bool(first_line)
    for is_list in _is_edge_list(table, options, is_text):
        chosen = table.choosing(edge_list=is_list)
        if is_list:
            try:
                yield _from_edge_list(chosen, options.get("header"), is_text)
            except InputError as error:
                hint = advice(passing("edge_list", False, " if it is no list of edges"))
                raise error if options.get("edge_list") else InputError(f"{error}{hint}") from None
            continue
        for top, left in _labelled_sides(table, options, is_text):
            labelled = _with_labels(chosen, top, left, first_line or "the first row")
            yield from _without_totals(labelled, options.get("totals"), is_text)


def _labelled_sides(table: Table, options: TableOptions, is_text: bool) -> list[tuple[bool, bool]]:
    """Whether the first row of cells is labels, and whether the first column is."""
    header = False if table.column_labels else options.get("header")
    stub = False if table.row_labels else options.get("row_labels")
    if is_text and None in (header, stub):
        evidence = LabelEvidence(table.cells)
        if _is_edge_list(table, {}, is_text) == NO:  # Else its words may be the ends of edges.
            evidence.require_no_text_column()
        return evidence.labelled_sides(header, stub)
    if table.numbered and stub is None and table.column_labels:
        # A frame says what its labels are, but read_csv leaves an index among the columns.
        answers = LabelEvidence([table.column_labels, *table.cells]).holds_an_index()
        return [(False, answer) for answer in answers]
    return [(bool(header), bool(stub))]


def _with_labels(table: Table, top: bool, left: bool, first_line: str) -> Table:
    cells, rows, columns, places = table.cells, table.row_labels, table.column_labels, []
    if top:
        columns = as_labels(cells[0][1:] if left else cells[0])
        rows, cells = rows and rows[1:], cells[1:]
        places.append(first_line)
    elif left and columns:
        columns = columns[1:]
    if left:
        stub, cells = [row[0] for row in cells], [row[1:] for row in cells]
        rows = tuple(stub) if table.numbered else as_labels(stub)
        places.append("the first column")
    if not places:
        return table.choosing(header=False, row_labels=False)
    counted = tuple(range(1, len(columns or ()) + 1))
    if rows == tuple(range(1, len(cells) + 1)) and columns == tuple(f"V{k}" for k in counted):
        columns = counted  # R's names for columns that have none.
    if left and columns and (names := _CORNER.fullmatch(_names(table)[0])):
        table = table._replace(corner_names=tuple(filter(None, names.groups())))
    table = table._replace(cells=cells, row_labels=rows, column_labels=columns)
    note = f"labels were read from {' and '.join(places)}"
    return table.choosing(note, header=top, row_labels=left)
