"""Bayesian networks and factor graphs in the BIF and UAI formats."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from exactgibbs.algebra.parsing.floats import as_numerals
from exactgibbs.budget import require
from exactgibbs.chains.states import Product, tuples_of
from exactgibbs.errors import InputError, listing
from exactgibbs.gibbs.conditional import Conditional
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.networks.definitions import GivenFactor, read_exported_network
from exactgibbs.tables.options import NumberOptions
from exactgibbs.tables.source import naming
from exactgibbs.tables.table import Labels, read_labels

# A comment, a property, text in quotes, a bracket, or a word. Commas and bars only separate.
_BIF_TOKEN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|\bproperty\b(?:"[^"\n]*"|[^;\n])*+;?'
    r'|("[^"\n]*"|[{}()\[\];]|[^\s{}()\[\];,|"]+)',
    re.DOTALL,
)
_UAI_TOKEN = re.compile(r"^c\b[^\n]*|#[^\n]*|(\S+)", re.MULTILINE)


class _Tokens:
    """The words of a file, one at a time. An error names the line of the last one."""

    def __init__(self, pattern: re.Pattern[str], text: str) -> None:
        self._text, self._position = text, 0
        self._matches = (match for match in pattern.finditer(text) if match[1])

    def __iter__(self) -> Iterator[str]:
        for match in self._matches:
            self._position = match.start()
            yield match[1]

    def error(self, problem: str) -> InputError:
        line = self._text.count("\n", 0, self._position) + 1
        return InputError(f"line {line}: {problem}")

    def take(self, what: str) -> str:
        if (word := next(iter(self), None)) is None:
            raise self.error(f"the file ends where {what} should be")
        return word.strip('"')

    def expect(self, wanted: str) -> None:
        if (word := self.take(repr(wanted))).lower() != wanted:
            raise self.error(f"expected {wanted!r}, not {listing([word])}")

    def until(self, end: str) -> list[str]:
        words: list[str] = []
        for word in self:
            if word == end:
                return words
            if word in "{};":
                raise self.error(f"expected {end!r}, not {word!r}")
            words.append(word.strip('"'))
        raise self.error(f"the file ends where {end!r} should be")

    def count(self, what: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", word := self.take(what)):
            raise self.error(f"{what} must be a whole number, not {listing([word])}")
        return int(word)


def read_bif(text: str, options: NumberOptions) -> Model:
    """The Bayesian network of a BIF file."""
    tokens = _Tokens(_BIF_TOKEN, text)
    values: dict[str, list[str]] = {}
    blocks: list[_Probabilities] = []
    for word in tokens:
        if word.lower() == "network":
            tokens.until("{")
            tokens.until("}")
        elif word.lower() == "variable":
            if (name := tokens.take("a name")) in values:
                raise tokens.error(f"the variable {name} is declared twice")
            values[name] = _bif_values(tokens, name)
        elif word.lower() == "probability":
            blocks.append(_bif_probabilities(tokens))
        elif word.startswith("<"):
            raise tokens.error("this is XML, and only BIF's plain text is read")
        else:
            raise tokens.error(f"expected network, variable or probability, not {listing([word])}")
    if not values:
        raise InputError("it declares no variable")
    variables = {name: _labels(words, name) for name, words in values.items()}
    conditionals = [_bif_conditional(block, values, variables) for block in blocks]
    return Model.from_system(*read_exported_network(variables, conditionals, options))


def _labels(words: Sequence[str], name: str) -> Labels:
    """Whole numbers if all are, so that formulas can use them."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in words)
    return read_labels(list(map(int, words)) if whole else words, name)


def _bif_values(tokens: _Tokens, name: str) -> list[str]:
    for word in ("{", "type", "discrete", "["):
        tokens.expect(word)
    count = tokens.count(f"the number of values of {name}")
    tokens.expect("]")
    tokens.expect("{")
    if len(words := tokens.until("}")) != count:
        raise tokens.error(f"{name} is declared with {count} values, and lists {len(words)}")
    tokens.expect(";")
    tokens.expect("}")
    return words


class _Probabilities(NamedTuple):
    """A `probability` block. Its lines are keyed by the parents' values, `table` or `default`."""

    names: list[str]
    lines: dict[tuple[str, ...] | str, list[str]]


def _bif_probabilities(tokens: _Tokens) -> _Probabilities:
    tokens.expect("(")
    block = _Probabilities(tokens.until(")"), {})
    tokens.expect("{")
    while (word := tokens.take("'}'").lower()) != "}":
        if word not in ("(", "table", "default"):
            raise tokens.error(f"expected table, default or (values), not {listing([word])}")
        key = tuple(tokens.until(")")) if word == "(" else word
        if key in block.lines:
            raise tokens.error(f"the probabilities for {listing([key])} are given twice")
        block.lines[key] = tokens.until(";")
    return block


