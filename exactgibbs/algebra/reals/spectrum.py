"""Characteristic polynomials and their roots.

With parameters, the matrix at a few points shows most of what can be known, and cheaply. Modulo a
prime it proves that some eigenvalues have no formula. Over the rationals it suggests a basis, the
same for all values, in which the matrix is block triangular: a symmetry gives one, and so do
polynomial eigenfunctions. The change of basis is then made exactly, and is its own proof.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, islice, pairwise
from random import Random
from typing import NamedTuple

import sympy
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly, fmpz, fmpz_poly, nmod_mat, nmod_poly

from exactgibbs.algebra.fields.field import MEGABYTE, RATIONALS, Field, Weight, times
from exactgibbs.algebra.fields.polynomials import irreducible_factors
from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.fields.sympy_bridge import indexed_root
from exactgibbs.algebra.solvers.polynomial import determinant
from exactgibbs.budget import require, seconds_left, timed
from exactgibbs.errors import GIVE_VALUES, NeedsValuesError, advice

_SPLIT_FROM = 6
"""A smaller determinant takes less time than the search for blocks."""
_POINTS = 3
"""What is invariant at so many points mostly is at all. Matrices of low rank need more."""


class SquareMatrix(NamedTuple):
    """The entries `rows[i][j] / totals[i]`."""

    field: Field
    rows: Sequence[Sequence[Weight]]
    totals: Sequence[Weight]

    def at(self, point: Sequence[int]) -> list[list[fmpq]]:
        """The entries at a value of each variable. Raises `ZeroDivisionError` at a pole."""
        rows = []
        for row, total in zip(self.rows, self.totals, strict=True):
            seconds_left()
            scale = 1 / _value_at(total, point)
            rows.append([_value_at(weight, point) * scale if weight else 0 for weight in row])
        return rows


def _value_at(weight: Weight, point: Sequence[int]) -> fmpq:
    return weight(*point) if isinstance(weight, fmpq_mpoly) else fmpq(weight)


def _points(field: FunctionField, theta: int, largest: int) -> Iterator[list[int]]:
    random = Random(0)
    while True:
        yield [theta, *(random.randint(2, largest) for _ in field.generators)]


@timed()
def characteristic_factors(matrix: SquareMatrix) -> list[list[Weight]]:
    """Polynomials, constant first, whose product is the characteristic polynomial up to scale."""
    if not isinstance(field := matrix.field, FunctionField):
        return [_modular(matrix)]
    return [characteristic(field, block) for block in diagonal_blocks(field, matrix)]


def characteristic(field: FunctionField, matrix: SquareMatrix) -> list[Weight]:
    """The characteristic polynomial as one determinant, constant first and up to scale."""
    ring, rows = field.ring.append_gens("eigenvalue"), []
    for k, (row, total) in enumerate(zip(matrix.rows, matrix.totals, strict=True)):
        common = field.gcd([total, *row])
        *lifted, scale = (field.divide(w, common).project_to_context(ring) for w in (*row, total))
        lifted[k] -= ring.gens()[-1] * scale
        rows.append({j: entry for j, entry in enumerate(lifted) if entry})
    coefficients = _by_last_variable(field, determinant(rows))
    common = field.gcd(reversed(coefficients))  # Most of the totals' product cancels.
    return [field.reduce(field.divide(part, common)) for part in coefficients]


def product(polynomials: Sequence[Sequence[Weight]]) -> list[Weight]:
    """The product of some polynomials, all with their constant first."""
    whole = list(polynomials[0])
    for factor in polynomials[1:]:
        earlier, whole = whole, [0] * (len(whole) + len(factor) - 1)
        for i, first in enumerate(earlier):
            for j, second in enumerate(factor):
                whole[i + j] += times(first, second)
    return whole


# Blocks


class TriangularForm(NamedTuple):
    """The matrix C⁻¹ M C, for a constant C. It is zero to the right of its diagonal blocks."""

    change: SquareMatrix
    matrix: SquareMatrix
    blocks: list[slice]


def diagonal_blocks(field: FunctionField, matrix: SquareMatrix) -> list[SquareMatrix]:
    """Those of the triangular form, the one with the eigenvalue 1 first; or the matrix itself."""
    if not (form := triangular_form(field, matrix)):
        return [matrix]
    _, rows, totals = form.matrix
    return [SquareMatrix(field, [row[b] for row in rows[b]], totals[b]) for b in form.blocks[::-1]]


def triangular_form(field: FunctionField, matrix: SquareMatrix) -> TriangularForm | None:
    """A similar matrix whose blocks have at most half the size, if some points suggest one."""
    size = len(matrix.rows)
    for count in (_POINTS, size) if size >= _SPLIT_FROM else ():
        try:
            samples = [fmpq_mat(matrix.at(x)) for x in islice(_points(field, 3, 999), count)]
        except ZeroDivisionError:
            break
        if any(2 * factor.degree() > size for factor, _ in samples[0].charpoly().factor()[1]):
            break
        layers = _layers(samples, _identity(size).tolist())
        if 2 * max(map(len, layers)) > size:
            break
        if form := _in_basis(field, matrix, layers):
            return form
    return None


def _in_basis(
    field: FunctionField, matrix: SquareMatrix, layers: list[list[list[fmpq]]]
) -> TriangularForm | None:
    """The matrix in a new basis, or None if it is not triangular there."""
    basis = fmpq_mat([vector for layer in layers for vector in layer])
    inverse = basis.inv()
    common = field.lcm(matrix.totals)
    scales = (field.divide(common, total) for total in matrix.totals)
    rows = [[times(w, by) for w in row] for row, by in zip(matrix.rows, scales, strict=True)]
    columns = list(zip(*_combined(basis, rows), strict=True))
    similar = list(zip(*_combined(inverse.transpose(), columns), strict=True))
    blocks = [slice(*ends) for ends in pairwise(accumulate(map(len, layers), initial=0))]
    if any(field.reduce(w) for b in blocks for row in similar[b] for w in row[b.stop :]):
        return None
    change = SquareMatrix(field, inverse.tolist(), [1] * len(rows))
    return TriangularForm(change, SquareMatrix(field, similar, [common] * len(rows)), blocks)


def _combined(numbers: fmpq_mat, rows: Sequence[Sequence[Weight]]) -> list[list[Weight]]:
    """The product of a matrix of numbers and one of weights."""
    combined = []
    for shares in numbers.tolist():
        seconds_left()
        terms = [(share, row) for share, row in zip(shares, rows, strict=True) if share]
        combined.append([sum(c * row[j] for c, row in terms if row[j]) for j in range(len(rows))])
    return combined


def _identity(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


def _layers(samples: list[fmpq_mat], basis: list[list[fmpq]]) -> list[list[list[fmpq]]]:
    """A new basis in groups, such that the first k groups span a space that the samples keep."""
    if not (inner := _invariant_space(samples)):
        return [basis]
    leading = {next(j for j, x in enumerate(vector) if x) for vector in inner}
    outer = [unit for j, unit in enumerate(_identity(len(basis)).tolist()) if j not in leading]
    change, layers = fmpq_mat(inner + outer), []
    back, vectors = change.inv(), (change * fmpq_mat(basis)).tolist()
    moved = [(change * sample * back).tolist() for sample in samples]
    for part in slice(len(inner)), slice(len(inner), None):
        corners = [fmpq_mat([row[part] for row in sample[part]]) for sample in moved]
        layers += _layers(corners, vectors[part])
    return layers


def _invariant_space(samples: list[fmpq_mat]) -> list[list[fmpq]]:
    """Some rows in echelon form, but not all, whose span each sample keeps; or none.

    Such a space holds a null vector of some factor of the first sample's polynomial, and all that
    the samples make of that vector. This is the step of Parker's MeatAxe.
    """
    first, size = samples[0], samples[0].nrows()
    factors: list[fmpq_poly] = [f for f, _ in first.charpoly().factor()[1] if f.degree() < size]
    one = _identity(size)
    for factor in sorted(factors, key=len):
        value = 0 * one
        for coefficient in reversed(factor.coeffs()):
            value = value * first + coefficient * one
        null_vectors = value.transpose().numer_denom()[0].nullspace()[0].transpose()
        space, known = null_vectors.tolist()[:1], 0
        while known < len(space) < size:
            seconds_left()
            images = (row for sample in samples for row in (fmpq_mat(space) * sample).tolist())
            echelon, rank = fmpq_mat([*space, *images]).rref()
            known, space = len(space), echelon.tolist()[:rank]
        if len(space) < size:
            return list(space)
    return []


# Modulo a prime


def _images(field: FunctionField, matrix: SquareMatrix) -> Iterator[tuple[list[int], nmod_mat]]:
    """Some points, each with the matrix there, modulo one prime at which θ has a value."""
    for prime in large_primes():
        minimal = nmod_poly(list(field.numbers.root.coefficients), prime)
        if simple := [int(root) for root, count in minimal.roots() if count == 1]:
            break
    for point in islice(_points(field, simple[0], 2**20), _POINTS):
        with suppress(ZeroDivisionError):
            yield point, nmod_mat(matrix.at(point), prime)


def _recurrence(image: nmod_mat, point: Sequence[int], start: Sequence[Weight]) -> nmod_poly:
    """The least polynomial of a matrix that sends a row vector to zero."""
    prime = image.modulus()
    vectors = [nmod_mat([[_value_at(weight, point) for weight in start]], prime)]
    for _ in start:
        vectors.append(vectors[-1] * image)
    echelon, rank = nmod_mat([v.entries() for v in vectors], prime).transpose().rref()
    return nmod_poly([*(-echelon[k, rank] for k in range(rank)), 1], prime)


def order_of_recurrence(matrix: SquareMatrix, function: Sequence[Weight]) -> int:
    """The dimension of the span of f, Pf, P²f, ... at one point. The true one can be higher."""
    assert isinstance(matrix.field, FunctionField)
    images = _images(matrix.field, matrix)
    orders = (_recurrence(image.transpose(), point, function).degree() for point, image in images)
    return int(next(orders, len(function)))


def likely_recurrence(matrix: SquareMatrix, start: Sequence[Weight]) -> list[Weight]:
    """The least polynomial that sends a row vector to zero, as one point suggests it from among
    the factors of the blocks. It is empty if there are none, or it is too short to need them."""
    field = matrix.field
    assert isinstance(field, FunctionField)
    for point, image in _images(field, matrix):
        left, kept = _recurrence(image, point, start), []
        if left.degree() < _SPLIT_FROM - 1 or len(blocks := diagonal_blocks(field, matrix)) == 1:
            break
        for block in blocks:
            for factor, copies in irreducible_parts(field, characteristic(field, block)):
                there = nmod_poly([_value_at(c, point) for c in factor], image.modulus())
                for _ in range(copies):
                    if there and not left % there:
                        left //= there
                        kept.append(factor)
        return product([[1], *kept])
    return []


def lacks_formulas(matrix: SquareMatrix, start: Sequence[Weight] | None = None) -> bool:
    """Whether some eigenvalue is proved to vary with the parameters, and to be a root of no
    quadratic and of no x^k - c. With a `start`, only those count that the law from there holds.

    At a point and modulo a prime, each factor of the polynomial is still a factor. So an
    irreducible factor there divides a true one, and a true one that is constant divides the
    polynomial at every other point too.
    """
    if not isinstance(field := matrix.field, FunctionField) or not field.parameters:
        return False
    earlier: list[tuple[nmod_poly, int]] = []
    for point, image in _images(field, matrix):
        whole = image.charpoly()
        varying = (f for f, _ in earlier if f.degree() > 2 and whole % f)
        if not all(_divides_binomial(factor, whole.degree()) for factor in varying):
            return True
        earlier = (whole if start is None else _recurrence(image, point, start)).factor()[1]
    return False


def _divides_binomial(factor: nmod_poly, highest: int) -> bool:
    x = nmod_poly([0, 1], factor.modulus())
    return any(x.pow_mod(k, factor).degree() == 0 for k in range(factor.degree(), highest + 1))


def _by_last_variable(field: FunctionField, polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
    """The coefficients, constant first, of a polynomial in one variable more than the field has."""
    if (half := (int(polynomial.degrees()[-1]) + 1) // 2) == 0:
        return [polynomial.project_to_context(field.ring)]
    parts = divmod(polynomial, polynomial.context().gens()[-1] ** half)
    high, low = (_by_last_variable(field, part) for part in parts)
    return low + [field.polynomial(0)] * (half - len(low)) + high


def needs_long_factor(matrix: SquareMatrix, start: Sequence[Weight], degree: int) -> bool:
    """Whether one prime proves that the law from a start holds a root of a higher degree, which is
    that of no x^k - c. The entries are rational. Euler's φ(k) passes k/6 for all k < 10^8."""
    factors = _recurrence(next(modulo_primes(matrix)), [], start).factor()[1]
    return any(f.degree() > degree and not _divides_binomial(f, 6 * len(start)) for f, _ in factors)


