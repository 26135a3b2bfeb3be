"""The objects that a claim may use as they are, since no SymPy formula can come out of them."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Iterator
from enum import Enum, EnumType
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from exactgibbs.search.records import names
from exactgibbs.search.sealed import Sealed, StandIn, package_of, unsealed

_LOADERS = names("""
    builtins gc importlib _frozen_importlib inspect pickle _pickle pkgutil runpy shelve sys
""")
"""Python's own modules that hand out objects from anywhere."""
_PLAIN_PACKAGES = (sys.stdlib_module_names | names("flint networkx numpy pandas scipy")) - _LOADERS
ATOMS = frozenset({type(None), bool, int, float, str})
_METHODS = FunctionType, staticmethod, classmethod, property, cached_property


def is_plain(value: Any, seen: set[int] | None = None) -> bool:
    """Whether it is a label, an error's class, or Python's or NumPy's own and holds no other."""
    kind, seen = type(value), set() if seen is None else seen
    if kind in ATOMS or issubclass(kind, Sealed | StandIn) or id(value) in seen:
        return True
    seen.add(id(value))
    if issubclass(kind, Enum):
        return is_plain(value.value, seen) and not has_methods(kind)
    if issubclass(kind, EnumType):
        return all(is_plain(member, seen) for member in value)
    if issubclass(kind, type) and issubclass(value, BaseException):
        return True
    package = package_of(value)
    is_built_in = package == "builtins" and kind is not ModuleType
    return (is_built_in or package in _PLAIN_PACKAGES) and all(
        is_plain(part, seen) for part in contents(value)
    )


def has_methods(kind: type) -> bool:
    """Whether the user has given it any, other than those that Python calls, such as `__str__`."""
    own = (each for each in kind.__mro__ if package_of(each) not in _PLAIN_PACKAGES)
    members = (m for each in own for name, m in vars(each).items() if not name.startswith("_"))
    is_known = package_of(kind) in ("sympy", "exactgibbs")
    return not is_known and any(isinstance(member, _METHODS) for member in members)


def classes_in(labels: Iterable[object]) -> Iterator[type]:
    """Those of some labels and of their parts."""
    for label in labels:
        if type(label) not in (tuple, frozenset):
            yield type(label)
        if issubclass(type(label), tuple | frozenset):
            yield from classes_in(label)  # type: ignore[arg-type]


def contents(value: Any) -> Iterable[object]:
    """What one of Python's or NumPy's objects may have been given to keep."""
    home = sys.modules.get(getattr(value, "__module__", ""))
    is_exported = getattr(home, getattr(value, "__name__", ""), None) is value
    if is_exported or isinstance(value, type | ModuleType):
        return ()
    if isinstance(value, FunctionType):
        return value.__closure__ or ()
    has_objects = hasattr(value, "flat") and value.dtype == "O"
    return value.flat if has_objects else gc.get_referents(value)


class Stores:
    """The lists, sets and dictionaries that the claims of one search have read.

    Those with nothing to seal are lent as they are, since a copy for each member would be slow.
    """

    def __init__(self) -> None:
        self._read: dict[int, tuple[Any, bool]] = {}

    def lends(self, store: Any) -> bool:
        if id(store) not in self._read:
            self._read[id(store)] = store, is_plain(store)
        return self._read[id(store)][1]

    def close(self) -> None:
        """Unseal what the claims have put there."""
        for store, _ in list(self._read.values()):
            entries = dict(store) if isinstance(store, dict) else list(store)
            if (opened := unsealed(entries)) is not entries:
                store.clear()
                add_to(store, opened)


def add_to(store: Any, entries: Iterable[Any]) -> None:
    (store.update if isinstance(store, dict | set) else store.extend)(entries)
