"""Sealing all that a claim reads besides its argument: global names, closures and imports.

A claim is run as a copy whose names are looked up here. So a symbol is a term, a second chain is a
stand-in, and `sympy.Max` is a function on terms, wherever the claim or its helpers find them.
Python's and NumPy's own objects pass as they are. Anything that is not known here bars a proof.
"""

from __future__ import annotations

import builtins
import gc
import inspect
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from enum import Enum, EnumType
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

from sympy.logic.boolalg import Boolean

from exactgibbs.gibbs.subjects import Subject
from exactgibbs.search.records import Run, names
from exactgibbs.search.sealed import (
    Condition,
    Sealed,
    SealedObject,
    StandIn,
    Term,
    as_boolean,
    package_of,
    seal_outsider,
    type_of,
)
from exactgibbs.search.sympy_on_terms import ON_TERMS

_LOADERS = names("""
    builtins gc importlib _frozen_importlib inspect pickle _pickle pkgutil runpy shelve sys
""")
"""Python's own modules that hand out objects from anywhere."""
_PLAIN_PACKAGES = (sys.stdlib_module_names | names("flint numpy scipy")) - _LOADERS
_ATOMS = frozenset({type(None), bool, int, float, str})


def answer_of(claim: Callable[[Any], object], subject: Subject, role: str, run: Run) -> Boolean:
    """Call a claim or a premise with everything sealed."""
    surroundings = _Surroundings(run)
    try:
        return as_boolean(run, surroundings.seal(claim)(StandIn(run, subject)), role)
    finally:
        surroundings.keep_assignments()


