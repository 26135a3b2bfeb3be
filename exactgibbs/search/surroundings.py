"""Sealing all that a claim reads besides its argument: global names, closures and imports.

A claim is run as a copy whose names are looked up here. So a symbol is a term, a second chain is a
stand-in, and `sympy.Max` is a function on terms, wherever the claim or its helpers find them. The
user's classes and objects are copied in the same way. Python's and NumPy's own objects pass as they
are. Anything that is not known here bars a proof.
"""

from __future__ import annotations

import builtins
import inspect
from abc import ABCMeta
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from copy import copy
from functools import cached_property, lru_cache, partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

from sympy.logic.boolalg import Boolean

from exactgibbs.chains.core.values import StateValues
from exactgibbs.gibbs.subjects import Subject
from exactgibbs.search.plain_objects import (
    ATOMS,
    Stores,
    add_to,
    classes_in,
    contents,
    has_methods,
    is_plain,
)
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
    unsealed,
)
from exactgibbs.search.sympy_on_terms import ON_TERMS

_LAYOUT = names("__dict__ __weakref__ __slots__ __slotnames__ __abstractmethods__ _abc_impl")
"""Python makes these anew for a copy of a class."""
_LONGEST_COPY = 100
"""A search would copy a list for each member. A longer one most likely holds earlier results."""
_READS_ALL_ATTRIBUTES = names("__dict__ __getstate__ __reduce_ex__")


def answer_of(
    claim: Callable[[Any], object],
    subject: Subject,
    role: str,
    run: Run,
    stores: Stores | None = None,
) -> Boolean:
    """Call a claim or a premise with everything sealed."""
    surroundings = _Surroundings(run, stores or Stores())
    with surroundings.at_the_end:
        surroundings.note_labels(subject)
        return as_boolean(run, surroundings.seal(claim)(StandIn(run, subject)), role)


