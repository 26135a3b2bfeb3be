"""Fractions of polynomials over a number field Q(θ), in lowest terms. Variable 0 is θ.

FLINT has no gcd over Q(θ), but it has one modulo a prime. At a prime where θ's minimal polynomial
has all its roots, the fraction is cancelled once for each root, and interpolation gives it back as
polynomials in θ. Enough such primes give the rational coefficients, and a product checks them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpz, fmpz_mat, nmod_mat, nmod_mpoly_ctx, nmod_poly
from flint.utils.flint_exceptions import DomainError

from exactgibbs.algebra import reals
from exactgibbs.algebra.factoring import irreducible_factors, monic_scale, reduced
from exactgibbs.algebra.reals import Root
from exactgibbs.budget import seconds_left

Monomial = tuple[int, ...]
Pair = tuple[fmpq_mpoly, fmpq_mpoly]

_MOST_CANDIDATES = 5_000
"""Primes to try for each that splits. One in n does, with n the order of the Galois group."""


def cancelled(top: fmpq_mpoly, bottom: fmpq_mpoly, theta: Root) -> Pair:
    """A fraction in lowest terms, in the one form whose denominator leads with 1."""
    if top:
        top, bottom = _by_primes(top, bottom, theta) or _by_norms(top, bottom, theta)
    scale = monic_scale(bottom, theta)
    return reduced(top * scale, theta), reduced(bottom * scale, theta)


def _by_norms(top: fmpq_mpoly, bottom: fmpq_mpoly, theta: Root) -> Pair:
    """The slow way, for a field in which few primes split."""
    shared = reals.norm(top, {0: theta}).gcd(reals.norm(bottom, {0: theta}))
    for factor, _ in irreducible_factors(shared, theta):
        norm, conjugates = reals.norm_and_conjugates(factor, 0, theta)
        with suppress(DomainError):  # FLINT's word for a division that is not exact.
            while seconds_left():
                top, bottom = (reduced(p * conjugates, theta) / norm for p in (top, bottom))
    return top, bottom


class _Split(NamedTuple):
    """A prime, and the powers of the roots of θ's minimal polynomial there, a column for each."""

    prime: int
    powers: nmod_mat


@lru_cache(maxsize=4096)
def _next_split(theta: Root, below: int) -> _Split | None:
    primes = (n for n in range(below - 2, 0, -2) if fmpz(n).is_probable_prime())
    for prime in islice(primes, _MOST_CANDIDATES):
        seconds_left()
        minimal, x = nmod_poly(list(theta.coefficients), prime), nmod_poly([0, 1], prime)
        if minimal.degree() == theta.degree and x.pow_mod(prime, minimal) == x:
            roots = [root for root, _ in minimal.roots()]
            powers = [[root**k for root in roots] for k in range(len(roots))]
            return _Split(prime, nmod_mat(powers, prime))
    return None


def _splits(theta: Root) -> Iterator[_Split]:
    prime = 2**62 + 1
    while split := _next_split(theta, prime):
        prime = split.prime
        yield split


class _Table(NamedTuple):
    """A polynomial as the coefficients of 1, θ, θ², ... for each monomial, the highest first."""

    monomials: list[Monomial]
    integers: fmpz_mat
    denominator: fmpz

    @classmethod
    def of(cls, polynomial: fmpq_mpoly, degree: int) -> _Table:
        rows: dict[Monomial, list[fmpq]] = {}
        for exponents, coefficient in polynomial.terms():
            rows.setdefault(exponents[1:], [0] * degree)[exponents[0]] = coefficient
        monomials = sorted(rows, reverse=True)
        return cls(monomials, *fmpq_mat([rows[monomial] for monomial in monomials]).numer_denom())


def _by_primes(top: fmpq_mpoly, bottom: fmpq_mpoly, theta: Root) -> Pair | None:
    """None if too few primes split.

    A prime can make the gcd seem larger than it is, but never smaller. So the images with the
    highest denominator are kept, and a result that equals the fraction is in lowest terms.
    """
    tables = [_Table.of(reduced(part, theta), theta.degree) for part in (top, bottom)]
    residues: dict[tuple[int, ...], int] = {}
    highest: Monomial = ()
    modulus, next_try = 1, 1
    for split in _splits(theta):
        seconds_left()
        image = _image(tables, split)
        if image is None or (lead := max(key[2:] for key in image if key[0])) < highest:
            continue
        if lead == tables[1].monomials[0]:
            return top, bottom
        if lead > highest:
            residues, highest, modulus = {}, lead, 1
        lift = modulus * pow(modulus, -1, split.prime)
        modulus *= split.prime
        for key in residues.keys() | image.keys():
            old = residues.get(key, 0)
            residues[key] = (old + (image.get(key, 0) - old) * lift) % modulus
        if modulus.bit_length() >= next_try:
            next_try = modulus.bit_length() * 3 // 2
            found = _reconstructed(residues, modulus, top)
            if found and not reduced(top * found[1] - bottom * found[0], theta):
                return found
    return None


def _image(tables: list[_Table], split: _Split) -> dict[tuple[int, ...], int] | None:
    """The cancelled fraction's coefficients modulo a prime, by side, power of θ and monomial.

    None if the prime is unfit: a leading term vanishes, or the roots disagree on the gcd.
    """
    prime, powers = split
    if any(table.denominator % prime == 0 for table in tables):
        return None
    ring = nmod_mpoly_ctx.get(("x", len(tables[0].monomials[0])), modulus=prime, ordering="lex")
    sides = []
    for monomials, integers, denominator in tables:
        values = nmod_mat(integers, prime) * powers * pow(int(denominator), -1, prime)
        columns = [list(map(int, column)) for column in values.transpose().tolist()]
        if not all(column[0] for column in columns):
            return None
        sides.append([ring.from_dict(dict(zip(monomials, c, strict=True))) for c in columns])
    fractions = []
    for above, below in zip(*sides, strict=True):
        common = above.gcd(below) * below.leading_coefficient()
        fractions.append([(above / common).to_dict(), (below / common).to_dict()])
    if len({max(below) for _, below in fractions}) > 1:
        return None
    image = {}
    for side, parts in enumerate(zip(*fractions, strict=True)):
        monomials = sorted(set().union(*parts))
        values = nmod_mat([[int(part.get(m, 0)) for part in parts] for m in monomials], prime)
        for monomial, row in zip(monomials, (values * powers.inv()).tolist(), strict=True):
            image.update({(side, k, *monomial): int(c) for k, c in enumerate(row) if c})
    return image


def _reconstructed(
    residues: dict[tuple[int, ...], int], modulus: int, like: fmpq_mpoly
) -> Pair | None:
    """The two polynomials with the smallest rational coefficients that have these residues."""
    sides: tuple[dict[Monomial, fmpq], ...] = {}, {}
    bound, denominator = math.isqrt(modulus >> 20), 1
    for (side, *exponents), residue in residues.items():
        # Euclid's algorithm, stopped half way. Most denominators are those already seen.
        previous, remainder, before, factor = modulus, residue * denominator % modulus, 0, 1
        while remainder > bound:
            quotient, rest = divmod(previous, remainder)
            previous, remainder = remainder, rest
            before, factor = factor, before - quotient * factor
        denominator *= factor
        if abs(denominator) > bound:
            return None
        sides[side][tuple(exponents)] = fmpq(remainder, denominator)
    return like.context().from_dict(sides[0]), like.context().from_dict(sides[1])
