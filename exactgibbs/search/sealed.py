"""What a claim in Python computes with: values that it cannot use unseen.

The claim gets a `StandIn` for its model or chain, whose numbers are `Term`s. Arithmetic on terms
makes terms, and records each divisor and root. A comparison makes a `Condition`, and a truth test
on that forks the run. Whatever is not written here is refused, so no formula reaches code that
would treat it as if it were a number. A term that has no parameter has nothing to hide, and falls
back on its number.
"""

from __future__ import annotations

import math
import operator
import re
import sys
from collections.abc import Callable, Hashable, ItemsView, Iterator, Mapping, Set, ValuesView
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from functools import partial, wraps
from numbers import Number, Rational
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import sympy
from flint import fmpq, fmpz
from sympy.logic.boolalg import Boolean, BooleanAtom

from exactgibbs.algebra.fields.sympy_bridge import binary_precision
from exactgibbs.algebra.formulas import has_part, name_of, names_in, substituted
from exactgibbs.algebra.parsing.floats import as_printed
from exactgibbs.algebra.reals.enclosure import Enclosure
from exactgibbs.algebra.reals.modulus import LargestModulus
from exactgibbs.algebra.regions.assumptions import read_values
from exactgibbs.algebra.regions.constraints import ANY, NONNEGATIVE, NONZERO
from exactgibbs.algebra.regions.region import Region, note_parameters
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.values import StateValues
from exactgibbs.chains.distribution import Distribution
from exactgibbs.errors import InputError, Remedy, advice, excerpt
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.subjects import restricted
from exactgibbs.gibbs.updates.rules import Chance
from exactgibbs.search.records import (
    FOR_ALL_VALUES,
    NeedsNumbersError,
    Run,
    is_true_of_numbers,
    names,
)

REWRITINGS = names("simplify expand factor cancel together")
"""They change a formula and not its value."""
_POINTWISE_ON_MATRICES = names("""
    shape rows cols T transpose trace dot multiply_elementwise tolist flat row col diagonal reshape
    row_join col_join extract as_mutable as_immutable copy
""")
_LOOKUPS = names("get __contains__ __getitem__")
_WITH_KINKS = sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise
_UNEVALUATED = sympy.Derivative, sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit, sympy.Subs
"""A parameter's value must not be put for their variables."""
_WITH_REMAINDERS = operator.floordiv, operator.mod, divmod
_INFINITIES = sympy.oo, -sympy.oo
_LABELS = frozenset({int, bool, str})
_SHARED_OBJECTS = frozenset(map(id, sympy.S([0, 1, -1, Fraction(1, 2), True, False])))
_SAME_AT_ALL_VALUES = names("states variables names")
"""What a claim may ask of a second model, chain or law without taking on its range."""
_MATRIX_MAKERS = {
    *(sympy.Matrix, sympy.ImmutableMatrix, sympy.diag),
    *(sympy.Matrix.diag, sympy.Matrix.hstack, sympy.Matrix.vstack),
}
"""A set, since a `Poly` is callable too, and its `==` fails on a class."""
_SYMBOL_MAKERS = {sympy.Symbol, sympy.symbols, sympy.Dummy}
_TESTS_OF_TYPES = ("fractions", "__new__"), ("numpy", "isscalar")
_NAME_IN_TEXT = re.compile(r"(?<![\w.])[^\W\d]\w*(?![\w(])")
_ADVICE = {"is_zero": "write == 0", "equals": "write =="}


class _NotForSymPyError(NeedsNumbersError, sympy.SympifyError):  # type: ignore[misc]
    """SymPy's operators catch it. Where they do not, it leaves the claim undecided."""

    __str__ = Exception.__str__


