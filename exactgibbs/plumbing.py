"""Small additions to Python: signs, settings, lazy and fixed attributes, a paused collector."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

Value = TypeVar("Value")


def signum(number: Any) -> int:
    """1, -1 or 0, for a real number of any type."""
    if number > 0:
        return 1
    return -1 if number < 0 else 0


@contextmanager
def setting(variable: ContextVar[Any], value: Value) -> Iterator[Value]:
    """Give a context variable a value until the block ends."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


if TYPE_CHECKING:
    from functools import cached_property

    constant = property
else:

    class cached_property:
        """Computed once, and from then on an ordinary attribute.

        `functools.cached_property` will not do in Python 3.11: its lock is shared by all instances
        of a class, so threads that analyse different models wait for one another.
        """

        def __init__(self, compute: Callable[[object], object]) -> None:
            self.func, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            known = instance.__dict__
            if self._name in known:
                return known[self._name]
            return known.setdefault(self._name, self.func(instance))  # Of two threads, one wins.

    class constant(cached_property):
        """Computed once, and never assigned to: for the public members of immutable objects."""

        def __set__(self, instance: object, value: object) -> NoReturn:
            raise AttributeError(f"{self._name} cannot be changed")


__all__ = [
    "Immutable",
    "cached_property",
    "constant",
    "setting",
    "signum",
    "uncollected",
]


class Immutable:
    """No public attribute can be assigned or deleted. Private ones hold what is computed lazily."""

    if not TYPE_CHECKING:  # A type checker would take these to allow any attribute.

        def __setattr__(self, name: str, value: object) -> None:
            if name[0] != "_":
                raise AttributeError(f"{type(self).__name__}.{name} cannot be changed")
            object.__setattr__(self, name, value)

        def __delattr__(self, name: str) -> NoReturn:
            raise AttributeError(f"{type(self).__name__}.{name} cannot be changed")


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def uncollected(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function with the collector paused, and then leave it as it was.

    Each burst of allocations would start a walk over all of SymPy's objects, which took a quarter
    of the time on a chain of 10,000 states. Rows and fractions hold no cycles, so the walks find
    nothing.
    """

    @wraps(function)
    def paused(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if not gc.isenabled():
            return function(*arguments, **options)
        gc.disable()
        try:
            return function(*arguments, **options)
        finally:
            gc.enable()

    return paused
