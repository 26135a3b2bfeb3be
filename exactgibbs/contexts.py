"""Settings that hold inside a `with` block, for one thread or task."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Value = TypeVar("Value")


@contextmanager
def setting(variable: ContextVar[Any], value: Value) -> Iterator[Value]:
    """Give a context variable a value until the block ends."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)