class Sealed:
    """A value of one run of a claim."""

    __slots__ = ("_held", "_is_used", "_run", "_unread")
    _op_priority = 1000.0
    """The operators of SymPy's infinity defer to this side."""

    def __init__(self, run: Run, value: Any, is_outsider: bool = False) -> None:
        self._run, self._held, self._is_used = run, value, False
        self._unread = value if is_outsider else None
        """A formula from outside the claim. It need only be defined where it is used."""

    @property
    def _value(self) -> Any:
        if self._unread is not None and not self._is_used:
            self._held = as_sympy(self._run, self._unread)
        self._is_used = True
        return self._held

    @property
    def _symbol(self) -> sympy.Symbol | None:
        """If the claim wrote this as a symbol. It then names a parameter, even one with a value."""
        return self._unread if isinstance(self._unread, sympy.Symbol) else None

    def _opened(self, use: str) -> Any:
        """The value itself, if it has no parameters."""
        if self._value.free_symbols and not self._run.is_over:
            self._run.refuse(use, Remedy(_ADVICE.get(use)))
        self._run.record.has_opened = True
        return self._value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name == "name" and self._symbol is not None:
            return self._symbol.name
        if name in REWRITINGS or name == "doit":
            return lambda *_, **__: self.__copy__()
        if name in ("subs", "xreplace", "limit"):  # A formula is wrong where its support changes.
            self._run.uses_formulas()
            self._run.refuse(name, "substitute in the model or the chain, and then ask that")
        return seal_outsider(self._run, getattr(self._opened(name), name))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this before it says no. An operator asks only so as to defer."""
        asker = sys._getframe(1)
        while asker.f_back and asker.f_globals.get("__name__") == "abc":
            asker = asker.f_back
        package = str(asker.f_globals.get("__name__")).partition(".")[0]
        asks_for_the_claim = (package, asker.f_code.co_name) in _TESTS_OF_TYPES
        if package in ("exactgibbs", "fractions", "numpy", "sympy") and not asks_for_the_claim:
            return type(self)
        return type_of(self)

    def _sympy_(self) -> object:
        """SymPy would convert it by way of a float. Its operators now defer to this side."""
        if self._run.is_over and not self._run.is_recorded:  # A search has stored it.
            return self._value
        raise _NotForSymPyError("it gives a term to one of SymPy's own objects, such as zoo")

    def __hash__(self) -> int:
        if self._symbol is not None:
            self._run.symbols_as_keys.append(self._symbol)
            return hash(self._symbol)
        number = self._opened("a set or a dictionary of formulas")
        if isinstance(number, sympy.Rational) and not number.is_Integer:
            if self._run.has_unsealed_objects and not self._run.is_over:
                self._run.refuse("a fraction as a key")  # They may hold a set of SymPy's.
            self._run.record.is_plain = False  # A set of fractions does not find SymPy's.
            return hash(Fraction(number.p, number.q))
        return hash(number)

    def __repr__(self) -> str:
        return format(self)

    def __format__(self, specification: str) -> str:
        return format(self._opened("str") if self._symbol is None else self._symbol, specification)

    def __reduce__(self) -> Any:
        return self._opened("pickle").__reduce_ex__(2)

    def __copy__(self) -> Sealed:
        return SealedMatrix(self._run, self._value.copy()) if type(self) is SealedMatrix else self

    def __deepcopy__(self, _: object) -> Sealed:
        return self.__copy__()


def _may_vary(value: Any) -> bool:
    """Whether it may be a formula on symbols, even if it is a number in this run."""
    return type(value) is Term and (value._unread is None or bool(value._unread.free_symbols))


def type_of(value: Any) -> type:
    """The type that it would have if nothing were sealed."""
    if issubclass(type(value), Sealed):
        return type(value._opened("a test of a type"))
    return type(value._value if issubclass(type(value), StandIn) else value)


def package_of(value: Any) -> str:
    """Where a module, a class or a function is defined, or else where an object's class is."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0]
    owner = value if hasattr(value, "__qualname__") else type(value)
    module = getattr(owner, "__module__", None) or type(owner).__module__
    top_name = owner.__qualname__.partition(".")[0]
    if type(value) is FunctionType and not hasattr(sys.modules.get(module), top_name):
        return ""  # It only borrows the module's name, as an example in a docstring does.
    return module.partition(".")[0]


def _binary(operation: Callable[[Run, Any, Any], object], reflected: bool = False) -> Any:
    """A Python operator, from a function of the run and two open values."""

    def method(self: Sealed, other: object) -> object:
        run = self._run
        if (operand := as_sympy(run, other)) is None:
            if type(other) is SealedObject and self._value.free_symbols:
                run.refuse(f"a {type(other._value).__name__} beside a formula")
            if type(self) is SealedMatrix and hasattr(other, "__array__"):
                remedy = "convert one of them with sympy.Matrix or numpy.array"
                run.refuse("a NumPy array beside a SymPy matrix", remedy)
            if isinstance(other, Number) and not isinstance(other, sympy.Basic):
                run.refuse(f"a number of type {type(other).__name__}")
            if isinstance(other, str) and (operation is not _is_equal or _has_digits(other)):
                run.reject(f"{excerpt(other)!r} is text; write a number, such as Fraction(1, 2)")
            return NotImplemented
        own = _own(run, self)
        left, right = (operand, own) if reflected else (own, operand)
        return seal(run, operation(run, left, right))

    return method


def _has_digits(text: str) -> bool:
    """To `==`, other text is a label or a marker, which no number equals."""
    return any(map(str.isdigit, text))


def _both_ways(operation: Callable[[Run, Any, Any], object]) -> tuple[Any, Any]:
    return _binary(operation), _binary(operation, reflected=True)


def _always_defined(operation: Callable[[Any, Any], object]) -> tuple[Any, Any]:
    return _both_ways(lambda _, left, right: operation(left, right))


def _only_on_numbers(*functions: Callable[..., object], reflected: bool = False) -> list[Any]:
    def method(function: Callable[..., object]) -> Any:
        if reflected:
            return lambda self, other: on_numbers(self._run, function, other, self)
        return lambda self, *others: on_numbers(self._run, function, self, *others)

    return list(map(method, functions))


def _inverse(run: Run, value: Any) -> Any:
    if not isinstance(value, sympy.MatrixBase):
        run.need(value, NONZERO)
        return 1 / value
    return value.adjugate("berkowitz") * _inverse(run, value.det("berkowitz"))


def _power(run: Run, base: Any, exponent: Any) -> object:
    if base is sympy.E and not exponent.is_Matrix:
        return sympy.exp(exponent)
    if not exponent.is_Rational or (base.is_Matrix and exponent.q > 1):
        run.refuse("a power that is no fraction of a number, and no whole power of a matrix")
    if exponent.q > 1:
        run.need(base, NONNEGATIVE)
    return _inverse(run, base) ** -exponent if exponent < 0 else base**exponent


