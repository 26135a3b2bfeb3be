"""Running a claim on symbols, and noticing each step that is right only for almost all values.

A claim is Python. Given a model with parameters, it may take a rank, compare with `!=`, or divide
by something that then cancels, and what it returns shows no trace of that. So every call that it
makes into SymPy or this library is watched. A call is one of three kinds:

- *pointwise*: putting numbers in before it or after it gives the same. These are listed here.
- pointwise *if* something is not zero or not negative. That is noted, to be proved with the claim.
- any other, which is a *doubt*. A claim with a doubt can be refuted, but is never proved.
"""

from __future__ import annotations

import dis
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any, TypeVar

import sympy

from exactgibbs.algebra.regions.constraints import NONNEGATIVE, NONZERO, Constraint, Signs
from exactgibbs.algebra.regions.decisions import Proviso, provided_that, provisos
from exactgibbs.algebra.regions.region import Region
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.values import StateValues
from exactgibbs.errors import (
    ExactGibbsError,
    NeedsValuesError,
    NoLimitError,
    NotUniqueError,
    UndefinedSliceError,
    UnknownStateError,
)
from exactgibbs.gibbs.compatibility import Verdict
from exactgibbs.gibbs.model import Model
from exactgibbs.gibbs.subjects import region_of

Result = TypeVar("Result")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_POINTWISE_IN_SYMPY = _names("""
    __add__ __radd__ __sub__ __rsub__ __mul__ __rmul__ __neg__ __pos__ __abs__ __matmul__
    __rmatmul__ __lt__ __le__ __gt__ __ge__ __and__ __rand__ __or__ __ror__ __xor__ __invert__
    __rshift__ __lshift__ __getitem__ __setitem__ __iter__ __len__ __init__ sympify _sympify
    _op_priority Add Mul prod Abs sign Max Min exp tanh cosh sinh Piecewise And Or Not Xor Nand Nor
    Implies Equivalent ITE Equality Unequality GreaterThan LessThan StrictGreaterThan
    StrictLessThan Relational expand factor cancel together simplify MutableDenseMatrix
    ImmutableDenseMatrix shape rows cols T transpose trace det adjugate dot multiply_elementwise
    tolist flat row col diag diagonal reshape row_join col_join hstack vstack extract applyfunc
    as_mutable as_immutable copy
""")
_ABOUT_FORMULAS = _names("diff subs parameters")
"""These have no meaning on numbers, so a claim that uses them is run on symbols alone."""

_FIXED_BY_THE_SUPPORT = _names("""
    __init__ __iter__ __len__ __contains__ __getattr__ __getitem__ keys items values states
    variables names signature conditionals matrices is_pair undefined_slices support
    communicating_classes recurrent_classes periods cyclic_classes transient_states absorbing_states
    canonical_form is_irreducible is_aperiodic is_regular is_absorbing is_ergodic
    stationary_distributions residue_limits paired_classes paired_laws class_12 class_21
    compatibility classes second_eigenvalue_modulus
""")
"""Answers that are not plain formulas, and are the same wherever the zeros are."""
_FOR_ALL_VALUES = _names("is_reversible is_stationary peskun_dominates __eq__")
"""Questions whose yes holds at all values. Their no holds where its provisos do."""
_OVER_A_VARIANCE = _names("autocorrelation integrated_time")
"""One of their provisos is that the variance, which may have cancelled, is not zero."""
_HANDING_OVER = threading.Thread.start.__code__, Future.result.__code__
"""Only the claim's own thread is watched."""
_OPEN_VERDICTS = Verdict.DEPENDS_ON_PARAMETERS, Verdict.UNDECIDED
_ERRORS_OF_THE_SUPPORT = NoLimitError, NotUniqueError, UndefinedSliceError, UnknownStateError