def modulo_primes(matrix: SquareMatrix) -> Iterator[nmod_mat]:
    """A matrix of rationals, modulo each large prime that divides no total."""
    for prime in large_primes():
        if all(total % prime for total in matrix.totals):
            inverses = [pow(int(total), -1, prime) for total in matrix.totals]
            rows = zip(matrix.rows, inverses, strict=True)
            yield nmod_mat([[weight * by for weight in row] for row, by in rows], prime)


def _modular(matrix: SquareMatrix) -> list[Weight]:
    """Modulo primes each row can be divided by its own total; over the integers FLINT would
    put all rows over one denominator, which multiplies the size of the work by their number."""
    _, rows, totals = matrix
    bits = sum(total.bit_length() + 1 for total in totals)
    require("megabytes", len(rows) * bits // MEGABYTE, "the characteristic polynomial")
    require("digits", bits * 3 // 10, "a coefficient of the characteristic polynomial")
    scale = math.prod(map(int, totals))
    bound = 2 * math.prod(t + sum(map(abs, row)) for t, row in zip(totals, rows, strict=True))
    coefficients, modulus, images = [0] * (len(rows) + 1), 1, modulo_primes(matrix)
    while modulus <= bound:
        prime = int((image := next(images)).modulus())
        residues, lift = (image.charpoly() * (scale % prime)).coeffs(), pow(modulus, -1, prime)
        for k, residue in enumerate(residues):  # By the Chinese remainder theorem.
            coefficients[k] += modulus * ((int(residue) - coefficients[k]) * lift % prime)
        modulus *= prime
    return [c - modulus if 2 * c > modulus else c for c in coefficients]


def large_primes() -> Iterator[int]:
    """The primes below 2**62, from the largest down."""
    return (n for n in range(2**62 - 57, 0, -2) if fmpz(n).is_prime())


def no_formula(field: Field, steps: sympy.Symbol | None = None) -> NeedsValuesError:
    """The refusal of eigenvalues that cannot be written, or of a formula in the steps."""
    remedies = [GIVE_VALUES] if field.parameters else []
    return NeedsValuesError(
        f"there is no formula{f' in {steps}' if steps else ''}: some eigenvalues are roots of a "
        "factor of degree 3 or more whose coefficients are not rational"
        + advice(*remedies, *(["give a number of steps"] if steps else []))
    )


@timed()
def roots(field: Field, *polynomials: Sequence[Weight]) -> dict[sympy.Expr, int]:
    """Their complex roots, with multiplicities. Symbolic factors must be at most quadratic."""
    found: dict[sympy.Expr, int] = {}
    for factor, multiplicity in (x for f in polynomials for x in irreducible_parts(field, f)):
        if len(factor) == 2:
            values = [field.to_sympy(field.quotient(-factor[0], factor[1]))]
        elif len(factor) == 3:
            c, b, a = factor
            middle = field.to_sympy(field.quotient(-b, 2 * a))
            offset = square_root(field, b * b - 4 * a * c, 2 * a)
            values = [middle + offset, middle - offset]
        elif integers := in_integers(field, factor):
            values = [indexed_root(integers, k) for k in range(len(factor) - 1)]
        else:
            raise no_formula(field)
        for value in values:
            found[value] = found.get(value, 0) + multiplicity
    return found


def in_integers(field: Field, coefficients: Sequence[Weight]) -> list[Weight] | None:
    """A polynomial of integers that is a multiple of this one, if there is any."""
    monic = field.ratios(coefficients, coefficients[-1])
    if not all(c.is_Rational for c in monic):
        return None
    return RATIONALS.clear(list(map(RATIONALS.element, monic)))[0]


def square_root(field: Field, square: Weight, divisor: Weight) -> sympy.Expr:
    """One of the two square roots, over a divisor, with square factors taken out."""
    outside = 1
    if isinstance(field, FunctionField):
        reduced = field.reduce(square)
        outside = math.prod(f ** (e // 2) for f, e in reduced.factor_squarefree()[1])
        square = reduced / outside**2
    return field.ratios([outside], divisor)[0] * sympy.sqrt(field.ratios([square], 1)[0])


def irreducible_parts(
    field: Field, coefficients: Sequence[Weight]
) -> list[tuple[list[Weight], int]]:
    """A polynomial's irreducible factors, constant first, each with its multiplicity."""
    if not isinstance(field, FunctionField):
        return [(f.coeffs(), e) for f, e in fmpz_poly(list(coefficients)).factor()[1]]
    if len(coefficients) == 2:
        return [(list(coefficients), 1)]
    ring = field.ring.append_gens("eigenvalue")
    terms = {
        (*exponents, k): c
        for k, weight in enumerate(coefficients)
        for exponents, c in field.polynomial(weight).terms()
    }
    whole = ring.from_dict(terms)
    with timed():
        found = irreducible_factors(whole, field.numbers.root) if field.theta else whole.factor()[1]
    return [(_by_last_variable(field, f), int(count)) for f, count in found if f.degrees()[-1]]