def _comparison(relation: str, order: Callable[[int, int], bool]) -> Any:
    def compare(_: Run, left: Any, right: Any) -> Boolean:
        if left.is_Matrix or right.is_Matrix:
            raise TypeError("matrices have no order; compare their entries")
        if left.is_Rational and right.is_Rational:
            return sympy.true if order(left.p * right.q, right.p * left.q) else sympy.false
        return sympy.Rel(left, right, relation, evaluate=_has_complex_part(left - right))

    return _binary(compare)


def _is_equal(run: Run, left: Any, right: Any) -> bool:
    if isinstance(left, sympy.Rational) and isinstance(right, sympy.Rational):
        return bool(left == right)
    if left.is_Matrix and right.is_Matrix:
        entries = zip(left, right, strict=True)
        return left.shape == right.shape and all(_is_equal(run, *pair) for pair in entries)
    if not (isinstance(left, sympy.Expr) and isinstance(right, sympy.Expr)):
        return False
    if left.is_Matrix or right.is_Matrix or (_is_infinite(right) and not left.has(*_INFINITIES)):
        return False
    is_equal = equation(run, left, right)
    return left == right or run.test(is_equal)


def equation(run: Run, left: sympy.Expr, right: sympy.Expr) -> Boolean:
    run.record.is_plain &= _has_one_form(sympy.Tuple(left, right))
    return sympy.Eq(left, right, evaluate=False)


def _has_one_form(value: sympy.Basic) -> bool:
    """On plain numbers `==` compares forms, and a root or a logarithm has many."""
    parts = value.atoms(sympy.Pow, sympy.CRootOf, sympy.log, type(sympy.I))
    return all(part.is_Pow and part.exp.is_Integer for part in parts)


def _has_complex_part(value: sympy.Expr) -> bool:
    """As an eigenvalue may. No field holds those, so their moduli and order are SymPy's."""
    return not all(part.is_real for part in value.atoms(sympy.CRootOf, type(sympy.I)))


