"""Random tables, as other programs write them, are read back as themselves or refused."""

import csv
import random
import re
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import exactgibbs as eg

LABELS = {
    "counted": lambda rng, n: list(range(first := rng.randint(0, 1), first + n)),
    "numeric": lambda rng, n: rng.sample(range(2, 99), n),
    "words": lambda rng, n: rng.sample(["sun", "rain", "fog", "snow", "hail", "wind"], n),
    "letters": lambda rng, n: list("ABCDE"[:n]),
    "phrases": lambda rng, n: rng.sample(
        ["Dry", "Light rain", "Very wet day", "Site 2", "No 7"], n
    ),
    "mixed": lambda rng, n: ["Current", *rng.sample(["1-30", "60+", 7, "B", "Paid off"], n - 1)],
}
CAUSES = r"ambiguous|has \d+ cells|thousands"


class Source(NamedTuple):
    """A table of `counts / 10**places`, and its columns in the order in which they are written."""

    rows: list
    columns: list
    counts: dict
    places: int
    total: str | None
    corner: str

    def lines(self):
        counts = [[self.counts[u, v] for v in self.columns] for u in self.rows]
        rows, columns = self.rows, self.columns
        if self.total:
            counts = [[*line, sum(line)] for line in counts]
            counts.append(list(map(sum, zip(*counts, strict=True))))
            rows, columns = [*rows, self.total], [*columns, self.total]
        return rows, columns, [[count / 10**self.places for count in line] for line in counts]

    def frame(self):
        rows, columns, cells = self.lines()
        return pd.DataFrame(cells, pd.Index(rows, name=self.corner or None), columns)

    def cells(self, show=lambda x: x):
        rows, columns, cells = self.lines()
        body = ([label, *map(show, line)] for label, line in zip(rows, cells, strict=True))
        return [[self.corner, *columns], *body]

    def text(self, number):
        return f"{number:.{self.places}f}"


def split(rng, total, parts):
    cuts = sorted(rng.sample(range(1, total), parts - 1))
    return [b - a for a, b in pairwise([0, *cuts, total])]


def random_source(rng, is_chain, is_weights):
    height, width = [rng.randint(2, 5)] * 2 if is_chain else (rng.randint(2, 4), rng.randint(2, 4))
    places = rng.randint(1 if is_chain or height * width < 10 else 2, 4)
    rows = rng.choice(list(LABELS.values()))(rng, height)
    columns = list(rows) if is_chain else rng.choice(list(LABELS.values()))(rng, width)
    if is_weights:
        places = rng.choice([0, places])
        flat = [rng.randint(1, 40 * 10**places) for _ in range(height * width)]
    elif is_chain:
        flat = [count for _ in rows for count in split(rng, 10**places, width)]
    else:
        flat = split(rng, 10**places, height * width)
    counts = dict(zip([(u, v) for u in rows for v in columns], flat, strict=True))
    if rng.random() < 0.5:
        rng.shuffle(columns)
    total = rng.choice([None, None, None, "All", "Total", "Gesamt"])
    return Source(rows, columns, counts, places, total, rng.choice(["", "", "state", "phase"]))


def by_pandas(source, path):
    source.frame().to_csv(path)
    return path


def by_pandas_and_back(source, path):
    return pd.read_csv(by_pandas(source, path), index_col=0)


def by_csv(source, path, **dialect):
    with path.open("w", newline="") as file:
        csv.writer(file, **dialect).writerows(source.cells(source.text))
    return path


def by_openpyxl(source, path):
    book = openpyxl.Workbook()
    for line in source.cells():
        book.active.append(line)
    book.save(path := path.with_suffix(".xlsx"))
    return path


def by_numpy(source, path):
    (_, *header), *body = source.cells()
    if all(type(label) is int for label in [*header, *(line[0] for line in body)]):
        np.savetxt(path, [[0 if source.places and not source.corner else np.nan, *header], *body])
    else:
        np.savetxt(path, np.array(source.cells(source.text)), fmt="%s", delimiter=",")
    return path


def as_r_prints(source, _):
    lines = [list(map(str, line)) for line in source._replace(corner="").cells(source.text)]
    stub, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    rows = ([label.ljust(stub), *map(str.rjust, cells, widths)] for label, *cells in lines)
    return "\n".join(map(" ".join, rows))


def as_r_writes(source, _):
    (_, *header), *body = source.cells(source.text)
    rows = (" ".join([f'"{label}"', *cells]) for label, *cells in body)
    return "\n".join([" ".join(f'"{label}"' for label in header), *rows])


