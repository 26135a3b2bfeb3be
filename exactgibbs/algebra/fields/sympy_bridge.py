"""Every call into SymPy's private interface, which is why its version has an upper bound.

Each builds what the public constructor would, from parts that are already in canonical form. The
public one would look for that form again, which costs more than finding the answer did.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, cmp_to_key, lru_cache
from itertools import chain, repeat
from typing import Any, Self, SupportsIndex

import sympy
from sympy.polys.matrices import DomainMatrix

canonical_order = cmp_to_key(sympy.Basic.compare)
"""The key by which SymPy sorts the terms of a sum and the factors of a product."""

_new = sympy.Basic.__new__


def coprime_fraction(p: int, q: int) -> sympy.Rational:
    """A rational from two coprime integers, the second positive."""
    if q <= 2 and abs(p) <= 1:  # SymPy has one object for each of 0, 1, -1 and 1/2.
        return sympy.Rational(p, q)
    number = object.__new__(sympy.Integer if q == 1 else sympy.Rational)
    number._assumptions, number._mhash, number._args = number.default_assumptions, None, ()
    number.p = p
    if q != 1:
        number.q = q
    return number


def ordered_sum(terms: Sequence[sympy.Expr]) -> sympy.Expr:
    """The sum of unlike terms that are in canonical order."""
    return sympy.Add._from_args(terms, True)


def ordered_product(factors: Sequence[sympy.Expr]) -> sympy.Expr:
    """The product of factors that have nothing to merge and are in canonical order."""
    return sympy.Mul._from_args(factors, True)


def number_rank(p: int, q: int) -> int:
    """Where the class of the number p/q stands in canonical order: 1/2, -1, integers, fractions."""
    if q == 1:
        return 1 if p == -1 else 2
    return 0 if (p, q) == (1, 2) else 3


def ordered_term(p: int, q: int, powers: Sequence[sympy.Expr]) -> sympy.Expr:
    """A reduced p/q times powers in canonical order. SymPy's cache would double the time."""
    if not powers:
        return coprime_fraction(p, q)
    term = object.__new__(sympy.Mul)
    term._assumptions, term._mhash, term.is_commutative = term.default_assumptions, None, True
    term._args = coprime_fraction(p, q), *powers
    return term


def indexed_root(coefficients: Sequence[SupportsIndex], index: int) -> sympy.Expr:
    """A `CRootOf` of an irreducible, primitive polynomial, given from its constant term up.

    The public constructor would factor and isolate again, for minutes at high degree.
    """
    return sympy.CRootOf._new(_polynomial(tuple(map(int, coefficients))), index)


@lru_cache(maxsize=1)
def _polynomial(coefficients: tuple[int, ...]) -> sympy.Poly:
    """All the roots of a polynomial are asked for in turn, and share it."""
    return sympy.Poly(coefficients[::-1], sympy.Symbol("x"))


def sparse_matrix(
    kind: type[sympy.ImmutableMatrix], rows: Sequence[Mapping[int, sympy.Expr]], width: int
) -> sympy.ImmutableMatrix:
    """A matrix of some class, from its cells by row. SymPy would make each number twice more."""
    zero, domain, shape = sympy.S.Zero, sympy.EXRAW, (len(rows), width)
    cells = {i: {j: x for j, x in row.items() if x is not zero} for i, row in enumerate(rows)}
    cells = {i: row for i, row in cells.items() if row}
    # Over QQ later products are fast, but each entry pays a gcd on the way in and out.
    short = (x.is_Rational and x.q < 2**64 for row in cells.values() for x in row.values())
    if sum(map(len, cells.values())) <= 2**14 and all(short):
        domain = sympy.QQ
        cells = {i: {j: domain(x.p, x.q) for j, x in row.items()} for i, row in cells.items()}
    flat = chain.from_iterable(map(row.get, range(width), repeat(zero)) for row in rows)
    matrix = _new(kind, *map(sympy.Integer, shape), _new(sympy.Tuple, *flat))
    (matrix._rows, matrix._cols), matrix._rep = shape, DomainMatrix(cells, shape, domain)
    return matrix


class MatrixOnDemand(sympy.ImmutableMatrix):  # type: ignore[misc]
    """A matrix that works out just the cells that are indexed, and all for any other use."""

    _cell: Callable[[int, int], sympy.Expr]

    @classmethod
    def of_cells(cls, shape: tuple[int, int], cell: Callable[[int, int], sympy.Expr]) -> Self:
        matrix: Self = _new(cls)
        del matrix._args
        (matrix._rows, matrix._cols), matrix._cell = shape, cache(cell)
        return matrix

    @abstractmethod
    def _part(self, rows: range, columns: range) -> sympy.ImmutableMatrix:
        """Some of the cells, written out."""

    @cached_property
    def _rep(self) -> DomainMatrix:
        return self._part(range(self.rows), range(self.cols))._rep

    @cached_property
    def _args(self) -> tuple[sympy.Basic, ...]:
        return *map(sympy.Integer, self.shape), _new(sympy.Tuple, *self.flat())

    def __getitem__(self, key: Any) -> Any:
        if "_rep" not in vars(self):
            match key:
                case int(i), int(j):
                    return self._cell(range(self.rows)[i], range(self.cols)[j])
                case ((int() | slice()) as i, (int() | slice()) as j):
                    return self._part(_chosen(self.rows, i), _chosen(self.cols, j))
        return super().__getitem__(key)


def _chosen(count: int, key: int | slice) -> range:
    chosen = range(count)[key]
    return chosen if isinstance(chosen, range) else range(chosen, chosen + 1)


def binary_precision(number: sympy.Float) -> int:
    """The bits that a SymPy float holds: 53 if it was made from Python's."""
    return int(number._prec)


def stated_assumptions(symbol: sympy.Symbol) -> dict[str, bool]:
    """The assumptions that a symbol was made with, and none of those that follow from them."""
    return dict(symbol._assumptions_orig)
