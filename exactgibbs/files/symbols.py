"""Parameters in a document.

A formula can hold only plain names. A SymPy symbol that has another kind of name, or assumptions of
its own, is written under a plain name, which the document's `symbols` table explains.
"""

from collections.abc import Iterable, Mapping, Sequence

import sympy

from exactgibbs.algebra.parsing.expressions import parameter_name, parse_expression
from exactgibbs.algebra.parsing.numbers import read_number
from exactgibbs.algebra.parsing.rows import Cells
from exactgibbs.algebra.regions.assumptions import Assumptions, read_relations
from exactgibbs.algebra.sympy_bridge import stated_assumptions
from exactgibbs.errors import InputError, listing
from exactgibbs.files.documents import Document, require_keys, value_of
from exactgibbs.tables.source import naming

Renaming = Mapping[sympy.Symbol, sympy.Symbol]

_FACTS = (
    "real",
    "positive",
    "negative",
    "nonnegative",
    "nonpositive",
    "nonzero",
    "zero",
    "finite",
    "complex",
    "extended_real",
    "extended_positive",
    "extended_nonnegative",
)


def write_symbols(parameters: Iterable[sympy.Symbol]) -> tuple[Renaming, Document]:
    """A plain symbol for each parameter that needs one, and the table that explains them."""
    names = {symbol: parameter_name(symbol.name) for symbol in parameters}
    renaming, table = {}, {}
    for k, (symbol, name) in enumerate(names.items()):
        if not _is_plain(name):
            name = f"x{k}"
            while name in names.values():
                name += "_"
        if symbol != sympy.Symbol(name):
            facts = {f: x for f, x in stated_assumptions(symbol).items() if f != "commutative"}
            renaming[symbol], table[name] = sympy.Symbol(name), {"name": symbol.name, **facts}
            if _symbol(name, table[name]) != symbol:
                raise InputError(f"{symbol!r} cannot be saved; use a plain sympy.Symbol")
    return renaming, table


def _is_plain(name: str) -> bool:
    try:
        return name.isascii() and bool(parse_expression(name) == sympy.Symbol(name))
    except InputError:
        return False


def read_symbols(document: Document) -> Renaming:
    table = value_of(document, "symbols", dict, default={})
    return {sympy.Symbol(name): _symbol(name, value_of(table, name, dict)) for name in table}


def _symbol(written: str, facts: Document) -> sympy.Symbol:
    with naming(f"the symbol {written}"):
        require_keys(facts, ("name", *_FACTS), "a symbol")
        name = value_of(facts, "name", str, default=written)
        stated = {fact: value_of(facts, fact, bool) for fact in facts if fact != "name"}
        try:
            return sympy.Symbol(name, **stated)
        except ValueError:
            raise InputError(f"{listing(stated)} contradict one another") from None


def renamed(expression: sympy.Basic, renaming: Renaming) -> sympy.Basic:
    """With other symbols, and nothing simplified: `p > 0` must not turn into True."""
    if not isinstance(expression, sympy.Basic) or not expression.args:
        return renaming.get(expression, expression)
    if expression.free_symbols.isdisjoint(renaming):
        return expression
    return expression.func(*(renamed(part, renaming) for part in expression.args), evaluate=False)


def renamed_rows(rows: Sequence[Cells], renaming: Renaming) -> Sequence[Cells]:
    """Cells in the symbols that their names stand for. A bad one is left for its table's error."""

    def renamed_cell(cell: object) -> object:
        try:
            number = read_number(cell)
        except InputError:
            return cell
        return renamed(number, renaming) if isinstance(number, sympy.Expr) else cell

    return [list(map(renamed_cell, row)) for row in rows] if renaming else rows


def assumptions(document: Document, renaming: Renaming, given: Assumptions) -> Assumptions:
    """Those that a document states, in the symbols that its names stand for, and the given ones."""
    if not (stated := value_of(document, "assume", str, list)):
        return given
    if renaming:
        stated = [
            sympy.Rel(renamed(left, renaming), renamed(right, renaming), operator, evaluate=False)
            for left, operator, right in read_relations(stated)
        ]
    return [stated, given]