class _Surroundings:
    """Those of one run. Each object is sealed once, so a change to it lasts for the run."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._copies: dict[int, tuple[object, Any]] = {}
        self._scopes: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}

    def seal(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS or issubclass(kind, Sealed | StandIn | _Namespace):
            return value
        if id(value) not in self._copies:
            sealed = self._sealed(value)
            if type(sealed) in (Term, Condition):
                return sealed  # Each reading of a number is watched by itself.
            self._copies[id(value)] = value, sealed
        return self._copies[id(value)][1]

    def _sealed(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, dict, set) and not self.run.is_recorded:
            return value  # A search may collect its results there.
        if kind in (MethodType, BuiltinMethodType) and not inspect.ismodule(value.__self__):
            with suppress(AttributeError):
                return getattr(self.seal(value.__self__), value.__name__)
        if _is_plain(value, set()):
            return value
        if isinstance(value, ModuleType):
            return _Namespace(self, value)
        if kind in (list, tuple, set, frozenset):
            return kind(map(self.seal, value))
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return kind._make(map(self.seal, value))
        if package_of(value) == "sympy" and callable(value) and value in ON_TERMS:
            return SealedObject(self.run, value, ON_TERMS[value])
        if package_of(value) in ("sympy", "exactgibbs"):
            return seal_outsider(self.run, value)
        if kind is FunctionType:
            return self._function(value)
        if kind is partial:
            return partial(
                self.seal(value.func), *self.seal(value.args), **self._items(value.keywords)
            )
        if package_of(kind) == "functools" and hasattr(value, "__wrapped__"):  # It is cached.
            return self.seal(value.__wrapped__)
        if isinstance(value, dict) and _is_plain(kind, set()):
            (sealed := copy(value)).clear()
            sealed.update(self._items(value))
            return sealed
        if self.run.record.takes_any_object:
            return value
        return _Namespace(self, value)

    def _items(self, items: dict[Any, Any]) -> dict[Any, Any]:
        return {self.seal(key): self.seal(item) for key, item in items.items()}

    def _function(self, function: FunctionType) -> FunctionType:
        """The same code, with sealed names."""
        cells = function.__closure__ or ()
        unfilled = [c for c in cells if id(c) not in self._copies and not _is_plain(c, set())]
        self._copies |= {id(cell): (cell, CellType()) for cell in unfilled}
        closure = tuple(self._copies.get(id(cell), (cell, cell))[1] for cell in cells)
        scope = self._scope(function.__globals__)
        sealed = FunctionType(function.__code__, scope, function.__name__, closure=closure)
        self._copies[id(function)] = function, sealed  # It may call itself.
        for cell in unfilled:
            self._copies[id(cell)][1].cell_contents = self.seal(cell.cell_contents)
        sealed.__defaults__ = self.seal(function.__defaults__)
        sealed.__kwdefaults__ = self._items(function.__kwdefaults__ or {})
        sealed.__dict__ = self._items(vars(function))
        return sealed

    def _scope(self, module: dict[str, Any]) -> dict[str, Any]:
        """Global names with none of their own, so Python asks `__builtins__` for each."""
        if id(module) not in self._scopes:
            self._scopes[id(module)] = module, {"__builtins__": _Names(self, module)}
        return self._scopes[id(module)][1]

    def keep_assignments(self) -> None:
        """Those made under `global`."""
        for module, scope in self._scopes.values():
            module.update({name: scope[name] for name in scope.keys() - {"__builtins__"}})


class _Names(dict[str, Any]):
    """A module's global names and Python's built-in ones, each sealed when it is read."""

    def __init__(self, surroundings: _Surroundings, module: dict[str, Any]) -> None:
        super().__init__(__import__=self._import)
        self._surroundings, self._module = surroundings, module

    def __missing__(self, name: str) -> Any:
        if name in self._module:
            return self._surroundings.seal(self._module[name])
        if name == "type":
            return lambda value: self._surroundings.seal(type_of(value))
        return vars(builtins)[name]

    def _import(self, name: str, _: object = None, *others: Any) -> Any:
        return self._surroundings.seal(builtins.__import__(name, self._module, *others))


class _Namespace:
    """A module, or a class or an object of the user's. It has sealed attributes, and no more."""

    __slots__ = ("__object", "__surroundings")

    def __init__(self, surroundings: _Surroundings, value: object) -> None:
        self.__surroundings, self.__object = surroundings, value

    def __getattr__(self, name: str) -> Any:
        seal, owner = self.__surroundings.seal, self.__object
        if isinstance(owner, ModuleType):
            return seal(getattr(owner, name))
        if hasattr(type(owner), "__getattr__"):
            self.__refuse()
        member = inspect.getattr_static(owner, name)
        if isinstance(member, staticmethod):
            return seal(member.__func__)
        is_bound = not isinstance(owner, type) and name not in getattr(owner, "__dict__", ())
        if isinstance(member, FunctionType):
            return partial(seal(member), self) if is_bound else seal(member)
        if is_bound and isinstance(member, property):
            return seal(member.fget)(self)
        if hasattr(type(member), "__get__") and not inspect.ismemberdescriptor(member):
            self.__refuse()
        return seal(getattr(owner, name))

    def __call__(self, /, *given: object, **named: object) -> Any:
        if isinstance(self.__object, type):
            self.__refuse()
        return self.__getattr__("__call__")(*given, **named)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_Namespace__"):
            self.__refuse()
        object.__setattr__(self, name, value)

    def __refuse(self, *_: object) -> NoReturn:
        owner = self.__object
        name = getattr(owner, "__name__", f"an object of the class {type(owner).__name__}")
        self.__surroundings.run.refuse(name, "use functions, lists and dictionaries")

    __eq__ = __hash__ = __bool__ = __repr__ = __len__ = __iter__ = __getitem__ = __refuse
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __instancecheck__ = __refuse
    __add__ = __sub__ = __mul__ = __matmul__ = __truediv__ = __pow__ = __neg__ = __refuse
    __radd__ = __rsub__ = __rmul__ = __rmatmul__ = __rtruediv__ = __enter__ = __exit__ = __refuse


def _is_plain(value: Any, seen: set[int]) -> bool:
    """Whether it is a label, an error's class, or Python's or NumPy's own and holds no other."""
    kind = type(value)
    if kind in _ATOMS or issubclass(kind, Sealed | StandIn) or id(value) in seen:
        return True
    seen.add(id(value))
    if issubclass(kind, Enum):
        return _is_plain(value.value, seen)
    if issubclass(kind, EnumType):
        return all(_is_plain(member, seen) for member in value)
    if issubclass(kind, type) and issubclass(value, BaseException):
        return True
    package = package_of(value)
    is_built_in = package == "builtins" and kind is not ModuleType
    return (is_built_in or package in _PLAIN_PACKAGES) and all(
        _is_plain(part, seen) for part in _contents(value)
    )


def _contents(value: Any) -> Iterable[object]:
    """What one of Python's or NumPy's objects may have been given to keep."""
    home = sys.modules.get(getattr(value, "__module__", ""))
    is_exported = getattr(home, getattr(value, "__name__", ""), None) is value
    if is_exported or isinstance(value, type | ModuleType):
        return ()
    if isinstance(value, FunctionType):
        return value.__closure__ or ()
    has_objects = hasattr(value, "flat") and value.dtype == "O"
    return value.flat if has_objects else gc.get_referents(value)
