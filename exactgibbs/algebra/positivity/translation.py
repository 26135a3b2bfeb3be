"""SymPy's Booleans as formulas on the signs of polynomials.

An expression becomes a list of *branches*, each a rational function and the condition under
which it is the value. Absolute values, maxima and `Piecewise` make branches. A square root is a
new variable, which each comparison gets rid of by squaring.

An inequality needs no branches for the maxima and minima that can be brought outside its two sides:
max(a, b) > max(c, d) says that a > c and a > d, or else that b > c and b > d.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import product
from typing import NamedTuple, TypeAlias, TypeVar, cast

import sympy
from flint import fmpq, fmpq_mpoly
from sympy.logic.boolalg import Boolean, BooleanAtom, BooleanFunction

from exactgibbs.algebra.fields.generators import is_arithmetic
from exactgibbs.algebra.fields.rational_functions import FunctionField
from exactgibbs.algebra.formulas import CHOICES, substituted
from exactgibbs.algebra.positivity.sign_formulas import (
    FactoredPolynomial,
    Formula,
    PolynomialFactor,
    all_of,
    any_of,
    coefficients_in,
    has_sign,
    negation,
)
from exactgibbs.algebra.reals.algebraic import ring_of, variables_of
from exactgibbs.algebra.regions.constraints import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    OPERATORS,
    POSITIVE,
    ZERO,
    Signs,
)
from exactgibbs.algebra.regions.substitution import Eliminated
from exactgibbs.budget import seconds_left
from exactgibbs.errors import InputError, UndecidedError, excerpt
from exactgibbs.plumbing import signum

_BRANCHING = *CHOICES, sympy.sign, sympy.Piecewise
COMPLEX_PARTS = sympy.re, sympy.im, sympy.conjugate
NOT_FINITE = sympy.oo, -sympy.oo, sympy.zoo, sympy.nan


def leaves(written: Iterable[sympy.Basic]) -> list[sympy.Expr]:
    """What a field must hold for these to be translated: parameters, roots and exponentials."""
    pending, found = list(written), []
    seen: dict[int, sympy.Basic] = {}
    while pending:
        part = pending.pop()
        if isinstance(part, sympy.MatrixBase):
            pending.extend(part)
        elif not (part.is_Number or id(part) in seen or part in NOT_FINITE):
            seen[id(part)] = part  # Hashing a long sum for the first time takes longer than this.
            if not isinstance(part, sympy.Expr) or is_compound(part):
                pending.extend(part.args)
            elif part.has(*COMPLEX_PARTS):
                pending.append(for_real_parameters(part))
            else:
                found.append(part)
    return sorted(set(found), key=sympy.default_sort_key)


def for_real_parameters(expression: sympy.Expr) -> sympy.Expr:
    """SymPy takes a plain symbol for complex, and so writes |exp(J)| as exp(re(J))."""

    def real(part: sympy.Expr) -> sympy.Expr:
        return sympy.S.Zero if isinstance(part, sympy.im) else part.args[0]

    if any(part.args[0].has(sympy.I) for part in expression.atoms(*COMPLEX_PARTS)):
        raise InputError(f"{excerpt(str(expression))} computes with complex numbers")
    return expression.replace(lambda part: isinstance(part, COMPLEX_PARTS), real)


def is_compound(expression: sympy.Expr) -> bool:
    return is_arithmetic(expression) or isinstance(expression, _BRANCHING) or _is_root(expression)


def _is_root(expression: sympy.Expr) -> bool:
    """Whether it is an odd power of the square root of something that varies."""
    is_half = expression.is_Pow and expression.exp.is_Rational and expression.exp.q == 2
    return bool(is_half and expression.base.free_symbols)


Result = TypeVar("Result")

MAX_BRANCHES = 4096
MAX_SQUARE_ROOTS = 8
MAX_POWER = 10_000
_MAX_POWER_OF_A_NORM = 4
_FLOAT_DIGITS = 12


class ConditionalValue(NamedTuple):
    condition: Formula
    value: FactoredPolynomial


@dataclass(frozen=True)
class Extreme:
    """The largest or the least of some values."""

    is_largest: bool
    options: tuple[TranslatedValue, ...]

    @classmethod
    def of(cls, is_largest: bool, values: Iterable[TranslatedValue]) -> Extreme:
        options: dict[TranslatedValue, None] = {}
        for value in values:
            is_alike = isinstance(value, Extreme) and value.is_largest == is_largest
            options |= dict.fromkeys(_options(value) if is_alike else [value])
            _require_few(options)
        return cls(is_largest, tuple(options))


TranslatedValue: TypeAlias = tuple[ConditionalValue, ...] | Extreme


class SignCondition(NamedTuple):
    """Under a condition, a relation says that the difference of its sides has these signs."""

    condition: Formula
    difference: FactoredPolynomial
    signs: Signs


class Translator:
    """Translates into one field, and gathers what must hold for the expressions to be defined."""

    def __init__(self, field: FunctionField, eliminated: Eliminated) -> None:
        self.field, self._eliminated = field, eliminated
        self.needs: list[Formula] = []
        """No divisor is zero, no root is of a negative number, and some piece applies."""
        self.comparisons: list[SignCondition] = []
        """What each relation has come to, for a reader."""
        self._width = field.ring.nvars()
        self._ring = ring_of(self._width + MAX_SQUARE_ROOTS)
        self._radicands: list[fmpq_mpoly] = []
        self._placeholders: dict[sympy.Dummy, Boolean] = {}
        self._known: dict[sympy.Expr, tuple[list[ConditionalValue], Formula]] = {}
        self._factored = cache(PolynomialFactor.factored)

    def formula(self, boolean: Boolean, truth: bool = True) -> Formula:
        """That the Boolean has this truth value, where it is defined."""
        if isinstance(boolean, BooleanAtom):
            return bool(boolean) == truth
        if isinstance(boolean, sympy.Not):
            return self.formula(boolean.args[0], not truth)
        if isinstance(boolean, sympy.And | sympy.Or):
            return self._joined(boolean.args, isinstance(boolean, sympy.And), truth)
        if isinstance(boolean, BooleanFunction):  # Written out on placeholders, which hide nothing.
            names = {sympy.Dummy(): part for part in boolean.args}
            self._placeholders |= names
            return self.formula(sympy.to_nnf(boolean.func(*names), simplify=False), truth)
        if boolean in self._placeholders:
            return self.formula(self._placeholders[boolean], truth)
        if not isinstance(boolean, sympy.Rel):
            raise InputError(f"{excerpt(str(boolean))} is not an equation or an inequality")
        return self.comparison(boolean.lhs, boolean.rhs, OPERATORS[boolean.rel_op], truth)

    def _joined(self, booleans: Sequence[Boolean], is_and: bool, truth: bool) -> Formula:
        """A part need not be defined where one that always is settles the whole."""
        translated = [self._with_needs(partial(self.formula, part, truth)) for part in booleans]
        join = all_of if is_and == truth else any_of
        guards = join(part for part, needs in translated if needs is True)
        settled = negation(guards) if is_and == truth else guards
        self.needs.append(any_of([settled, all_of(needs for _, needs in translated)]))
        return join(part for part, _ in translated)

    def _with_needs(self, translate: Callable[[], Result]) -> tuple[Result, Formula]:
        earlier, self.needs = self.needs, []
        result, needs = translate(), all_of(self.needs)
        self.needs = earlier
        return result, needs

    def comparison(
        self, left: sympy.Basic, right: sympy.Basic, signs: Signs, truth: bool = True
    ) -> Formula:
        """That `left - right` has one of these signs. Matrices are equal if all entries are."""
        if isinstance(left, sympy.MatrixBase) and isinstance(right, sympy.MatrixBase):
            parts = [self.comparison(a, b, signs, truth) for a, b in zip(left, right, strict=True)]
            return all_of(parts) if (signs == ZERO) == truth else any_of(parts)
        if not isinstance(left, sympy.Expr) or not isinstance(right, sympy.Expr):
            raise InputError("only numbers can be compared; for conditions use sympy.Equivalent")
        wanted = signs if truth else ANY - signs
        if (ends := (_infinity(left), _infinity(right))) != (0, 0):
            for term in (*sympy.Add.make_args(left), *sympy.Add.make_args(right)):
                if term not in (sympy.oo, -sympy.oo):
                    self._branches(_as_written(term))  # It must be finite and defined.
            return signum(ends[0] - ends[1]) in wanted
        if right == 0 and (sized := _inside_absolute_values(left)):  # A distance needs no cases.
            is_zero = all_of([self.comparison(part, right, ZERO) for part in sized])
            return any_of(is_zero if sign == 0 else negation(is_zero) for sign in wanted - {-1})
        way = sum(wanted)  # An inequality says that way * gap is large.
        turn, read = way or 1, self._value if way else self._scaled
        sides = read(_as_written(left), fmpq(turn)), read(_as_written(right), fmpq(-turn))
        if signs == ANY:
            return truth

        def is_met(value: TranslatedValue) -> Formula:
            if isinstance(value, Extreme):
                return (any_of if value.is_largest else all_of)(map(is_met, value.options))
            gaps = value if turn > 0 else _negated(value)
            for condition, gap in gaps:
                if (difference := self._narrowed(gap)) is not None:
                    self.comparisons.append(SignCondition(condition, difference, signs))
            return any_of([all_of([where, self._has_sign(gap, wanted)]) for where, gap in gaps])

        return is_met(self._sum(*sides))

    # Maxima and minima

    def _value(self, expression: sympy.Expr, scale: fmpq) -> TranslatedValue:
        """A multiple of an expression, with what maxima and minima can be brought outside."""
        coefficient, rest = expression.as_coeff_Mul(rational=True)
        if not _has_extremes(expression):
            return self._scaled(expression, scale)
        if coefficient != 1:
            return self._value(rest, scale * fmpq(coefficient.p, coefficient.q))
        if rest.is_Add:
            return reduce(self._sum, (self._value(term, scale) for term in rest.args))
        if isinstance(rest, CHOICES):
            scales = (scale, -scale) if isinstance(rest, sympy.Abs) else (scale,)
            options = (self._value(_as_written(x), s) for x in rest.args for s in scales)
            return Extreme.of((scale > 0) != isinstance(rest, sympy.Min), options)
        if not _is_norm(rest):
            return self._scaled(rest, scale)
        products = Extreme(scale > 0, (self._scaled(sympy.S.One, scale),))
        for factor in rest.args if rest.is_Mul else [rest.base] * int(rest.exp):
            pairs = product(products.options, _options(self._value(factor, fmpq(1))))
            products = Extreme.of(scale > 0, (self._plain(pair, _product) for pair in pairs))
        return products

    def _scaled(self, expression: sympy.Expr, scale: fmpq) -> TranslatedValue:
        branches = self._branches(expression)
        return tuple(
            ConditionalValue(where, FactoredPolynomial(scale, ()) * value)
            for where, value in branches
        )

    def _sum(self, first: TranslatedValue, second: TranslatedValue) -> TranslatedValue:
        """With the maxima outermost, so that each is a case, in which all minima are facts."""
        for is_largest in True, False:
            for one, other in (first, second), (second, first):
                if isinstance(one, Extreme) and one.is_largest == is_largest:
                    return Extreme.of(is_largest, (self._sum(x, other) for x in one.options))
        return self._plain((first, second), partial(FactoredPolynomial.sum, ring=self._ring))

    def _plain(
        self,
        values: Iterable[TranslatedValue],
        combine: Callable[[Sequence[FactoredPolynomial]], FactoredPolynomial],
    ) -> TranslatedValue:
        """A sum or a product of values that are not extremes."""
        return tuple(
            self._combined(cast("Iterable[tuple[ConditionalValue, ...]]", values), combine)
        )

    # Expressions

    def _branches(self, expression: sympy.Expr) -> list[ConditionalValue]:
        if expression not in self._known:
            self._known[expression] = self._with_needs(partial(self._branches_of, expression))
        branches, needs = self._known[expression]
        self.needs.append(needs)
        return branches

    def _branches_of(self, expression: sympy.Expr) -> list[ConditionalValue]:
        seconds_left()
        if expression.is_Rational:
            return [
                ConditionalValue(True, FactoredPolynomial(fmpq(expression.p, expression.q), ()))
            ]
        if expression.is_Float:
            raise InputError(
                f"the float {expression} may have been rounded; write a fraction, such as "
                "sympy.Rational(9, 10)"
            )
        if expression in NOT_FINITE:
            raise UndecidedError(f"it computes with {expression}")
        if expression.is_Add:
            polynomial, others = self.field.monomials_among(expression.args)
            plain = ConditionalValue(True, FactoredPolynomial.of(self._widened(polynomial)))
            terms = [[plain], *map(self._branches, others)]
            return self._combined(terms, lambda values: FactoredPolynomial.sum(values, self._ring))
        if expression.is_Mul:
            factors = list(map(self._branches, expression.args))
            return self._combined(factors, _product)
        if not is_compound(expression):
            if expression.has(*COMPLEX_PARTS):
                return self._branches(for_real_parameters(expression))
            if (rewritten := substituted(expression, self._eliminated)) is not expression:
                return self._branches(rewritten)
            element = self.field.element(expression)
            top, bottom = (self._widened(p) for p in (element.numerator, element.denominator))
            return [
                ConditionalValue(
                    True, FactoredPolynomial.of(top) * FactoredPolynomial.of(bottom) ** -1
                )
            ]
        if expression.is_Pow:
            bases = self._branches(expression.base)
            return [power for base in bases for power in self._power(base, expression.exp)]
        return self._chosen(expression)

    def _power(
        self, base: ConditionalValue, exponent: sympy.Rational
    ) -> Iterator[ConditionalValue]:
        if abs(exponent.p) > MAX_POWER:
            raise InputError(f"it has a power above {MAX_POWER:,}")
        if exponent < 0:
            self._need(base, NONZERO)
        if exponent < 0 and not base.value.scale:
            return
        if exponent.q == 2:
            self._need(base, NONNEGATIVE)
        for condition, value in self._square_root(base) if exponent.q == 2 else [base]:
            # Common denominators are least when divisors are irreducible.
            yield ConditionalValue(
                condition, (self._irreducible(value) if exponent < 0 else value) ** exponent.p
            )

    def _irreducible(self, value: FactoredPolynomial) -> FactoredPolynomial:
        factors = (self._factored(factor) ** e for factor, e in value.powers)
        return math.prod(factors, start=FactoredPolynomial(value.scale, ()))

    def _need(self, branch: ConditionalValue, signs: Signs) -> None:
        need = any_of([negation(branch.condition), self._has_sign(branch.value, signs)])
        self.needs.append(need)

    def _square_root(self, base: ConditionalValue) -> Iterator[ConditionalValue]:
        """√(a/b) is √(ab) / |b|, and √(a/b²) is √a / |b|. The root that is left is a variable."""
        value = self._irreducible(base.value)
        divisor = FactoredPolynomial(
            fmpq(1), tuple((f, (1 - e) // 2) for f, e in value.powers if e < 0)
        )
        radicand = (value * divisor**2).expanded(self._ring)
        if radicand not in self._radicands:
            if len(self._radicands) == MAX_SQUARE_ROOTS:
                raise UndecidedError(f"it has more than {MAX_SQUARE_ROOTS} square roots")
            self._radicands.append(radicand)
        root = FactoredPolynomial.of(self._ring.gen(self._width + self._radicands.index(radicand)))
        for condition, size in self._absolute([ConditionalValue(base.condition, divisor)]):
            yield ConditionalValue(condition, root * size**-1)

    def _chosen(self, expression: sympy.Expr) -> list[ConditionalValue]:
        """The branches of a function that chooses between values."""
        if isinstance(expression, sympy.Piecewise):
            branches: list[ConditionalValue] = []
            none_so_far: Formula = True
            for piece, condition in expression.args:
                applies = all_of([none_so_far, self.formula(condition)])
                own, needs = self._with_needs(partial(self._branches, piece))
                self.needs.append(any_of([negation(applies), needs]))
                branches += _where(applies, own)
                none_so_far = all_of([none_so_far, self.formula(condition, False)])
            self.needs.append(negation(none_so_far))
            return branches
        arguments = [self._branches(_as_written(argument)) for argument in expression.args]
        if isinstance(expression, sympy.Abs):
            return self._absolute(arguments[0])
        if isinstance(expression, sympy.Max):
            return reduce(self._larger, arguments)
        if isinstance(expression, sympy.Min):
            return _negated(reduce(self._larger, [_negated(x) for x in arguments]))
        return [
            ConditionalValue(
                all_of([condition, self._has_sign(value, frozenset({s}))]),
                FactoredPolynomial(fmpq(s), ()),
            )
            for (condition, value), s in product(arguments[0], ANY)
        ]

    def _absolute(self, value: list[ConditionalValue]) -> list[ConditionalValue]:
        return [size for one in value for size in self._larger([one], _negated([one]))]

    def _larger(
        self, first: Iterable[ConditionalValue], second: Iterable[ConditionalValue]
    ) -> list[ConditionalValue]:
        branches = []
        for one, other in product(first, second):
            if (both := all_of([one.condition, other.condition])) is not False:
                wins = self._has_sign(self._difference(one.value, other.value), NONNEGATIVE)
                cases = (
                    ConditionalValue(wins, one.value),
                    ConditionalValue(negation(wins), other.value),
                )
                branches += _where(both, cases)
        return branches

    def _difference(
        self, first: FactoredPolynomial, second: FactoredPolynomial
    ) -> FactoredPolynomial:
        return FactoredPolynomial.sum([first, -second], self._ring)

    def _combined(
        self,
        operands: Iterable[Iterable[ConditionalValue]],
        combine: Callable[[Sequence[FactoredPolynomial]], FactoredPolynomial],
    ) -> list[ConditionalValue]:
        choices: list[tuple[Formula, tuple[FactoredPolynomial, ...]]] = [(True, ())]
        for operand in operands:
            met = ((values, _where(so_far, operand)) for so_far, values in choices)
            choices = [(where, (*values, x)) for values, branches in met for where, x in branches]
            _require_few(choices)
        return [ConditionalValue(condition, combine(values)) for condition, values in choices]

    # Back into the field's own ring

    def _widened(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        return self.field.polynomial(polynomial).project_to_context(self._ring)

    def _narrowed(self, value: FactoredPolynomial) -> FactoredPolynomial | None:
        """None if it holds a square root."""
        narrowed = FactoredPolynomial(value.scale, ())
        for factor, exponent in value.powers:
            if variables_of(factor.polynomial)[-1] >= self._width:
                return None
            own = self.field.reduce(factor.polynomial.project_to_context(self.field.ring))
            narrowed *= FactoredPolynomial.of(own) ** (exponent if own else 1)
        return narrowed

    def _has_sign(self, value: FactoredPolynomial, signs: Signs) -> Formula:
        """The sign of a + b√r follows from those of a, b and a² - b²r."""
        if (narrowed := self._narrowed(value)) is not None:
            return has_sign(narrowed, signs)
        free = ((f, e) for f, e in value.powers if variables_of(f.polynomial)[-1] < self._width)
        common = FactoredPolynomial(fmpq(1), tuple(free))
        polynomial = (value * common**-1).unsigned().expanded(self._ring)
        last = variables_of(polynomial)[-1]
        radicand, parts = self._radicands[last - self._width], [0 * polynomial, 0 * polynomial]
        for power, coefficient in enumerate(coefficients_in(polynomial, last)):
            parts[power % 2] += coefficient * radicand ** (power // 2)
        a, b = (common.unsigned() * FactoredPolynomial.of(part) for part in parts)
        has, norm = (
            self._has_sign,
            FactoredPolynomial.sum([a**2, -(b**2) * FactoredPolynomial.of(radicand)], self._ring),
        )

        def has_the_sign(s: int) -> Formula:
            if s == 0:
                return all_of([has(norm, ZERO), has(-a * b, NONNEGATIVE)])
            x, y = (a, b) if s > 0 else (-a, -b)
            by_a = [has(x, POSITIVE), any_of([has(y, NONNEGATIVE), has(norm, POSITIVE)])]
            return any_of([all_of(by_a), all_of([has(y, POSITIVE), has(-norm, POSITIVE)])])

        return any_of(map(has_the_sign, signs))


def _require_few(cases: Sized) -> None:
    if len(cases) > MAX_BRANCHES:
        raise UndecidedError(f"its absolute values make more than {MAX_BRANCHES:,} cases")


def _product(values: Iterable[FactoredPolynomial]) -> FactoredPolynomial:
    return math.prod(values, start=FactoredPolynomial.ONE)


def _options(value: TranslatedValue) -> tuple[TranslatedValue, ...]:
    return value.options if isinstance(value, Extreme) else (value,)


def _has_extremes(expression: sympy.Basic) -> bool:
    """Unlike SymPy's `has`, it looks only once at a part that is used many times."""
    level = [expression]
    while level and not any(isinstance(part, CHOICES) for part in level):
        seconds_left()
        level = list({id(inner): inner for part in level for inner in part.args}.values())
    return bool(level)