WRITERS = {
    "frame": lambda source, _: source.frame(),
    "to_csv": by_pandas,
    "read_csv": by_pandas_and_back,
    "to_string": lambda source, _: source.frame().to_string(),
    "csv": by_csv,
    "quoted": lambda source, path: by_csv(source, path, delimiter=";", quoting=csv.QUOTE_ALL),
    "tabs": lambda source, path: by_csv(source, path, delimiter="\t"),
    "openpyxl": by_openpyxl,
    "savetxt": by_numpy,
    "R print": as_r_prints,
    "write.table": as_r_writes,
}


def read_back(written, is_chain, normalize):
    if is_chain:
        chain = eg.MarkovChain(written, normalize=normalize)
        found = {(u, v): p for u in chain.states for v, p in chain.row(u).items()}
    else:
        found = eg.Model.from_joint(written, normalize=normalize).compatibility().joint()
    return {(str(u), str(v)): Fraction(p.p, p.q) for (u, v), p in found.items()}


def expected(source, is_chain):
    totals = Counter()
    for (u, _), count in source.counts.items():
        totals[u if is_chain else None] += count
    shares = ((u, v, n, totals[u if is_chain else None]) for (u, v), n in source.counts.items())
    return {(str(u), str(v)): Fraction(n, total) for u, v, n, total in shares}


def is_ordinary(source, writer, normalize):
    """Whether a person could tell what the table is, with or without sums to go by."""
    if writer == "quoted" and source.places == 3 and min(source.counts.values()) >= 1000:
        return False  # Between semicolons, 1.250 may be a count.
    if writer == "write.table" and not source.places:
        return False  # Whole numbers over rows of them may be a row that is short.
    in_doubt = writer == "savetxt" or source.corner == "phase" or source.total == "Gesamt"
    return not (normalize and in_doubt)


@pytest.mark.parametrize("writer", WRITERS)
def test_the_source_table_or_an_error_that_names_the_cause(tmp_path, writer, rounds=60):
    rng, read = random.Random(writer), 0
    for _ in range(rounds):
        is_chain, is_weights = rng.random() < 0.5, rng.random() < 0.3
        source = random_source(rng, is_chain, is_weights)
        written = WRITERS[writer](source, tmp_path / "table.csv")
        for normalize in [True] if is_weights else [False, True]:
            try:
                found = read_back(written, is_chain, normalize)
            except eg.InputError as error:
                may_refuse = not is_ordinary(source, writer, normalize)
                assert may_refuse and re.search(CAUSES, str(error)), (source, error)
            else:
                assert found == expected(source, is_chain), source
                read += 1
    assert read > rounds


NUMBERS = ["1", "2", "3", "5", "1/2"]
NAMES = ["rate", "loss", "gain", "A", "p", "q", "loss/2", "rate-loss"]
ENTRIES = st.sampled_from([*NUMBERS, *NAMES, "rate+1", "2*loss", "1+p", "p/q"])
SIDES = [["sun", "rain", "fog"], ["B", "C", "D"], ["x", "y", "z"], ["Current", "7", "Paid off"]]
FORMS = st.sampled_from([",", "\t", ";", "  ", ".csv", ".md", ".tex", ".xlsx"])
READERS = {
    "joint": lambda source, **options: eg.Model.from_joint(source, normalize=True, **options),
    "pair": lambda source, **options: eg.Model.from_matrices(
        source, source, normalize=True, **options
    ),
    "chain": eg.MarkovChain.from_weights,
}


@st.composite
def weights(draw, smallest=1):
    """A kind of reader, and rows that suit it."""
    kind, height = draw(st.sampled_from(list(READERS))), draw(st.integers(smallest, 3))
    width = height if kind == "chain" else draw(st.integers(smallest, 3))
    row = st.lists(ENTRIES, min_size=width, max_size=width)
    return kind, draw(st.lists(row, min_size=height, max_size=height))


def written_as(form, rows, folder):
    if not form.startswith("."):
        return "".join(form.join(row) + "\n" for row in rows)
    path = folder / f"table{form}"
    if form == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif form == ".tex":
        body = re.sub(r"[a-z]{4}", r"\\mathrm{\g<0>}", r" \\ ".join(map(" & ".join, rows)))
        path.write_text(rf"\begin{{tabular}}{{cccc}} {body} \end{{tabular}}")
    else:
        line = "| {} |\n" if form == ".md" else "{}\n"
        path.write_text(
            "".join(line.format((" | " if form == ".md" else ",").join(r)) for r in rows)
        )
    return path