class Watch:
    """What the runs of a claim took for granted."""

    def __init__(self) -> None:
        self.needs: list[tuple[sympy.Expr, Signs]] = []
        """Expressions, and the signs that they must have for the result to be right."""
        self.doubts: list[str] = []
        """The calls into SymPy, on symbols, that were not pointwise."""
        self.doubted_answers: list[str] = []
        """The same for the library, and for `is`. Without parameters they are beyond doubt."""
        self.regions: list[Region] = []
        """Those of the chains and laws that it made. Their answers hold on the generic parts."""
        self.provisos: list[Proviso] = []
        """Where the library's answers "no" are right."""
        self.needs_symbols = False
        self._file = ""
        """The one that the claim is written in."""

    def run(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call the function, and watch it."""
        earlier = sys.gettrace()
        with _truth_tests_visible(), _noting_provisos() as self._all_provisos:
            sys.settrace(self._on_call)
            try:
                return _call(function, arguments)
            finally:
                sys.settrace(earlier)

    def ask(self, name: str, question: Callable[[], Result]) -> Result:
        """Put a question to the library on behalf of a claim that is not Python."""
        with _noting_provisos() as relied_on:
            answer = question()
        self._note_answer(name, answer, relied_on)
        return answer

    def _note_answer(self, name: str, answer: object, relied_on: Sequence[Proviso] = ()) -> None:
        is_denial = name in _FOR_ALL_VALUES and answer is False and relied_on
        if isinstance(answer, Model | MarkovChain | StateValues):
            region = answer.region if isinstance(answer, StateValues) else region_of(answer)
            if region not in self.regions:
                self.regions.append(region)
        elif is_denial or (name in _OVER_A_VARIANCE and isinstance(answer, sympy.Expr)):
            self.provisos += relied_on
        elif not _is_pointwise_answer(name, answer):
            self.doubted_answers.append(name)
        self.needs_symbols |= name in _ABOUT_FORMULAS

    def _on_call(self, frame: FrameType, event: str, _: object) -> Callable[..., Any] | None:
        if _role(frame.f_back) in _TRUSTED:
            return None
        if frame.f_code in _HANDING_OVER and _is_called_by_the_claim(frame):
            self.doubts.append("another thread or process")
        role = _role(frame)
        if role is _Role.CLAIM:  # Other files may be z3's, or a finalizer's.
            self._file = self._file or frame.f_code.co_filename
            if frame.f_code.co_filename == self._file and _tests_identity(frame.f_code):
                self.doubted_answers.append("`is`")
        if role not in _TRUSTED:
            return None
        if not _is_called_by_the_claim(frame) or frame.f_code.co_name == "<module>":
            return None
        if role is _Role.SYMPY or frame.f_code is _is_not_zero.__code__:
            self._note_call(*_name_and_arguments(frame))
            return None
        frame.f_trace_lines = False
        return partial(self._in_library, len(self._all_provisos), False)

    def _in_library(
        self, earlier: int, is_refusing: bool, frame: FrameType, event: str, value: Any
    ) -> object:
        """Follow a call to its end. One that an error ends returns None."""
        name, arguments = _name_and_arguments(frame)
        if event == "exception" and isinstance(value[1], _ERRORS_OF_THE_SUPPORT):
            return partial(self._in_library, earlier, True)
        if event == "return" and not (is_refusing and value is None):
            self._note_answer(name, value, self._all_provisos[earlier:])
            if name == "__init__" and isinstance(arguments[0], Model | MarkovChain | StateValues):
                self._note_constructed(arguments[0])
        elif event == "exception" and isinstance(value[1], ExactGibbsError):
            self.doubted_answers.append(f"an error of {name}")
        return frame.f_trace

    def _note_constructed(self, made: Model | MarkovChain | StateValues) -> None:
        if vars(made):  # It is empty if the constructor raised an error.
            self._note_answer("__init__", made)

    def _note_call(self, name: str, arguments: Sequence[Any]) -> None:
        """Judge a call into SymPy."""
        self.needs_symbols |= name in _ABOUT_FORMULAS
        if name in _POINTWISE_IN_SYMPY | _ABOUT_FORMULAS or not _holds_symbols(arguments):
            return
        match name, arguments:
            case ("__truediv__", [_, divisor]) | ("__rtruediv__" | "_is_not_zero", [divisor, *_]):
                self._need(divisor, NONZERO)
            case "inv", [matrix, *_]:
                self._need(matrix.det(), NONZERO)
            case "sqrt", [radicand, *_]:
                self._need(radicand, NONNEGATIVE)
            case "__pow__" | "Pow", [base, exponent, *_] if _is_fraction(exponent):
                is_matrix = isinstance(base, sympy.MatrixBase)
                if exponent < 0:
                    self._need(base.det() if is_matrix else base, NONZERO)
                if exponent.denominator > 1:
                    self._need(base, NONNEGATIVE)
            case "__eq__" | "__ne__", [left, right]:
                self._note_comparison(left, right)
            case _:
                self.doubts.append(name)

    def _note_comparison(self, left: Any, right: Any) -> None:
        """Python's `==` tells formulas apart, even at values where they are equal."""
        if left == right or right is None or isinstance(right, str):
            return
        if isinstance(left, sympy.MatrixBase) or isinstance(right, sympy.MatrixBase):
            self.doubts.append("== on matrices")
        elif not all(isinstance(side, sympy.Expr | int | Fraction) for side in (left, right)):
            self.doubts.append("==")
        elif sympy.oo not in (left, right):
            self._need(left - right, NONZERO)

    def _need(self, value: Any, signs: Signs) -> None:
        if isinstance(value, sympy.MatrixBase):
            self.doubts.append("a function of a matrix")
        elif isinstance(value, sympy.Expr):
            self.needs.append((value, signs))


@contextmanager
def _noting_provisos() -> Iterator[list[Proviso]]:
    """Collect them. If the library stops for want of values, pass on the last, which may be why."""
    noted: list[Proviso] = []
    try:
        with provisos() as noted:
            yield noted
    except NeedsValuesError:
        for field, constraint in noted[-1:]:
            provided_that(field, Constraint(constraint.polynomial, NONZERO))
            provided_that(field, constraint)
        raise


def _is_pointwise_answer(name: str, answer: object) -> bool:
    if answer is None and name == "balance_violation":
        return True
    if isinstance(answer, Verdict):
        return name == "verdict" and answer not in _OPEN_VERDICTS
    if name in _FOR_ALL_VALUES:
        return answer is True or answer is NotImplemented
    is_formula = isinstance(answer, sympy.Basic | sympy.MatrixBase)
    return is_formula or name in _FIXED_BY_THE_SUPPORT | _ABOUT_FORMULAS


def _is_fraction(number: object) -> bool:
    return isinstance(number, int | Fraction | sympy.Rational)


def _holds_symbols(value: object) -> bool:
    """Whether a value may depend on a parameter. What cannot be looked into is taken to."""
    if isinstance(value, sympy.Basic | sympy.MatrixBase):
        return bool(value.free_symbols)
    if isinstance(value, dict):
        return _holds_symbols([*value, *value.values()])
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_holds_symbols, value))
    if inspect.isfunction(value):  # SymPy's own are the defaults of its arguments.
        return not value.__module__.startswith("sympy.")
    return not (value is None or isinstance(value, int | float | Fraction | str | type | range))