class _Arithmetic(Sealed):
    """What terms and matrices share. As on SymPy's numbers, `==` gives a Python bool."""

    __slots__ = ()
    __add__, __radd__ = _always_defined(operator.add)
    __sub__, __rsub__ = _always_defined(operator.sub)
    __mul__, __rmul__ = _always_defined(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(lambda run, left, right: left * _inverse(run, right))
    __pow__, __rpow__ = _both_ways(_power)
    __eq__ = _binary(_is_equal)
    __hash__ = Sealed.__hash__

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def diff(self, *variables: Any) -> Any:
        """The derivative of its formula, by parameters that are free."""
        run, formula = self._run, self._value
        run.uses_formulas()
        radicands = [part.base for part in formula.atoms(sympy.Pow) if not part.exp.is_Integer]
        factors = [factor for base in radicands for factor in sympy.Mul.make_args(base)]
        has_root_of_power = any(one.is_Pow and one.exp.is_positive for one in factors)
        if formula.has(*_WITH_KINKS) or has_root_of_power:  # sqrt(x**2) is abs(x).
            run.refuse("the derivative of a Piecewise, an absolute value or a maximum")
        regions = [run.record.region, *run.record.regions]
        parameters = (symbol for region in regions for symbol in region.field.parameters)
        by_name = {name_of(symbol): symbol for symbol in (*parameters, *formula.free_symbols)}

        def own(variable: Any) -> Any:
            if isinstance(variable, int):
                return variable
            if isinstance(variable, tuple | list):
                return tuple(map(own, variable))
            symbol = _as_name(variable) if type(variable) is Term else sympy.sympify(variable)
            if not symbol.is_Symbol or name_of(symbol) not in by_name:
                free = ", ".join(sorted(by_name)) or "none"
                raise InputError(f"{symbol} is not a free parameter here; those are: {free}")
            if name_of(symbol) in run.tested_parameters():  # Two branches may meet in a kink.
                remedy = "take every derivative before any max, `if`, `and` or `all`"
                run.refuse(f"a derivative by {symbol} after a test on it", remedy)
            if type(variable) is not sympy.Symbol:  # A bare one stands for an eliminated name.
                run.require_no_ties({name_of(symbol)})
            return by_name[name_of(symbol)]

        if len(variables) == 1 and type(variables[0]) is Term:  # p_01 may be 1 - p_00.
            entry = substituted(_as_name(variables[0]), run.record.region.eliminated)
            if (other := 1 - entry).is_Symbol:
                return -self.diff(other)
        by = list(map(own, variables))
        spellings = {symbol: by_name[name_of(symbol)] for symbol in formula.free_symbols}
        return seal(run, _checked(run, formula.xreplace(spellings).diff(*by)))


class Term(_Arithmetic):
    """A real number that may depend on the parameters."""

    __slots__ = ()
    __lt__, __le__ = _comparison("<", operator.lt), _comparison("<=", operator.le)
    __gt__, __ge__ = _comparison(">", operator.gt), _comparison(">=", operator.ge)

    def __abs__(self) -> Any:
        is_worked_out = self._value.is_Rational or _has_complex_part(self._value)
        return seal(self._run, sympy.Abs(self._value, evaluate=is_worked_out))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __round__(self, *places: int) -> Any:
        if self._opened("round").is_negative:  # SymPy rounds -3/40 to -0.e-1.
            return -round(-self, *places)
        return on_numbers(self._run, round, self, *places)

    __float__, __int__, __index__ = _only_on_numbers(float, int, operator.index)
    __trunc__, __complex__ = _only_on_numbers(math.trunc, complex)
    __floor__, __ceil__ = _only_on_numbers(math.floor, math.ceil)
    __floordiv__, __mod__, __divmod__ = _only_on_numbers(*_WITH_REMAINDERS)
    __rfloordiv__, __rmod__, __rdivmod__ = _only_on_numbers(*_WITH_REMAINDERS, reflected=True)

    @property
    def exact(self) -> Term:
        """As on an eigenvalue's modulus."""
        return self


def _as_name(term: Term) -> Any:
    """The symbol that it was written as, or else its formula."""
    return term._value if term._symbol is None else term._symbol


class SealedMatrix(_Arithmetic):
    """A matrix of terms."""

    __slots__ = ()
    __array_priority__ = 11
    """As on SymPy's matrices. Without it NumPy would make an array, whose `*` is by entries."""
    __matmul__, __rmatmul__ = _always_defined(operator.matmul)

    def __getattr__(self, name: str) -> Any:
        if name not in _POINTWISE_ON_MATRICES:
            return super().__getattr__(name)
        member = getattr(self._value, name)
        if isinstance(member, MethodType):
            return partial(_pointwise, member, self._run)
        return seal(self._run, member)

    def __getitem__(self, key: object) -> Any:
        return seal(self._run, self._value[key])

    def __setitem__(self, key: object, value: object) -> None:
        self._value[key] = _open(self._run, value, floats=True)

    def __iter__(self) -> Iterator[Any]:
        return (seal(self._run, entry) for entry in self._value)

    def __len__(self) -> int:
        return len(self._value)

    def __abs__(self) -> SealedMatrix:
        return self.applyfunc(abs)

    def __array__(self, dtype: Any = object, copy: object = None) -> Any:
        import numpy as np

        entries = np.fromiter(self, dtype=object, count=len(self))
        return entries.reshape(self._value.shape).astype(dtype or object)

    def applyfunc(self, function: Callable[[Any], object]) -> SealedMatrix:
        entries = _open(self._run, list(map(function, self)), floats=True)
        return SealedMatrix(self._run, type(self._value)(*self._value.shape, entries))

    def det(self, method: object = None) -> Any:
        return seal(self._run, self._value.det("berkowitz"))  # This method never divides.

    def adjugate(self, method: object = None) -> Any:
        return seal(self._run, self._value.adjugate("berkowitz"))

    def inv(self, method: object = None) -> Any:
        return self**-1


def _pointwise(function: Callable[..., object], run: Run, /, *given: Any, **named: Any) -> Any:
    """Call what only arranges, adds or multiplies the entries of matrices."""
    opened = partial(_open, run, floats=True)
    return seal(run, function(*opened(given), **opened(named)))


def _connective(join: Callable[[Boolean, Boolean], Boolean]) -> Any:
    def method(self: Condition, other: object) -> object:
        if not isinstance(other, Condition | bool | Boolean):
            return NotImplemented
        return seal(self._run, join(_own(self._run, self), as_boolean(self._run, other)))

    return method


class Condition(Sealed):
    """A yes or no that may depend on the parameters. To ask which it is forks the run."""

    __slots__ = ()
    __and__ = __rand__ = _connective(sympy.And)
    __or__ = __ror__ = _connective(sympy.Or)
    __xor__ = __rxor__ = _connective(sympy.Xor)
    __rshift__ = __rlshift__ = _connective(lambda first, second: ~first | second)
    __lshift__ = __rrshift__ = _connective(lambda first, second: first | ~second)
    __hash__ = Sealed.__hash__

    def __bool__(self) -> bool:
        return self._run.test(_own(self._run, self))

    def __invert__(self) -> Any:
        return seal(self._run, ~self._value)

    def __eq__(self, other: object) -> bool:
        return bool(self._decided() == (other._decided() if type(other) is Condition else other))

    def _decided(self) -> BooleanAtom:
        return sympy.true if self else sympy.false


class SealedObject(Sealed):
    """Anything else of SymPy's or the library's: a function, a class, a `Poly`, proven bounds.

    It takes only numbers, unless it has a form `on_terms`, and what it gives is sealed.
    """

    __slots__ = ("_on_terms",)
    __hash__ = Sealed.__hash__

    def __init__(self, run: Run, value: Any, on_terms: Callable[..., object] | None = None) -> None:
        super().__init__(run, value)
        self._on_terms = on_terms

    def _opened(self, use: str) -> Any:
        return self._value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "__name__":
            raise AttributeError(name)
        member = getattr(self._value, name)
        if isinstance(self._value, type) and isinstance(member, FunctionType):
            return lambda first, *given, **named: getattr(first, name)(*given, **named)
        return seal_outsider(self._run, member)

    def __call__(self, /, *given: Any, **named: Any) -> Any:
        run, function = self._run, self._value
        if package_of(function) == "sympy" and function not in _SYMBOL_MAKERS:
            _require_no_formulas_as_text(run, given)
        if self._on_terms is not None:
            return self._on_terms(run, *given, **named)
        if function in _MATRIX_MAKERS:
            return _pointwise(function, run, *given, **named)
        owner = getattr(function, "__self__", function)
        if owner in (MarkovChain, Model, Distribution):
            run.record.is_plain = False  # Its entries may name parameters in text.
            method = "__call__" if function is owner else function.__name__
            return StandIn(run, owner)._call(method, *given, **named)
        return on_numbers(run, function, *given, **named)

    def __instancecheck__(self, value: object) -> bool:
        return issubclass(type_of(value), self._value)

    def __or__(self, other: object) -> Any:
        """A union of classes, for `isinstance`."""
        return on_numbers(self._run, operator.or_, self, other)

    __ror__ = __or__
    __bool__, __len__, __iter__, __float__ = _only_on_numbers(bool, len, iter, float)
    __abs__, __neg__, __round__ = _only_on_numbers(abs, operator.neg, round)
    __getitem__, __contains__ = _only_on_numbers(operator.getitem, operator.contains)


def _forwarded(name: str) -> Any:
    """An operator of a `SealedObject`. Beside a formula, the term's own operator takes over."""

    def method(self: SealedObject, other: object) -> object:
        operand = _open(self._run, other, floats=True)
        if getattr(operand, "free_symbols", None) and type(other) is not SealedObject:
            return NotImplemented
        own = getattr(type(self._value), name, None)
        return (
            NotImplemented if own is None else seal_outsider(self._run, own(self._value, operand))
        )

    return method


for _name in names("eq ne lt le gt ge add radd sub rsub mul rmul truediv rtruediv pow rpow"):
    setattr(SealedObject, f"__{_name}__", _forwarded(f"__{_name}__"))


def on_numbers(run: Run, function: Any, /, *given: Any, **named: Any) -> Any:
    """Call a function that knows nothing of terms. None of its arguments may have parameters."""
    use = getattr(function, "__name__", type(function).__name__)
    use = f"sympy.{use}" if package_of(function) == "sympy" else use
    answer = function(*_open(run, given, use=use), **_open(run, named, use=use))
    return seal_outsider(run, answer, is_new=True)


def _require_no_formulas_as_text(run: Run, given: Any) -> None:
    """SymPy would work on them unseen, and cancel p/p."""
    if isinstance(given, str) and _NAME_IN_TEXT.search(given):
        run.refuse(f"SymPy on the text {excerpt(given)!r}", "make its symbols with sympy.symbols")
    for part in given if isinstance(given, list | tuple) else ():
        _require_no_formulas_as_text(run, part)


class StandIn:
    """A model, a chain, a law or another result of the library, whose answers are sealed."""

    __slots__ = ("_is_outsider", "_run", "_value")

    def __init__(self, run: Run, value: Any, is_outsider: bool = False) -> None:
        self._run, self._value = run, value
        self._is_outsider = is_outsider and bool(value.parameters)
        """Whether it has parameters, and was not made in this run."""
        run.record.is_plain &= not self._is_outsider

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._value)

    def __getattr__(self, name: str) -> Any:
        run = self._run
        if name.startswith("__") and name != "__dict__":
            raise AttributeError(name)
        if name.startswith("_"):
            return getattr(self._opened(name), name)
        if self._is_outsider and name in _SAME_AT_ALL_VALUES | {"parameters"}:
            return seal_outsider(run, getattr(self._value, name))
        if name == "subs":
            return self._substituted
        if name == "parameters":
            run.uses_formulas()
            run.record.has_asked = True
            return seal_outsider(run, self._value.parameters)
        if callable(getattr(type(self._value), name, None)):
            return partial(self._call, name)
        return self._answer(name, lambda value: getattr(value, name), ())

    def _substituted(self, values: Any) -> Any:
        """Numbers go into a second chain as it stands, before it gets the first one's values."""
        run, first = self._run, self._run.record.region
        if self._is_outsider and not any(map(_may_vary, values.values())):
            return seal_outsider(run, self._value.subs(_open(run, values)))
        run.substitutes(is_second_chain=self._is_outsider)
        region = getattr(self._in_the_region(), "_region", first)
        given = _open(run, read_values(_open(run, values), region.names | first.names))
        if not first.eliminated.items() <= region.eliminated.items():
            run.require_no_ties(set(given))
        return self._call("subs", _for_free_names(run, region, given))

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        run = self._run
        if name in _LOOKUPS:
            _open(run, arguments[:1], use="a state that varies")
        if name == "characteristic_polynomial":  # Its symbol is a variable, and no parameter.
            given = [_as_name(each) if type(each) is Term else each for each in arguments]
            named = {key: _as_name(x) if type(x) is Term else x for key, x in keywords.items()}
        else:
            given, named = _open(run, arguments), _open(run, keywords)

        def question(value: Any) -> object:
            if name != "characteristic_polynomial":
                note_parameters(_symbols_in([given, named]))
            return getattr(value, name)(*given, **named)

        answer = self._answer(name, question, _key([given, named]) if run.is_recorded else None)
        if type(answer) is Term and (given or named) and name not in _LOOKUPS:
            _checked(run, answer._value)  # The arguments may have brought divisors of their own.
        return answer

    def _answer(self, name: str, question: Callable[[Any], object], arguments: Hashable) -> Any:
        run = self._run
        if not run.is_recorded:
            return seal(run, question(self._value))
        subject = self._in_the_region()

        def ask() -> object:
            answer = question(_fresh_copy(subject) if name in FOR_ALL_VALUES else subject)
            if isinstance(answer, sympy.Expr) and answer.free_symbols:
                run.record.is_plain &= _has_one_form(answer)  # Its roots may cancel later.
            return list(answer) if isinstance(answer, Iterator) else answer

        key = None if arguments is None else (_Same(subject), name, arguments)
        return seal(run, run.ask(name, ask, key))

    def _in_the_region(self) -> object:
        """A second chain or model gets the values that its parameters have in the first."""
        if not (self._is_outsider and self._run.is_recorded):
            return self._value
        if not isinstance(self._value, Model | MarkovChain):
            _give_up_on(self._run, "a law with parameters")
        self._run.note_ties(self._value._region.field.names)
        return self._run.ask("copy", partial(_fresh_copy, self._value), _Same(self._value))

    def __bool__(self) -> bool:
        return bool(self._value)

    def __matmul__(self, other: object) -> Any:
        return self._call("__matmul__", other)

    def __pow__(self, steps: object) -> Any:
        return self._call("__pow__", steps)

    def __eq__(self, other: Any) -> bool:
        value = self._value
        if isinstance(self, _ValuesStandIn) and isinstance(other, Mapping) and {*self} == {*other}:
            return all(self[state] == other[state] for state in self)
        are_chains = isinstance(value, MarkovChain) and isinstance(other, MarkovChain)
        if are_chains and self.states == other.states:
            return bool(self.matrix == other.matrix)
        return bool(self._opened("== on these results") == _open(self._run, other))

    def __copy__(self, _: object = None) -> StandIn:
        return self

    __deepcopy__ = __copy__

    def __reduce__(self) -> Any:
        return self._opened("pickle").__reduce_ex__(2)

    def __hash__(self) -> int:
        return hash(self._opened("a set or a dictionary of results"))

    def __str__(self) -> str:
        return str(self._opened("str"))

    def __repr__(self) -> str:
        return repr(self._opened("str"))

    def _opened(self, use: str) -> Any:
        if (self._is_outsider or self._run.record.has_parameters) and not self._run.is_over:
            self._run.refuse(use)
        return self._value