def _bif_conditional(
    block: _Probabilities, values: dict[str, list[str]], variables: dict[str, Labels]
) -> Conditional:
    with naming(f"probability ({', '.join(block.names)})"):
        if not block.names or (unknown := [name for name in block.names if name not in values]):
            raise InputError(f"{unknown[0] if block.names else 'its variable'} is not declared")
        target, *parents = block.names
        require("entries", Product({n: variables[n] for n in block.names}).size, "its table")
        keys, lines = tuples_of([values[name] for name in parents]), dict(block.lines)
        default, whole = lines.pop("default", None), lines.pop("table", None)
        if whole is not None:  # The variable itself is slowest, and its last parent fastest.
            if len(whole) != (size := len(keys) * len(values[target])):
                raise InputError(f"its table has {len(whole)} entries, and needs {size}")
            order = product(*(values[name] for name in parents))
            lines = {key: whole[k :: len(keys)] for k, key in enumerate(order)} | lines
        if odd := lines.keys() - set(keys):
            raise InputError(f"{listing(odd, 1)} are not values of ({', '.join(parents)})")
        if default is None and (missing := [key for key in keys if key not in lines]):
            raise InputError(f"it has no probabilities for ({', '.join(missing[0])})")
        rows = as_numerals([lines.get(key, default or []) for key in keys])
        labels = tuples_of([variables[name] for name in parents])
        return Conditional(target, parents, dict(zip(labels, rows, strict=True)))


def read_uai(text: str, options: NumberOptions) -> Model:
    """The Bayesian network or factor graph of a UAI file. Its variables are X0, X1, ..."""
    tokens = _Tokens(_UAI_TOKEN, text)
    if (kind := tokens.take("BAYES or MARKOV").upper()) not in ("BAYES", "MARKOV"):
        raise tokens.error(f"a UAI file starts with BAYES or MARKOV, not {listing([kind])}")
    count = tokens.count("the number of variables")
    sizes = [tokens.count(f"the number of values of variable {k}") for k in range(count)]
    require("states", sum(sizes), "listing the values")
    variables = {f"X{k}": read_labels(range(size), f"X{k}") for k, size in enumerate(sizes)}
    scopes = [_uai_scope(tokens, count) for _ in range(tokens.count("the number of functions"))]
    spaces = [Product({name: variables[name] for name in scope}) for scope in scopes]
    tables = [_uai_table(tokens, space.size, k) for k, space in enumerate(spaces)]
    if extra := next(iter(tokens), None):
        raise tokens.error(f"{listing([extra])} stands after the last table")
    if kind == "BAYES":
        return _uai_network(variables, spaces, tables, options)
    factors: list[GivenFactor] = []
    for scope, table in zip(scopes, tables, strict=True):  # The last variable is fastest.
        keys = tuples_of([variables[name] for name in scope[::-1]])
        factors.append((scope[::-1], dict(zip(keys, table, strict=True))))
    return Model.from_factors(variables, factors, **options)


def _uai_scope(tokens: _Tokens, variables: int) -> list[str]:
    numbers = [tokens.count("a variable") for _ in range(tokens.count("the size of a scope"))]
    if not numbers or len(set(numbers)) < len(numbers) or max(numbers) >= variables:
        raise tokens.error(f"a scope needs different variables, from 0 to {variables - 1}")
    return [f"X{k}" for k in numbers]


def _uai_table(tokens: _Tokens, size: int, number: int) -> Sequence[str]:
    if (stated := tokens.count(f"the size of table {number}")) != size:
        raise tokens.error(f"table {number} says {stated} entries, and its scope has {size}")
    return as_numerals([[tokens.take(f"an entry of table {number}") for _ in range(size)]])[0]


def _uai_network(
    variables: dict[str, Labels],
    spaces: Sequence[Product],
    tables: Sequence[Sequence[str]],
    options: NumberOptions,
) -> Model:
    """A scope ends with the child, which is fastest. pgmpy writes the first variable fastest."""

    def read(options: NumberOptions, *, as_pgmpy: bool) -> Model:
        conditionals = []
        for space, table in zip(spaces, tables, strict=True):
            *parents, child = space.variables
            parents, width = parents if as_pgmpy else parents[::-1], len(variables[child])
            keys = tuples_of([variables[name] for name in parents])
            slices = {
                key: table[k :: len(keys)] if as_pgmpy else table[k * width : (k + 1) * width]
                for k, key in enumerate(keys)
            }
            conditionals.append(Conditional(child, parents, slices))
        graph, provenance = read_exported_network(variables, conditionals, options)
        note = "the tables sum to 1 only with their first variable fastest, and were read so"
        return Model.from_system(graph, provenance.after((note,) if as_pgmpy else ()))

    for as_pgmpy in (False, True):  # The sums tell the order, so nothing is rescaled at first.
        with suppress(InputError):
            return read(options | {"normalize": False}, as_pgmpy=as_pgmpy)
    return read(options, as_pgmpy=False)
