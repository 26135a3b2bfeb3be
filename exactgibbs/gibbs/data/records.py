"""What the columns mean: the values of each variable, what is missing, and each record's count."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.errors import InputError, advice, listing
from exactgibbs.gibbs.data import RECORD_OPTIONS, Predictors, RecordOptions, ambiguities
from exactgibbs.gibbs.data.columns import Column, Source, open_source
from exactgibbs.tables.containers import in_order, is_missing
from exactgibbs.tables.options import require_known
from exactgibbs.tables.source import naming
from exactgibbs.tables.table import Labels, read_labels

_MISSING_IN_FILES = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".")
_NAMES_OF_COUNTS = ("count", "counts", "freq", "frequency")
_SAMPLE = 1000
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{0,17})(\.[0-9]{0,20})?|\.[0-9]{1,20})([eE][-+]?\d\d?)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\s]\d{3})+")


class Variable(NamedTuple):
    """The values of a variable, and each record's place among them, or -1 if it has none."""

    values: Labels
    codes: np.ndarray


class Records(NamedTuple):
    """Record k occurs `weights[k] / scale` times."""

    variables: dict[str, Variable]
    predictors: dict[str, Sequence[str]]
    weights: np.ndarray
    scale: int
    notes: tuple[str, ...]


def read_data(
    data: object, predictors: Predictors, options: RecordOptions, keep_empty: bool = False
) -> Records:
    """The variables of a frame, a file or `{name: column}`, each with its predictors."""
    require_known(options, RECORD_OPTIONS)
    source = open_source(data, options.get("separator"), keep_empty)
    chosen, declared = _read_predictors(predictors), _read_variables(options.get("variables"))
    named = {*chosen, *(name for names in chosen.values() for name in names)}
    known, counts = {*named, *declared}, options.get("counts")
    counts = _column_of_counts(source, known) if counts is None else str(counts)
    declared = declared or dict.fromkeys(name for name in source.columns if name != counts)
    if counts in declared:
        raise InputError(f"{counts} cannot be both a variable and the column of counts")
    if not declared:
        raise InputError("the data has no column for a variable")
    if unknown := sorted(named - declared.keys()):
        raise InputError(
            f"the predictors name {listing(unknown)}, and the variables are {listing(declared)}"
        )
    columns = _columns(source, [*declared] if counts is None else [*declared, counts])
    if source.is_text and not any(declared.values()):
        ambiguities.require_header({name: column.cells for name, column in columns.items()})
    height = len(next(iter(columns.values())).codes)
    once = np.ones(height, np.int64), 1
    weights, scale = once if counts is None else _weights(counts, columns[counts])
    marks, cases = _read_marks(options.get("missing"), source), int(weights.sum()) // scale
    found, notes = {}, [] if counts is None else [f"the column {counts} was read as the counts"]
    for name, values in declared.items():
        column = columns[name]
        if values is None and not column.is_categorical:
            sample = _labels(column.cells[:_SAMPLE], marks, source.is_text)
            ambiguities.require_discrete(name, sample, len(column.cells), cases)
        labels = _labels(column.cells, marks - set(values or ()), source.is_text)
        found[name] = _variable(name, column, labels, values)
        if values is None and source.is_text:
            ambiguities.require_tidy(name, found[name].values)
        notes += _on_gaps(name, found[name], column, labels)
    if counts is None:
        for name in found.keys() - known:
            others = [variable.codes for other, variable in found.items() if other != name]
            ambiguities.require_no_counts(name, found[name].values, others)
    given = {name: chosen.get(name, [v for v in found if v != name]) for name in found}
    return Records(found, given, weights, scale, tuple(notes))


def _on_gaps(name: str, variable: Variable, column: Column, labels: Sequence[object]) -> list[str]:
    """A note of how many records lack a variable, and of the marks that were taken to say so."""
    if not (count := int((variable.codes < 0).sum())):
        return []
    pairs = zip(column.cells, labels, strict=True)
    marks = [cell for cell, label in pairs if label is None and not is_missing(cell)]
    written = f", where it is written {listing(marks)}" if marks else ""
    return [f"{name} is missing in {count:,} of {len(variable.codes):,} records{written}"]


def _read_predictors(predictors: object) -> dict[str, Sequence[str]]:
    if not isinstance(predictors, Mapping | None):
        raise InputError("predictors must be a dictionary from each variable to a list of others")
    chosen: dict[str, Sequence[str]] = {}
    for target, others in (predictors or {}).items():
        if isinstance(others, set | frozenset):
            others = sorted(others, key=str)
        names = [others] if isinstance(others, str) else others
        if not isinstance(names, Collection):
            raise InputError(f"the predictors of {target} must be a list, not {listing([others])}")
        chosen[str(target)] = list(map(str, names))
        if len({str(target), *chosen[str(target)]}) <= len(names):
            raise InputError(f"{target} names a variable twice among itself and its predictors")
    return chosen


def _read_variables(variables: object) -> dict[str, Labels | None]:
    if variables is None:
        return {}
    names = read_labels(variables, "the variables")
    listed = variables if isinstance(variables, Mapping) else dict.fromkeys(names)
    given = {str(name): values for name, values in listed.items()}
    return {name: None if x is None else read_labels(x, name) for name, x in given.items()}