class _Surroundings:
    """Those of one run. Each object is sealed once, so a change to it lasts for the run."""

    def __init__(self, run: Run, stores: Stores) -> None:
        self.run, self._stores = run, stores
        self.at_the_end = ExitStack()
        """It hands back what the claim has stored."""
        self._copies: dict[int, tuple[object, Any]] = {}
        self._scopes: dict[int, dict[str, Any]] = {}
        self._label_classes: set[type] = set()
        self._copied_classes: dict[type, type] = {}
        self._unread: dict[int, dict[str, Any]] = {}
        """For each copy of an object, the original's attributes that are not sealed yet."""

    def note_labels(self, subject: Subject | StateValues) -> None:
        """A copy of a state would equal no state, so the classes of states are not copied."""
        if self.run.record.takes_any_object:
            return
        labels = subject if isinstance(subject, StateValues) else subject.states
        for kind in set(classes_in(labels)) - ATOMS:
            if has_methods(kind) or not set(kind.__mro__).isdisjoint(self._copied_classes.values()):
                self.run.refuse(f"states of the class {kind.__name__}", "use text or tuples")
            self._label_classes.update(kind.__mro__)

    def seal(self, value: Any) -> Any:
        kind = type(value)
        if kind in ATOMS or issubclass(kind, Sealed | StandIn | _Namespace):
            return value
        if id(value) not in self._copies:
            sealed = self._sealed(value)
            if type(sealed) in (Term, Condition):
                return sealed  # Each reading of a number is watched by itself.
            self._copies[id(value)] = value, sealed
        return self._copies[id(value)][1]

    def _sealed(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, list | dict | set | deque) and not self.run.is_recorded:
            return self._store(value)
        if kind is MethodType and package_of(value) not in ("sympy", "exactgibbs"):
            return MethodType(self.seal(value.__func__), self.seal(value.__self__))
        if kind in (MethodType, BuiltinMethodType) and not inspect.ismodule(value.__self__):
            with suppress(AttributeError):
                return getattr(self.seal(value.__self__), value.__name__)
        if kind in self._copied_classes or is_plain(value):
            return value
        if isinstance(value, ModuleType):
            return _Namespace(self, value)
        if kind in (list, tuple, set, frozenset):
            with self.run.as_one_reading():
                return kind(map(self.seal, value))
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return self.seal(kind)._make(self.seal(tuple(value)))
        if package_of(value) == "sympy" and callable(value) and value in ON_TERMS:
            return SealedObject(self.run, value, ON_TERMS[value])
        if package_of(value) in ("sympy", "exactgibbs"):
            if isinstance(value, Subject | StateValues):
                self.note_labels(value)
            return seal_outsider(self.run, value)
        if kind is FunctionType:
            return self._function(value)
        if is_plain(kind) and (holder := self._holder(value)) is not None:
            return holder
        is_label = kind in self._label_classes or (
            isinstance(value, type) and value in self._label_classes
        )
        if is_label:
            return value
        if self.run.record.takes_any_object:
            self.run.has_unsealed_objects = True
            return value
        with suppress(TypeError):  # Python cannot make such a copy.
            return self._class(value) if isinstance(value, type) else self._object(value)
        return _Namespace(self, value)

    def _holder(self, value: Any) -> Any:
        """A copy of one of Python's or NumPy's objects with sealed contents, or None."""
        kind = type(value)
        if kind is partial:
            return partial(
                self.seal(value.func), *self.seal(value.args), **self._items(value.keywords)
            )
        if kind in (staticmethod, classmethod):
            return kind(self.seal(value.__func__))
        if kind is property:
            return property(*map(self.seal, (value.fget, value.fset, value.fdel)))
        if package_of(kind) == "functools" and hasattr(value, "cache_clear"):
            return self._cached(value)
        if kind is cached_property:
            (sealed := copy(value)).func = self.seal(value.func)
        elif isinstance(value, dict):
            (sealed := copy(value)).clear()
            sealed.update(self._items(value))
            if isinstance(sealed, defaultdict):
                sealed.default_factory = self.seal(sealed.default_factory)
        elif kind.__name__ == "ndarray":
            sealed = value.copy()
            for k, entry in enumerate(self.seal(tuple(value.flat))):
                sealed.flat[k] = entry
        else:
            return None
        return sealed

    def _cached(self, original: Any) -> Callable[..., object]:
        """Terms are no keys, so it remembers only calls without them. A search keeps its cache."""
        function = self.seal(original.__wrapped__)
        remembering = lru_cache(None, typed=True)(function) if self.run.is_recorded else original

        def call(*given: object, **named: object) -> object:
            if not ATOMS.issuperset(classes_in((*given, *named.values()))):
                return function(*given, **named)
            answer = remembering(*given, **named)
            return answer if self.run.is_recorded else self.seal(answer)

        vars(call).update(cache_clear=remembering.cache_clear, cache_info=remembering.cache_info)
        return call

    def _store(self, store: Any) -> Any:
        """A search may collect its results there. Changes to a copy are handed back."""
        if self._stores.lends(store):
            return store
        if len(store) > _LONGEST_COPY or not is_plain(type(store)):
            self.run.has_unsealed_objects = True
            return store
        is_dict = isinstance(store, dict)
        (sealed := copy(store)).clear()
        add_to(sealed, self._items(store) if is_dict else map(self.seal, store))
        before = _entries(sealed)

        def hand_back() -> None:
            if list(map(id, before)) != list(map(id, _entries(sealed))):
                entries = self._originals(_entries(sealed))
                keys, values = entries[: len(sealed)], entries[len(sealed) :]
                store.clear()
                add_to(store, dict(zip(keys, values, strict=True)) if is_dict else keys)

        self.at_the_end.callback(hand_back)
        return sealed

    def _originals(self, values: list[Any]) -> list[Any]:
        known = {id(sealed): original for original, sealed in self._copies.values()}
        return [known[id(each)] if id(each) in known else unsealed(each) for each in values]

    def _class(self, kind: Any) -> type:
        """One that is written in Python, with members that are sealed when they are read."""
        bases = self.seal(kind.__bases__)
        members = {
            name: member
            for name, member in vars(kind).items()
            if name not in _LAYOUT and not inspect.ismemberdescriptor(member)
        }
        has_own_rules = not {type(each) for each in (kind, *bases)} <= {type, ABCMeta}
        if has_own_rules or "__module__" not in members or "__getattribute__" in members:
            raise TypeError(kind)

        def attribute(instance: object, name: str) -> Any:
            unread = self._unread.get(id(instance), {})
            for each in set(unread) if name in _READS_ALL_ATTRIBUTES else unread.keys() & {name}:
                value = unread.pop(each)
                if each not in object.__getattribute__(instance, "__dict__"):
                    object.__setattr__(instance, each, self.seal(value))
            return object.__getattribute__(instance, name)

        sealed: type = type(kind)(kind.__name__, bases, {"__getattribute__": attribute})
        self._copies |= {id(kind): (kind, sealed), id(sealed): (sealed, sealed)}
        self._copied_classes[sealed] = kind
        for name, member in members.items():
            is_needed_now = type(member) in ATOMS or inspect.isdatadescriptor(member)
            setattr(sealed, name, self.seal(member) if is_needed_now else _Member(self, member))
        return sealed

    def _object(self, value: object) -> object:
        """A copy whose attributes are sealed when they are read."""
        if (kind := self.seal(type(value))) is type(value) or type(kind) is _Namespace:
            raise TypeError(value)
        sealed = object.__new__(kind)
        state: Any = object.__getstate__(value)
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        self._unread[id(sealed)] = {**(attributes or {}), **slots}
        return sealed

    def _items(self, items: dict[Any, Any]) -> dict[Any, Any]:
        with self.run.as_one_reading():
            return {self.seal(key): self.seal(item) for key, item in items.items()}

    def _function(self, function: FunctionType) -> FunctionType:
        """The same code, with sealed names."""
        cells = function.__closure__ or ()
        unfilled = [c for c in cells if id(c) not in self._copies and self._needs_a_copy(c)]
        self._copies |= {id(cell): (cell, CellType()) for cell in unfilled}
        closure = tuple(self._copies.get(id(cell), (cell, cell))[1] for cell in cells)
        scope = self._scope(function.__globals__)
        sealed = FunctionType(function.__code__, scope, function.__name__, closure=closure)
        self._copies[id(function)] = function, sealed  # It may call itself.
        for cell in unfilled:
            self._fill(cell, self._copies[id(cell)][1])
        readings = len(self.run.readings)
        sealed.__defaults__ = self.seal(function.__defaults__)
        sealed.__kwdefaults__ = self._items(function.__kwdefaults__ or {})
        del self.run.readings[readings:]  # A default often goes unused.
        sealed.__dict__ = self._items(vars(function)) if self.run.is_recorded else vars(function)
        return sealed

    def _needs_a_copy(self, cell: CellType) -> bool:
        """In a search each does that is not empty, as the claim may store a term there."""
        return not is_plain(cell) if self.run.is_recorded else bool(contents(cell))

    def _fill(self, cell: CellType, sealed: CellType) -> None:
        sealed.cell_contents = before = self.seal(cell.cell_contents)

        def hand_back() -> None:
            if sealed.cell_contents is not before:
                [cell.cell_contents] = self._originals([sealed.cell_contents])

        if not self.run.is_recorded:
            self.at_the_end.callback(hand_back)

    def _scope(self, module: dict[str, Any]) -> dict[str, Any]:
        """Global names with none of their own, so Python asks `__builtins__` for each."""
        if id(module) not in self._scopes:
            scope = self._scopes[id(module)] = {"__builtins__": _SealedNames(self, module)}
            self.at_the_end.callback(self._keep_assignments, module, scope)
        return self._scopes[id(module)]

    def _keep_assignments(self, module: dict[str, Any], scope: dict[str, Any]) -> None:
        """Those made under `global`. In a proof a term stays one, which no later run accepts."""
        for name in scope.keys() - {"__builtins__"}:
            value = [scope[name]]
            [module[name]] = value if self.run.is_recorded else self._originals(value)


