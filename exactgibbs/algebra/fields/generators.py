"""The independent quantities that a set of expressions is rational in.

SymPy would take `exp(1/2)` and `exp(1/5)`, or `sqrt(2)*sqrt(3)` and `sqrt(6)`, as unrelated. Here
all exponentials of one parameter are powers of one generator, and all roots are polynomials in one
primitive element, so that equal numbers have equal forms.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

import sympy
from flint import fmpq, fmpq_mat, fmpq_poly

from exactgibbs.algebra.fields.polynomials import irreducible_factors
from exactgibbs.algebra.formulas import CHOICES, name_of
from exactgibbs.algebra.reals import algebraic
from exactgibbs.algebra.reals.algebraic import Root, ring_of
from exactgibbs.errors import InputError, excerpt
from exactgibbs.plumbing import cached_property

HYPERBOLIC = sympy.sinh, sympy.cosh, sympy.tanh


@dataclass(frozen=True)
class FieldGenerator:
    """A parameter `p`, an exponential `exp(rate * p)`, or the constant `exp(rate)`."""

    symbol: sympy.Symbol | None
    rate: Fraction | None = None

    @property
    def name(self) -> str:
        return "" if self.symbol is None else name_of(self.symbol)

    def power(self, exponent: int = 1) -> sympy.Expr:
        if self.rate is None:
            return self.symbol**exponent  # type: ignore[operator]
        return sympy.exp(sympy.Rational(self.rate * exponent) * (self.symbol or 1))


class NumberField:
    """The rationals with some real algebraic numbers adjoined, as Q(θ) for one number θ."""

    def __init__(self, atoms: Iterable[sympy.Expr]) -> None:
        self.root = Root.of(0)
        self.expression = sympy.S.Zero
        self.atoms: dict[sympy.Expr, fmpq_poly] = {}
        self._written: dict[sympy.Expr, sympy.Expr] = {}
        for atom in atoms:
            self._adjoin(atom, algebraic.as_root(atom))

    @property
    def minimal(self) -> fmpq_poly:
        return fmpq_poly(list(self.root.coefficients))

    @cached_property
    def basis(self) -> tuple[list[sympy.Expr], list[list[fmpq]]]:
        """A basis of the shortest products of the numbers as they were written, and a matrix
        whose rows are 1, θ, θ², ... in that basis. Each number then has one written form."""
        degree, minimal = self.root.degree, self.minimal
        products, forms = [sympy.S.One], [fmpq_poly([1])]

        def as_rows(forms: list[fmpq_poly]) -> fmpq_mat:
            return fmpq_mat([[form[k] for k in range(degree)] for form in forms])

        for product, form in zip(products, forms, strict=True):  # Both grow on the way.
            for atom, written in self._written.items():
                longer = form * self.atoms[atom] % minimal
                if len(forms) < degree and as_rows([*forms, longer]).rank() > len(forms):
                    products.append(sympy.expand(product * written))
                    forms.append(longer)
        return products, as_rows(forms).inv().tolist()

    def form_of(self, atom: sympy.Expr) -> fmpq_poly:
        """A number of the field as a polynomial in θ, however SymPy has come to write it.

        It is the root of a linear factor of its minimal polynomial. Raises `KeyError` if the field
        lacks it.
        """
        if atom not in self.atoms:
            number, x = algebraic.as_root(atom), ring_of(2).gen(1)
            factors = irreducible_factors(number.minimal_polynomial(x), self.root)
            roots = (x - factor for factor, _ in factors if factor.degrees()[1] == 1)
            for form in roots:
                if algebraic.value_at(form, {0: self.root}) == number:
                    self.atoms[atom] = algebraic.univariate(form, 0)
        return self.atoms[atom]

    def _adjoin(self, atom: sympy.Expr, new: Root) -> None:
        """Replace θ by θ + cα, with c such that all the conjugates of that sum differ.

        R(x, t) vanishes along x = θ + tα, so α = -R_t / R_x there.
        """
        if new.degree == 1:
            self.atoms[atom] = fmpq_poly([new.rational])
            return
        old = self.root
        algebraic.require_field_degree(old.degree * new.degree)
        x, t, theta, alpha = ring_of(4).gens()
        curve = algebraic.norm(x - theta - t * alpha, {2: old, 3: new})
        for c in count(1):
            vanishing = algebraic.univariate(curve.subs({1: c}), 0)
            if vanishing.gcd(vanishing.derivative()).is_one():
                break
        self.root = algebraic.identify(vanishing, lambda: old.ball() + c * new.ball())
        algebraic.require_field_degree(4 * self.root.degree)
        minimal, slope = self.minimal, algebraic.univariate(curve.derivative(1).subs({1: c}), 0)
        value = -slope * vanishing.derivative().xgcd(minimal)[1] % minimal
        old_theta = fmpq_poly([0, 1]) - c * value
        self.atoms = {known: form(old_theta) % minimal for known, form in self.atoms.items()}
        self.atoms[atom] = value
        self._written[atom] = new.to_sympy() if new.degree == 2 else atom
        self.expression += c * self._written[atom]


def find_generators(expressions: Iterable[sympy.Expr]) -> tuple[list[FieldGenerator], NumberField]:
    """The generators and the number field that the expressions need."""
    symbols: dict[str, sympy.Symbol] = {}
    plain: set[str] = set()
    rates: dict[str, fmpq] = defaultdict(fmpq)
    atoms: set[sympy.Expr] = set()
    pending, seen = list(expressions), set()
    while pending:
        expression = pending.pop()
        if expression.is_Rational or expression in seen:
            continue
        seen.add(expression)
        if expression.is_Symbol:
            plain.add(_record(symbols, expression))
        elif is_arithmetic(expression) or isinstance(expression, CHOICES):
            pending.extend(expression.args)
        elif isinstance(expression, HYPERBOLIC):
            pending.append(in_exponentials(expression))
        elif (form := exponent_of(expression)) is not None:
            for symbol in expression.free_symbols:
                _record(symbols, symbol)
            for name, rate in form.items():
                rates[name] = rates[name].gcd(fmpq(rate.numerator, rate.denominator))
        else:
            atoms.add(expression)
    generators = [FieldGenerator(symbols[name]) for name in sorted(plain)]
    for name, rate in sorted(rates.items()):
        generators.append(FieldGenerator(symbols.get(name), Fraction(int(rate.p), int(rate.q))))
    return generators, NumberField(sorted(atoms, key=sympy.default_sort_key))


def _record(symbols: dict[str, sympy.Symbol], symbol: sympy.Symbol) -> str:
    """A name means one parameter. The caller's own symbol wins over the parser's plain one."""
    name = name_of(symbol)
    known, parsed = symbols.get(name), sympy.Symbol(name)
    if known is None or known == parsed:
        symbols[name] = symbol
    elif symbol not in (known, parsed):
        raise InputError(f"two different symbols are named {name}; use one symbol for one name")
    return name


def is_arithmetic(expression: sympy.Expr) -> bool:
    """Whether the outermost operation is one that every field has."""
    return bool(
        expression.is_Add or expression.is_Mul or (expression.is_Pow and expression.exp.is_Integer)
    )


def in_exponentials(function: sympy.Expr) -> sympy.Expr:
    """A hyperbolic function by its definition. `tanh(J)` needs only `exp(2*J)`."""
    [argument] = function.args
    if isinstance(function, sympy.tanh):
        return 1 - 2 / (sympy.exp(2 * argument) + 1)
    sign = 1 if isinstance(function, sympy.cosh) else -1
    return (sympy.exp(argument) + sign * sympy.exp(-argument)) / 2


def exponent_of(expression: sympy.Expr) -> dict[str, Fraction] | None:
    """For `exp(2*J + 1)`, the form `{"J": 2, "": 1}`. None if it is not an exponential."""
    if expression is sympy.E:
        return {"": Fraction(1)}
    if expression.is_Pow and expression.exp.is_Rational:
        inner = exponent_of(expression.base)
        return inner and {name: rate * Fraction(expression.exp) for name, rate in inner.items()}
    if not isinstance(expression, sympy.exp):
        return None
    form = linear_form(expression.args[0])
    if form is None:
        raise InputError(
            f"the exponent of {excerpt(str(expression))} is not linear in the parameters with "
            "rational coefficients; name the exponential as a parameter"
        )
    return form


def linear_form(expression: sympy.Expr) -> dict[str, Fraction] | None:
    """The non-zero coefficients by name, the constant under `""`. None if it is not linear."""
    if expression.is_Rational:
        return {"": Fraction(expression)} if expression else {}
    if expression.is_Symbol:
        return {name_of(expression): Fraction(1)}
    if not (expression.is_Add or expression.is_Mul):
        return None
    result = {} if expression.is_Add else {"": Fraction(1)}
    for form in map(linear_form, expression.args):
        if form is None:
            return None
        if expression.is_Add:
            result |= {name: rate + result.get(name, 0) for name, rate in form.items()}
            continue
        constant, other = (form, result) if set(form) <= {""} else (result, form)
        if set(constant) - {""}:
            return None
        result = {name: rate * constant.get("", 0) for name, rate in other.items()}
    return {name: rate for name, rate in result.items() if rate}