def entries(subject):
    tables = [subject.matrix] if isinstance(subject, eg.MarkovChain) else subject.matrices
    return [table.tolist() for table in tables]


def as_advised(read, source, truth):
    """What is read once each option that an error names has its true value."""
    options = {}
    while True:
        try:
            return read(source, **options)
        except eg.InputError as error:
            named = {key for key in truth if f"{key}=" in str(error)}
            assert named - options.keys(), error
            options |= {key: truth[key] for key in named}


def rises(side):
    return set(side) <= set(NUMBERS) and all(a < b for a, b in pairwise(map(Fraction, side)))


def is_laid_out_as_counts(rows):
    """Whether it is a block of numbers with names along it, which the manual takes for labels."""
    (corner, *top), left = rows[0], [row[0] for row in rows[1:]]
    inside = {cell for row in rows[1:] for cell in row[1:]}
    has_names = corner not in NUMBERS and any(
        set(side) <= set(NAMES) for side in (top, left) if len(set(side)) == len(side)
    )
    if corner in NAMES or corner == "p/q":
        has_names |= all(rises(side) for side in (top, left))
    return len(top) * len(left) > 1 and inside <= set(NUMBERS) and has_names


def is_laid_out_as_edges(lines):
    """Whether three names top a column of names and one of numbers, as in a list of edges."""
    header, *rows = lines
    if len(rows) < 2 or len(set(header)) != 3 or len(header) != 3 or set(header) & set(NUMBERS):
        return False
    return all(row[1] in NAMES and row[2] in NUMBERS for row in rows)


def rows_of(text):
    return "joint", [line.split(",") for line in text.split()]


@given(weights(), FORMS)
@example(rows_of("rate,3 loss,loss"), ",")
@example(rows_of("rate,2 loss,rate+1"), ",")
@example(rows_of("loss,rate,5 3,rate,3"), ",")
@example(rows_of("loss,2 3,3"), ",")
@example(rows_of("rate+1,loss 2,3"), ",")
@example(rows_of("rate,loss loss,rate 1,2"), ",")
@example(rows_of("rate,1 gain,2 loss,rate"), ",")
@example(rows_of("1,2,rate 3,3,1 3,5,2"), ",")
@example(rows_of("p,q 1,2 3,5"), ",")
@example(rows_of("J,J,h 1,exp(J),2 2,3,h"), ",")
@example(rows_of("1-2J,J,J 1,2,1 2,1,1"), ",")
@example(rows_of("i,j,1 2,3,4 5,6,7"), ",")
@example(rows_of("i,j,k j+1,3,4 5,6,7"), ",")
def test_weights_in_words_keep_every_row_and_column(tmp_path_factory, table, form):
    kind, rows = table
    assume(not is_laid_out_as_counts(rows) and not is_laid_out_as_edges(rows))
    truth = dict.fromkeys(["header", "row_labels", "edge_list", "totals", "by_columns"], False)
    source = written_as(form, rows, tmp_path_factory.getbasetemp())
    expected = READERS[kind](rows, by_columns=False)
    assert entries(as_advised(READERS[kind], source, truth)) == entries(expected)


@given(
    weights(smallest=2),
    FORMS,
    st.sampled_from(SIDES),
    st.sampled_from(["top", "left", "", "state", "sky", "w", "u/v"]),
)
@example(("chain", [["1", "rate"], ["rate", "rate"]]), "  ", SIDES[-1], "")
@example(rows_of("1,1,1 1,rate,1"), ",", SIDES[0], "top")
def test_labels_beside_weights_in_words_stay_labels(tmp_path_factory, table, form, side, corner):
    """The corner is "top" or "left" if only that side has labels."""
    kind, rows = table
    truth = {"header": corner != "left", "row_labels": corner != "top"}
    lines = [[label, *row] for label, row in zip(side, rows, strict=False)]
    header = side[: len(rows[0])]
    lines = {"top": [header, *rows], "left": lines}.get(corner, [[corner, *header], *lines])
    assume(not is_laid_out_as_edges(lines))
    truth |= dict.fromkeys(["edge_list", "totals", "by_columns"], False)
    source = written_as(form, lines, tmp_path_factory.getbasetemp())
    expected = READERS[kind](rows, by_columns=False)
    assert entries(as_advised(READERS[kind], source, truth)) == entries(expected)
