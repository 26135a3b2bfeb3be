"""The lines that make a table, without the titles, footnotes and margins round them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from exactgibbs.algebra.parsing.expressions import is_date
from exactgibbs.errors import InputError, advice, counted, excerpt
from exactgibbs.tables.cells import SAMPLE, could_fill, has_word, is_figure, is_text
from exactgibbs.tables.delimited import CAPTION
from exactgibbs.tables.label_evidence import HEADING, could_be_short_header
from exactgibbs.tables.source import Line
from exactgibbs.tables.table import LABELLING, TableOptions

REMARKS = re.compile(r"(?i)(note|remark|comment|description)s?")


def table_lines(lines: Sequence[Line], options: TableOptions) -> tuple[list[Line], tuple[str, ...]]:
    """A rectangle of cells, and notes on the lines that were left out."""
    header, stub = options.get("header"), options.get("row_labels")
    lines = without_margin(tidy(lines))
    start = next((k for k, line in enumerate(lines) if len(line.cells) > 2), 0)
    body, on_columns = _without_text_columns(lines[start:], False in (header, stub))
    kept, skipped = _without_remarks(lines[:start] + body, header, stub)
    first, *rest = without_margin(kept)
    rows = [line.cells for line in (first, *rest)]
    is_one_short = rest and first.cells[0] and len(rows[0]) == len(rows[1]) - 1
    if is_one_short and (header or could_be_short_header(rows)):
        first = Line(first.number, ["", *first.cells])
    for number, cells in rest:
        if len(cells) != len(first.cells):
            count = counted(len(cells), "cell")
            raise InputError(
                f"line {number} has {count}, and line {first.number} has {len(first.cells)}; every "
                "row needs all its cells, with 0 for a zero, and a title an empty line under it"
            )
    return [first, *rest], on_skipped(skipped) + on_columns


def on_skipped(lines: Sequence[Line]) -> tuple[str, ...]:
    """Notes on the first few lines that were left out."""
    texts = ((number, excerpt(" ".join(filter(None, cells)))) for number, cells in lines[:5])
    return tuple(f"line {number} was skipped as text: {text!r}" for number, text in texts)


def _without_text_columns(lines: list[Line], keep: bool) -> tuple[list[Line], tuple[str, ...]]:
    """The lines without columns of remarks, and with the rows' labels in front; and notes."""
    titles, *rows = (line.cells for line in lines)
    if keep or len(rows) < 2 or max(map(len, rows)) > len(titles):
        return lines, ()
    first_column = [row[0] for row in rows]
    has_labels = not titles[0] or all(map(is_text, first_column))
    order, notes = list(range(len(titles))), []
    for k in reversed(range(1, len(titles))):
        title, cells = titles[k], [row[k] for row in rows if k < len(row) and row[k]]
        if len(order) < 3 or not is_text(title) or title in first_column:
            continue
        is_called_remarks = REMARKS.fullmatch(title) and not any(map(is_figure, cells))
        is_last = k == order[-1] and k > 2
        follows_entries = has_labels and is_last and all(map(is_figure, rows[0][1:3]))
        is_prose = cells and all(map(has_word, cells)) and not could_fill(cells, len(rows))
        if is_called_remarks or (follows_entries and is_prose):
            order.remove(k)
            notes.append(f"the column {excerpt(title)!r} was left out, as it holds remarks")
        elif not has_labels and len(set(cells)) == len(rows) and _labels_rows(k, titles, rows):
            order.remove(k)
            order.insert(0, k)
            has_labels = True
            notes.append(f"the column {excerpt(title)!r} was taken for the first, of labels")
    if not notes:
        return lines, ()
    moved = [Line(n, [cells[k] for k in order if k < len(cells)]) for n, cells in lines]
    return [line for line in moved if any(line.cells)], tuple(notes)


def _labels_rows(k: int, titles: list[str], rows: list[list[str]]) -> bool:
    """Whether a column holds the other columns' titles, or words under a heading."""
    title, cells = titles[k], [row[k] for row in rows]
    is_heading = bool(HEADING.fullmatch(title))
    if sorted(cells) == sorted(other for other in titles if other != title):
        is_block = all(is_figure(cell) for row in rows for cell in row[:k] + row[k + 1 :])
        return is_heading or (is_block and has_word(title) and all(map(is_text, cells)))
    return is_heading and title.lower() not in ("from", "to") and all(map(has_word, cells))


def tidy(lines: Sequence[Line]) -> list[Line]:
    """Without empty lines, and without empty cells at the ends of lines."""
    for _, cells in lines:
        while cells and not cells[-1]:
            cells.pop()
    if not (filled := [line for line in lines if line.cells]):
        raise InputError("it is empty")
    return filled


def without_margin(lines: list[Line]) -> list[Line]:
    """Without the columns on the left that are empty from top to bottom."""
    if any(line.cells[0] for line in lines):
        return lines
    margin = min(map(_indent, lines))
    return [Line(number, cells[margin:]) for number, cells in lines]


def _indent(line: Line) -> int:
    return next(k for k, cell in enumerate(line.cells) if cell)