def _name_and_arguments(frame: FrameType) -> tuple[str, list[Any]]:
    """What was called: a function, a lazy attribute, or a class in place of its `__new__`."""
    names, more, keywords, values = inspect.getargvalues(frame)
    arguments: list[Any] = [values.get(name) for name in names] + list(values.get(more or "", ()))
    arguments += values.get(keywords or "", {}).values()
    name = frame.f_code.co_name
    if name == "__get__" and (compute := getattr(arguments[0], "func", None)):
        name = compute.__name__
    elif name == "wrapper" and "func" in values:  # SymPy's cache.
        name = values["func"].__name__
    if name == "__new__" and isinstance(arguments[0], type):
        name = arguments.pop(0).__name__
    return name, arguments


@lru_cache(maxsize=256)
def _tests_identity(code: CodeType) -> bool:
    """Whether code has a test such as `x is S.Zero`, which calls nothing that could be watched.

    No formula is ever a literal, infinity or a verdict.
    """
    for operand, operation in pairwise(dis.get_instructions(code)):
        name = str(operand.argval) if operand.opname == "LOAD_ATTR" else ""
        is_harmless = operand.opname == "LOAD_CONST" or name == "oo" or name in Verdict.__members__
        if operation.opname == "IS_OP" and not is_harmless:
            return True
    return any(_tests_identity(inner) for inner in code.co_consts if isinstance(inner, CodeType))


# Whose code a frame runs


class _Role(Enum):
    SYMPY = auto()
    LIBRARY = auto()
    GO_BETWEEN = auto()
    """It acts for whoever called it, as `sum`, a decorator or NumPy's `dot` does."""
    CLAIM = auto()


_TRUSTED = _Role.SYMPY, _Role.LIBRARY
_DECORATORS = _names("""
    sympy.core.decorators sympy.utilities.decorator exactgibbs.budget exactgibbs.collector
""")
_roles: dict[str, _Role] = {}


def _call(function: Callable[..., Result], arguments: Sequence[object]) -> Result:
    """Whatever this calls is the claim, wherever it was defined."""
    return function(*arguments)


def _role(frame: FrameType | None) -> _Role:
    if frame is None or frame.f_code is _call.__code__:
        return _Role.CLAIM
    file = frame.f_code.co_filename
    if file in _roles:
        return _roles[file]
    module = str(frame.f_globals.get("__name__"))
    package = module.partition(".")[0]
    if file.startswith("<doctest"):
        role = _Role.CLAIM
    elif module in _DECORATORS or package in {*sys.stdlib_module_names, "numpy", "mpmath"}:
        role = _Role.GO_BETWEEN
    else:
        role = {"sympy": _Role.SYMPY, "exactgibbs": _Role.LIBRARY}.get(package, _Role.CLAIM)
    if not file.startswith("<"):  # Generated code, such as a dataclass's, shares one name.
        _roles[file] = role
    return role


def _is_called_by_the_claim(frame: FrameType) -> bool:
    caller = frame.f_back
    while caller and _role(caller) is _Role.GO_BETWEEN:
        caller = caller.f_back
    return _role(caller) is _Role.CLAIM


# `if a - b:` calls nothing, since SymPy leaves an expression's truth to Python's default. While a
# claim runs, that default is a method that can be watched. It changes no result, in any thread.

_lock = threading.Lock()
_running = 0


def _is_not_zero(expression: sympy.Expr) -> bool:
    return True


@contextmanager
def _truth_tests_visible() -> Iterator[None]:
    global _running
    with _lock:
        _running += 1
        sympy.Expr.__bool__ = _is_not_zero
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                del sympy.Expr.__bool__