@Mapping.register
class _ValuesStandIn(StandIn):
    """One for a law or other values by state. `match` must know it for a mapping by its type."""

    __slots__ = ()
    __reversed__ = None

    def __getitem__(self, key: object) -> Any:
        return self._call("__getitem__", key)

    def __iter__(self) -> Iterator[Any]:
        yield from self._call("__iter__")

    def __len__(self) -> int:
        return len(self._value)

    def __contains__(self, key: object) -> bool:
        return bool(self._call("__contains__", key))


def _for_free_names(run: Run, region: Region, values: dict[str, Any]) -> dict[str, Any]:
    """`subs` solves for an eliminated name's value, which would move the names in that value."""
    for name in sorted(values.keys() & region.eliminated.keys()):
        formula = region.eliminated[name]
        if (other := 1 - formula).is_Symbol:  # p_01 may be 1 - p_00.
            values.setdefault(name_of(other), 1 - values[name])
        is_met = run.is_zero(substituted(formula, values) - values[name])
        if names_in(*values.values()) & region.field.names and not is_met:
            run.give_up(f"its `subs` varies {name}, which is fixed as {formula}")
    return values


def _give_up_on(run: Run, result: str) -> None:
    run.give_up(
        f"it uses {result} from outside the claim, which may be wrong at some values"
        + advice("work it out in the claim")
    )