def is_title(line: Line) -> bool:
    """Whether a line says of itself that it is no row: `Table 2`, `Exported, 2024-03-01`."""
    first, *rest = filter(None, line.cells)
    if len(rest) == 1 and is_date(rest[0]):
        return has_word(first)
    if rest and all(map(is_figure, rest)):
        return False
    return bool(CAPTION.match(first)) or (len(rest) < 2 and first.endswith((":", "=")))


def _is_header(line: Line, below: Line) -> bool:
    """Whether a line has an empty corner, or only text over a row of figures."""
    names = len(line.cells) > 1 and all(map(is_text, filter(None, line.cells)))
    over_figures = len(below.cells) > 1 and all(map(is_figure, below.cells[1:]))
    return _indent(line) > _indent(below) or (names and over_figures)


def _names_rows(line: Line, labels: list[str]) -> bool:
    """Whether a line has every word of some labels in text."""
    words_of_line = set(re.findall(r"\w+", " ".join(line.cells)))
    words_of_labels = set(re.findall(r"\w+", " ".join(labels)))
    return any(map(is_text, labels)) and words_of_labels <= words_of_line


def _without_remarks(
    lines: list[Line], header: bool | None, stub: bool | None
) -> tuple[list[Line], list[Line]]:
    """The table's lines, and the others. A line that could be the header is never a title."""
    rows = [line for line in lines if not is_text(line.cells[-1])] or lines
    width = len(rows[len(rows) // 2].cells)
    has_one_column = width <= 1 + _indent(rows[-1])
    spacing = min((below.number - above.number for above, below in pairwise(lines)), default=1)

    def is_prose(line: Line) -> bool:
        filled = [cell for cell in line.cells if cell]
        if len(filled) == 1:
            return has_word(filled[0]) or (is_text(filled[0]) and not has_one_column)
        figures = [cell for cell in filled if is_figure(cell)]
        return any(map(has_word, filled)) and 2 * len(figures) < len(filled)

    def is_surely_text(line: Line, neighbour: Line, said: bool | None) -> bool:
        """Words that fill a row may be parameters: they are if the caller placed the labels."""
        is_close = abs(line.number - neighbour.number) == spacing
        is_row = is_close and could_fill(line.cells, max(width, len(neighbour.cells)))
        if is_row and said is None:
            raise InputError(
                f"line {line.number} is ambiguous: it may be a row, or a title or a footnote"
                + advice("set such text apart by an empty line", LABELLING)
            )
        return not is_row

    def stands_over(line: Line, below: list[Line]) -> bool:
        corner = below[0].cells[0]
        if is_title(line):
            return True
        if not is_prose(line) or (header is not False and _could_be_header(line, below, width)):
            return False
        is_over_header = not corner or HEADING.fullmatch(corner) or len(below[0].cells) < width
        return bool(is_over_header) or is_surely_text(line, below[0], header)

    def stands_under(line: Line, above: Line) -> bool:
        is_footnote = is_prose(line) and not _could_be_last_row(line, above, width)
        return is_title(line) or (is_footnote and is_surely_text(line, above, stub))

    start, stop = 0, len(lines)
    while start < stop - 1 and stands_over(lines[start], lines[start + 1 : start + 1 + SAMPLE]):
        start += 1
    while start < stop - 1 and stands_under(lines[stop - 1], lines[stop - 2]):
        stop -= 1
    kept, skipped = lines[start:stop], lines[:start] + lines[stop:]
    if len(kept) > 2 and width > 1 and len(kept[1].cells) == 1 and is_text(kept[1].cells[0]):
        # pandas prints the name of its index under the header, and its columns' in the corner.
        skipped.append(index := kept.pop(1))
        number, (corner, *labels) = kept[0]
        if corner.isidentifier() and len(labels) == width - 1:
            kept[0] = Line(number, [f"{index.cells[0]}\\{corner}", *labels])
    return kept, skipped


def _could_be_header(line: Line, below: list[Line], width: int) -> bool:
    labels = [row.cells[0] for row in below if is_figure(row.cells[-1])]
    if _names_rows(line, labels) and not _names_rows(below[0], labels):
        return True
    if len(below) > 1 and _is_header(below[0], below[1]):
        return False
    labels_are_words = all(map(has_word, labels))
    is_apart = labels_are_words and below[0].number > line.number + 1
    is_row = has_several_cells(line) or could_fill(line.cells, width)
    if is_row and len(line.cells) in (width, width - 1):
        return len(line.cells) == width or not is_apart
    return len(line.cells) > width and labels_are_words and not is_apart  # They may hold blanks.


def _could_be_last_row(line: Line, above: Line, width: int) -> bool:
    is_under_a_row = is_text(above.cells[0]) and is_figure(above.cells[-1])
    is_one_word = re.fullmatch(r"[-\w]+", " ".join(line.cells))
    if is_under_a_row and is_one_word and line.number == above.number + 1:
        return True  # A label whose entries were left out.
    is_note = is_under_a_row and all(map(has_word, line.cells))
    return len(line.cells) == width and has_several_cells(line) and not is_note


def has_several_cells(line: Line) -> bool:
    return len(line.cells) - line.cells.count("") > 1