def _is_norm(expression: sympy.Expr) -> bool:
    """Whether it is the largest of some options, and also the largest of their absolute values.

    A product of such expressions is then the largest of the products of their options.
    """
    if isinstance(expression, sympy.Abs):
        return not _has_extremes(expression.args[0])
    if expression.is_Pow:
        return bool(
            expression.exp.is_Integer and 0 < expression.exp <= _MAX_POWER_OF_A_NORM
        ) and _is_norm(expression.base)
    if isinstance(expression, sympy.Add | sympy.Mul | sympy.Max):
        return all(map(_is_norm, expression.args))
    return bool(expression.is_Rational and expression >= 0)


def _where(condition: Formula, branches: Iterable[ConditionalValue]) -> list[ConditionalValue]:
    seconds_left()
    narrowed = (ConditionalValue(all_of([condition, own]), value) for own, value in branches)
    return [branch for branch in narrowed if branch.condition is not False]


def _negated(branches: Iterable[ConditionalValue]) -> list[ConditionalValue]:
    return [ConditionalValue(condition, -value) for condition, value in branches]


def _inside_absolute_values(expression: sympy.Expr) -> list[sympy.Expr]:
    """For a sum of positive multiples of absolute values, what they are of. Else nothing."""
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(expression)]
    is_distance = all(c.is_Rational and c > 0 and isinstance(rest, sympy.Abs) for c, rest in terms)
    return [rest.args[0] for _, rest in terms] if is_distance else []


def _infinity(side: sympy.Expr) -> int:
    """1 or -1 if a side of a comparison is infinite, as a mean hitting time can be, and else 0."""
    terms = sympy.Add.make_args(side)
    signs = [sign for sign in (1, -1) if sign * sympy.oo in terms]
    if len(signs) > 1:
        raise UndecidedError("it subtracts infinity from infinity")
    return signs[0] if signs else 0


def _as_written(side: sympy.Expr) -> sympy.Expr:
    """A lone float with few digits is the decimal that was typed."""
    if side.is_Float and float(short := f"{float(side):.{_FLOAT_DIGITS}g}") == float(side):
        return sympy.Rational(Fraction(short))
    return side