def _symbols_in(value: Any) -> Iterator[str]:
    kind = type(value)
    if issubclass(kind, sympy.Basic | sympy.MatrixBase):
        yield from map(name_of, value.free_symbols)
    elif issubclass(kind, list | tuple | Set | dict):
        for part in value.values() if issubclass(kind, dict) else value:
            yield from _symbols_in(part)


def _fresh_copy(subject: Any) -> object:
    """It remembers no answer, so it gives side conditions."""
    return restricted(subject, subject._region)


class _Same:
    """A key that is equal only to one for the same object."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


def _key(argument: object) -> Hashable:
    """What tells one open argument from another. None if it can change, as a function can."""
    if isinstance(argument, list | tuple | dict):
        parts = tuple(map(_key, argument.items() if isinstance(argument, dict) else argument))
        return None if None in parts else (type(argument), parts)
    if isinstance(argument, Model | MarkovChain | StateValues):
        return _Same(argument)
    is_fixed = argument is None or isinstance(argument, str | float | Rational | sympy.Basic)
    return (type(argument), argument) if is_fixed else None


def seal(run: Run, value: Any) -> Any:
    """An answer of the library's, with each formula and each result in it sealed."""
    return _sealed_parts(value, partial(_seal_one, run))


def unsealed(value: Any) -> Any:
    """What a claim has stored, as the library gave it. One with no sealed part is not copied."""
    kind = type(value)
    if kind in (list, tuple, set, dict):
        parts = list(value.items() if kind is dict else value)
        opened = list(map(unsealed, parts))
        return value if all(map(operator.is_, parts, opened)) else kind(opened)
    return value._value if issubclass(type(value), Sealed | StandIn) else value