def _entries(store: Any) -> list[object]:
    return [*store, *store.values()] if isinstance(store, dict) else list(store)


class _Member:
    """One of a copied class."""

    def __init__(self, surroundings: _Surroundings, original: object) -> None:
        self._surroundings, self._original = surroundings, original

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        member = self._surroundings.seal(self._original)
        if type(member) is _Namespace and hasattr(type(self._original), "__get__"):
            self._surroundings.run.refuse(f"a {type(self._original).__name__}", "use a method")
        return member.__get__(instance, owner) if hasattr(type(member), "__get__") else member


class _Type:
    """Python's `type`, which sees through a seal."""

    def __init__(self, surroundings: _Surroundings) -> None:
        self._surroundings = surroundings

    def __call__(self, value: Any, *definition: Any) -> Any:
        if not issubclass(type(value), Sealed | StandIn | _Namespace):
            return type(value, *definition)
        is_namespace = type(value) is _Namespace
        return self._surroundings.seal(value.__class__ if is_namespace else type_of(value))

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, type)


class _SealedNames(dict[str, Any]):
    """A module's global names and Python's built-in ones, each sealed when it is read."""

    def __init__(self, surroundings: _Surroundings, module: dict[str, Any]) -> None:
        super().__init__(__import__=self._import)
        self._surroundings, self._module = surroundings, module

    def __missing__(self, name: str) -> Any:
        if name in self._module:
            return self._surroundings.seal(self._module[name])
        if name == "type":
            return _Type(self._surroundings)
        if name == "globals":
            self._surroundings.run.refuse("globals()", "write the name itself")
        return vars(builtins)[name]

    def _import(self, name: str, _: object = None, *others: Any) -> Any:
        return self._surroundings.seal(builtins.__import__(name, self._module, *others))


class _Namespace:
    """A module, or a class or an object that has no copy. It has sealed attributes, and no more."""

    __slots__ = ("__object", "__surroundings")

    def __init__(self, surroundings: _Surroundings, value: object) -> None:
        self.__surroundings, self.__object = surroundings, value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        kind = self.__surroundings.seal(type(self.__object))
        return kind if issubclass(type(kind), type) else type(self.__object)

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
        if isinstance(self.__object, type) or not callable(self.__object):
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
    __reduce_ex__ = __refuse