def _read_marks(missing: object, source: Source) -> set[Hashable]:
    """How missing values are written, besides as nothing."""
    if missing is None:
        return set(_MISSING_IN_FILES if source.is_text else ())
    if isinstance(missing, Collection) and not isinstance(missing, str):
        return set(map(_as_mark, missing))
    return {_as_mark(missing)}


def _as_mark(cell: object) -> Hashable:
    """A cell as text or, since -9 and -9.0 are one mark, as a number."""
    text = str(cell).strip()
    return Fraction(text) if _NUMBER.fullmatch(text) else text


def _column_of_counts(source: Source, known: Collection[str]) -> str | None:
    names = [n for n in source.columns if n.casefold() in _NAMES_OF_COUNTS and n not in known]
    if len(names) > 1:
        raise InputError(f"{listing(names)} could each be the counts" + advice(ambiguities.CHOOSE))
    for name in names:
        others = [other for other in source.columns if other != name]
        codes = [column.codes for column in _columns(source, others).values()] if others else []
        ambiguities.require_counts(name, source.columns[name]().cells, codes)
    return names[0] if names else None


def _columns(source: Source, names: Sequence[str]) -> dict[str, Column]:
    if absent := [name for name in names if name not in source.columns]:
        raise InputError(
            f"the data has no column {listing(absent)}; its columns are {listing(source.columns)}"
        )
    columns = {name: source.columns[name]() for name in names}
    heights = {len(column.codes): name for name, column in columns.items()}
    if len(heights) > 1:
        lengths = ", ".join(f"{name} has {height}" for height, name in heights.items())
        raise InputError(f"the columns differ in length: {lengths}")
    if 0 in heights:
        raise InputError("the data has no records")
    return columns


def _labels(cells: Sequence[object], marks: Collection[Hashable], is_text: bool) -> list[Any]:
    """The value that each distinct cell stands for, or None if it is missing."""
    labels: list[Any] = [
        None if is_missing(cell) or (marks and _as_mark(cell) in marks) else cell for cell in cells
    ]
    if is_text:
        labels = [x and " ".join(unicodedata.normalize("NFC", x).split()) for x in labels]
        if _are_numbers(set(filter(None, labels))):
            labels = [label and _number(label) for label in labels]
    return [int(x) if isinstance(x, float) and x.is_integer() else x for x in labels]


def _are_numbers(texts: Collection[str]) -> bool:
    """1 and 1.0 are one number, but 1.1 and 1.10 are two codes."""
    if not all(map(_NUMBER.fullmatch, texts)):
        return False
    broken = [x for x in map(_number, texts) if isinstance(x, float)]
    return len(set(broken)) == len(broken)


def _number(text: str) -> int | float:
    exact = Fraction(text)
    return int(exact) if exact.denominator == 1 else float(exact)


def _variable(name: str, column: Column, labels: list[Any], values: Labels | None) -> Variable:
    if values is None:
        seen = tuple(dict.fromkeys(label for label in labels if label is not None))
        values = seen if column.is_categorical else in_order(seen)
    if not values:
        raise InputError(f"every value of {name} is missing" + advice(ambiguities.LEAVE_OUT))
    place: dict[Any, int] = {str(value): k for k, value in enumerate(values)}
    place |= {value: k for k, value in enumerate(values)} | {None: -1}
    stray = len(values)
    pairs = zip(labels, column.cells, strict=True)
    places = [place.get(label, place.get(str(cell), stray)) for label, cell in pairs]
    codes = np.array([*places, -1])[column.codes]
    if (strays := np.flatnonzero(codes == stray)).size:
        cell = column.cells[column.codes[strays[0]]]
        raise InputError(
            f"record {strays[0] + 1} has {listing([cell])} for {name}, whose values are "
            f"{listing(values)}" + advice("add it to them", ambiguities.MARK_MISSING)
        )
    return Variable(values, codes)


def _weights(name: str, column: Column) -> tuple[np.ndarray, int]:
    """The counts, as whole numbers over one denominator."""
    cells, counts = [*column.cells, None], {}
    used, firsts, codes = np.unique(column.codes, return_index=True, return_inverse=True)
    for code, first in zip(used.tolist(), firsts.tolist(), strict=True):
        with naming(f"record {first + 1}, column {name}"):
            counts[code] = _count(cells[code])
    scale = math.lcm(*(count.denominator for count in counts.values()))
    whole = [int(count * scale) for count in counts.values()]
    fits = max(whole) * len(codes) < 2**63
    return np.array(whole, np.int64 if fits else object)[codes], scale


def _count(cell: object) -> Fraction:
    if is_missing(cell) or cell in _MISSING_IN_FILES:
        raise InputError("it is missing; write 0 for a zero")
    if isinstance(cell, str) and _THOUSANDS.fullmatch(cell):
        raise InputError(
            f"{cell!r} may have its thousands marked; leave the mark out, or end a decimal with a 0"
        )
    count = int(cell) if isinstance(cell, float) and cell.is_integer() else read_number(cell)
    if not isinstance(count, int | Fraction) or count < 0:
        raise InputError(f"{listing([cell])} is not a number of cases")
    return Fraction(count)