def seal_outsider(run: Run, value: Any, is_new: bool = False) -> Any:
    """The same for what no stand-in has answered. It `is_new` if the claim has just made it."""

    def seal_one(part: Any) -> Any:
        if isinstance(part, Model | MarkovChain | StateValues):
            return (_ValuesStandIn if isinstance(part, Mapping) else StandIn)(run, part, True)
        is_result = not (callable(part) or isinstance(part, Enum | LargestModulus | Enclosure))
        if is_result and package_of(part) == "exactgibbs" and run.is_recorded and not is_new:
            _give_up_on(run, f"a {type(part).__name__}")
        if isinstance(part, LargestModulus) and part._number.free_symbols:
            _give_up_on(run, "a modulus with parameters")
        if isinstance(part, sympy.Basic | sympy.MatrixBase):
            run.record.is_plain &= not (part.free_symbols or part.has(sympy.Float))
            run.record.has_asked |= bool(part.free_symbols)
            if any(symbol.is_Dummy for symbol in part.free_symbols):
                run.give_up("it uses a Dummy, but a parameter is known by its name; use a Symbol")
            if run.is_recorded and part.free_symbols and part.has(*_UNEVALUATED):
                run.give_up(f"it uses {part}; work that out beforehand with doit()")
        sealed = _seal_one(run, part, is_outsider=True)
        if _is_shared(part):
            run.readings.append((id(run.step), part, [sealed]))
        return sealed

    return _sealed_parts(value, seal_one)


def _sealed_parts(value: Any, seal_one: Callable[[Any], Any]) -> Any:
    kind = type(value)
    if kind in _LABELS or (kind is tuple and _LABELS.issuperset(map(type, value))):
        return value

    def each(part: Any) -> Any:
        return _sealed_parts(part, seal_one)

    if kind in (list, tuple, set, frozenset):
        return kind(map(each, value))
    if isinstance(value, tuple) and hasattr(kind, "_make"):
        return kind._make(map(each, value))
    if kind in (dict, MappingProxyType):  # A copy, as the other branches get the same answer.
        keys = (each(key) if isinstance(key, sympy.Expr) else key for key in value)
        return dict(zip(keys, map(each, value.values()), strict=True))
    if isinstance(value, Iterator):
        return map(each, value)
    if isinstance(value, ItemsView):
        return dict(map(each, value)).items()
    if isinstance(value, ValuesView):
        return dict(enumerate(map(each, value))).values()
    return seal_one(value)


def _seal_one(run: Run, value: Any, is_outsider: bool = False) -> Any:
    if isinstance(value, Chance):  # What the claim's own update rule is given.
        value = value.formula
    if isinstance(value, LargestModulus) and run.record.has_parameters:
        value = value.exact
    if isinstance(value, sympy.MatrixExpr) and not isinstance(value, sympy.MatrixBase):
        run.record.is_plain = False  # To SymPy, `Identity(2)` equals no table of numbers.
        value = value.as_explicit()
    if isinstance(value, sympy.MatrixBase):
        return SealedMatrix(run, value, is_outsider)
    if isinstance(value, sympy.Expr) and (_is_infinite(value) or value in (sympy.nan, sympy.zoo)):
        return value
    if isinstance(value, Boolean | sympy.Expr) and not isinstance(value, sympy.Lambda):
        return _held(run, value, is_outsider)
    package = package_of(value)
    if package not in ("sympy", "exactgibbs") or isinstance(value, Enum | tuple):
        return SealedObject(run, value) if isinstance(value, MethodType) else value
    if isinstance(value, sympy.Basic) and value.free_symbols - set(getattr(value, "gens", ())):
        run.refuse(f"a {type(value).__name__} with parameters")
    if package == "sympy" or callable(value) or isinstance(value, LargestModulus | Enclosure):
        return SealedObject(run, value)
    return (_ValuesStandIn if isinstance(value, Mapping) else StandIn)(run, value)


def _held(run: Run, value: Any, is_outsider: bool) -> Term | Condition:
    """A new term or condition. On numbers it is shared where SymPy's is, so that `is` agrees."""
    is_number, shared = isinstance(value, sympy.Expr), run.record.shared
    if shared is not None and not (is_number or value.free_symbols):
        with suppress(InputError):  # No field holds a logarithm.
            value = sympy.S(is_true_of_numbers(value))
    sealed = Term(run, value, is_outsider) if is_number else Condition(run, value)
    if shared is not None and _is_shared(value):
        sealed = shared.setdefault(value, sealed)
    run.record.held.append(sealed)
    return sealed


def _is_shared(value: object) -> bool:
    """SymPy has one object for each of these, so on plain numbers `is` finds them."""
    return id(value) in _SHARED_OBJECTS


def _is_infinite(value: sympy.Expr) -> bool:
    return value is sympy.S.Infinity or value is sympy.S.NegativeInfinity


