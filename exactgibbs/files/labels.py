"""Labels in a document. Each comes back with the type that it had, so 1 and "1" stay apart.

Text, whole numbers and truth values are themselves, and a tuple is a list. Any other label is a
table with one key, which names its type: `{fraction = "1/2"}`.
"""

import datetime
import math
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy

from exactgibbs.algebra.parsing.expressions import parse_expression
from exactgibbs.display import as_text
from exactgibbs.errors import InputError, listing
from exactgibbs.files.documents import Document, Unquoted, require_keys, value_of
from exactgibbs.tables.table import Labels, read_labels

_TAGGED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Hashable]]] = {
    "none": (type(None), lambda _: True, lambda _: None),
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, as_text, lambda text: Fraction(parse_expression(text))),
    "rational": (sympy.Rational, as_text, lambda text: sympy.Rational(parse_expression(text))),
    "symbol": (sympy.Symbol, lambda symbol: symbol.name, sympy.Symbol),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "set": (
        frozenset,
        lambda members: sorted(map(write_label, members), key=repr),
        lambda members: frozenset(read_label_list(members, "a set") if members else ()),
    ),
}


def write_label(label: Any) -> object:
    if type(label).__module__ == "numpy" and label.dtype.kind in "biufU":
        label = label.item()
    if type(label) in (str, bool) or (type(label) is int and label.bit_length() < 10_000):
        return label
    if type(label) is tuple:
        return list(map(write_label, label))
    for tag, (kind, write, read) in _TAGGED.items():
        if isinstance(label, kind):
            again = read(text := write(label))
            if type(again) is type(label) and again == label:
                return {tag: text}
    raise InputError(
        f"the label {listing([label])}, of type {type(label).__name__}, cannot be saved; "
        "use text, numbers or tuples of them"
    )


def read_label(written: object) -> Hashable:
    if type(written) is list:
        return tuple(map(read_label, written))
    if type(written) is Unquoted and math.isfinite(number := float(written)):
        return number
    if type(written) is not dict:
        return str(written) if type(written) is Unquoted else written
    require_keys(written, _TAGGED, "a label")
    try:
        [(tag, text)] = written.items()
        hash(label := _TAGGED[tag][2](text))
    except (ValueError, TypeError, ArithmeticError):
        raise InputError(f"{listing([written])} is not a label") from None
    return label


def read_label_list(written: object, owner: str) -> Labels:
    if type(written) is not list:
        raise InputError(f"the labels of {owner} must be a list, not {listing([written])}")
    return read_labels(list(map(read_label, written)), owner)


def read_variables(document: Document) -> dict[str, Labels]:
    """The values of each variable in the table `variables`, if there is one."""
    written = value_of(document, "variables", dict, default={})
    return {name: read_label_list(values, name) for name, values in written.items()}