def _open(run: Run, value: Any, floats: bool = False, use: str = "") -> Any:
    """An argument as the library takes it. The library reads floats in its own way.

    For a `use` that may be wrong on symbols, it must have no parameters.
    """
    if (kind := type(value)) in _LABELS:
        return value

    def each(part: Any) -> Any:
        return _open(run, part, floats, use)

    if kind is Condition:
        return bool(value)
    if issubclass(kind, Sealed | StandIn):
        if use and kind is Term and value._symbol is not None and value._symbol != value._value:
            run.give_up(f"it gives the symbol {value._symbol} to {use}")  # It may be a variable.
        own = _own(run, value)
        if use:
            return value._opened(use)
        return value._in_the_region() if issubclass(kind, StandIn) else own
    if kind in (list, tuple, set, frozenset):
        return kind(map(each, value))
    if isinstance(value, tuple) and hasattr(kind, "_make"):
        return kind._make(map(each, value))
    if isinstance(value, dict):
        return {_open_key(run, key, use): each(item) for key, item in value.items()}
    if isinstance(value, Iterator | ValuesView | ItemsView):
        return each(list(value))
    if isinstance(value, sympy.Expr | sympy.MatrixBase) or (floats and isinstance(value, float)):
        return as_sympy(run, value)
    if getattr(value, "dtype", None) == "O" and package_of(value) == "numpy":
        return each(value.tolist())
    if not callable(value) or isinstance(value, type):
        return value

    @wraps(value)
    def callback(*given: object, **named: object) -> object:
        return each(value(*seal(run, given), **seal(run, named)))

    return callback


def _open_key(run: Run, key: Any, use: str) -> Any:
    """A symbol is a name here, as in `subs`."""
    if use or type(key) is not Term or key._symbol is None:
        return _open(run, key, use=use)
    if key._symbol in run.symbols_as_keys:
        run.symbols_as_keys.remove(key._symbol)
    return key._symbol


def _own(run: Run, value: Any) -> Any:
    if value._run is not run and run.is_recorded:
        raise InputError("the claim keeps a value from one call to the next; it must not")
    return value._value


def as_sympy(run: Run, value: Any) -> Any:
    """A number, a formula or a matrix in SymPy's form, and None for anything else."""
    if type(value) in (Term, SealedMatrix):
        return _own(run, value)
    if type(value) in (int, Fraction):
        return sympy.Rational(value.numerator, value.denominator)
    if type(value) is SealedObject:
        value = value._value
    if isinstance(value, LargestModulus):
        value = value.exact
    if isinstance(value, sympy.MatrixBase):
        return value.applyfunc(partial(as_sympy, run))
    if isinstance(value, float | sympy.Float):
        run.record.is_plain = False
        number = float(value)
        if isinstance(value, sympy.Float) and (binary_precision(value) != 53 or value != number):
            return sympy.Rational(as_printed(value))  # It is none of Python's, as after `round`.
        return sympy.Rational(as_printed(number)) if math.isfinite(number) else sympy.S(number)
    if isinstance(value, sympy.Expr) and value not in (sympy.nan, sympy.zoo):
        if value.is_Number:
            return value
        region = run.record.region
        run.record.is_plain &= not value.free_symbols
        run.note_ties(names_in(value))
        spellings = {name_of(symbol): symbol for symbol in region.field.parameters}
        return _checked(run, substituted(value, {**spellings, **region.eliminated}))
    if isinstance(value, Rational | fmpq | fmpz):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    return None


def _checked(run: Run, formula: Any) -> Any:
    """A formula that no term has made must be defined, even if it cancels later."""
    for part in formula if formula.is_Matrix else [formula]:
        if part.has(sympy.zoo, sympy.nan):
            raise ZeroDivisionError("it divides by zero")
        if part.free_symbols and has_part(part, (sympy.Pow, sympy.Piecewise, sympy.log)):
            run.need(part, ANY)
    return formula


def as_boolean(run: Run, answer: Any, role: str = "claim") -> Boolean:
    """What a claim returns, as a SymPy Boolean. Proofs and searches both read it here.

    A list means all of its items, and so does a tuple or a set of conditions. Any other tuple or
    set, such as a chain's transient states, is true unless it is empty.
    """
    kind = type(answer)
    if kind is bool:
        return sympy.true if answer else sympy.false
    if kind is Condition:
        return _own(run, answer)
    if kind in (tuple, set, frozenset) and not _has_conditions(answer):
        return sympy.true if answer else sympy.false
    if kind in (list, tuple, set, frozenset):
        return sympy.And(*(as_boolean(run, part, role) for part in answer))
    if not _has_conditions(answer):
        name = "a number" if kind is Term or isinstance(answer, Number) else kind.__name__
        raise InputError(
            f"the {role} must give a condition: True or False, a comparison, or a list of them; "
            f"it gave {name}"
        )
    if not issubclass(kind, Boolean):
        return sympy.true if answer else sympy.false
    if answer.free_symbols or answer.has(sympy.Float):
        run.record.is_plain = False
    return answer


def _has_conditions(answer: Any) -> bool:
    kind = type(answer)
    if kind in (list, tuple, set, frozenset):
        return any(map(_has_conditions, answer))
    is_bool = kind.__name__ in ("bool", "bool_")  # Python's or NumPy's.
    return is_bool or kind is Condition or (issubclass(kind, Boolean) and not answer.is_Symbol)
