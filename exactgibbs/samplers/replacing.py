"""Putting followed draws in place of real ones for the length of a `with` block.

Every `random.Random` is followed through its class. NumPy's generators cannot be changed, so the
references to them are: those in the modules of random numbers, and those that the step can reach.
That search may miss some. So every generator in the process is watched too, and a real draw from
any of them is refused.

The step holds SymPy's own symbols, wherever it likes, and SymPy answers `a == b` as if no values
could tie them. So the tests of formulas are replaced too, for the step's own lines and no others.
"""

from __future__ import annotations

import gc
import math
import operator
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from functools import partial
from hashlib import sha256
from inspect import getattr_static
from itertools import compress, count, pairwise, product
from numbers import Number
from threading import RLock, get_ident
from types import CellType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
import sympy
from sympy.core.random import _assumptions_rng
from sympy.core.relational import Relational

from exactgibbs.samplers import generators
from exactgibbs.samplers.draws import Draws, Uniforms, is_library, line_of

ReplacedFunction = Callable[..., Any]

_FOLLOWED = "random", "_randbelow", "getrandbits", "choices", "sample", "binomialvariate"
_CONTINUOUS = "gauss", "normalvariate", "betavariate", "gammavariate", "vonmisesvariate"
_BIT_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"
_NEVER_SEARCHED = {"exactgibbs", "sympy", "logging", "threading", "_pytest", "matplotlib"}
_METHODS: dict[type, type] = {
    np.random.Generator: generators.Generator,
    np.random.RandomState: generators.RandomState,
}
_SPARE, _OLD_SPARE = np.random.default_rng(), np.random.RandomState()
_SPARE_OF_PYTHON = random.Random()
"""The real generators behind the stand-ins that replace none."""
_LONGEST_LAG = 4096
"""Two generators are compared for so many of their next words."""
_FAR_ON = 10**8
_WITH_EQUALITY = sympy.Integer, sympy.Rational, sympy.Float, sympy.Number, sympy.Expr
"""Subclasses come first, so that none inherits a replacement."""
_INHERITED = object()
_one_at_a_time = RLock()


def _switch(draws: Draws, real: ReplacedFunction, followed: ReplacedFunction) -> ReplacedFunction:
    """A function that is real outside the step: in other threads, and if it outlives the block."""

    def call(*arguments: Any, **options: Any) -> Any:
        if draws.thread == get_ident():
            return followed(*arguments, **options)
        return real(*arguments, **options)

    return call


def _switch_method(
    draws: Draws, real: ReplacedFunction, followed: ReplacedFunction
) -> ReplacedFunction:
    """As `_switch`, for a method of `random.Random`. A subclass's own `random` is not bypassed."""
    uses_random = real.__name__ in ("choices", "binomialvariate")

    def call(generator: random.Random, /, *arguments: Any, **options: Any) -> Any:
        if draws.thread != get_ident() or (
            uses_random and type(generator).random is not random.Random.random
        ):
            return real(generator, *arguments, **options)
        draws.sources.add(id(generator))
        return followed(*arguments, **options) if options else followed(*arguments)

    return call


def _switch_source(
    draws: Draws, real: ReplacedFunction, followed: ReplacedFunction
) -> ReplacedFunction:
    """As `_switch`, for what makes or seeds a generator. A module may do so as it is imported."""

    def call(*arguments: Any, **options: Any) -> Any:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code.co_name not in ("_find_and_load", "_run_step"):
            frame = frame.f_back
        if frame and frame.f_code.co_name == "_find_and_load":
            return real(*arguments, **options)
        return followed(*arguments, **options)

    def elsewhere(*arguments: Any, **options: Any) -> Any:
        draws.is_disturbed |= draws.thread is not None
        return real(*arguments, **options)

    return _switch(draws, elsewhere, call)


def _refusal(draws: Draws, name: str) -> ReplacedFunction:
    def refuse(*arguments: object, **options: object) -> NoReturn:
        draws.refuse(
            f"it calls {name}; only draws with finitely many outcomes can be followed, from "
            "`random`, from `numpy.random`, or from the generator that the step is given"
        )

    return refuse


class GeneratorStandIn:
    """What a step holds in place of one of NumPy's generators."""

    def __init__(self, draws: Draws, real: Any, methods: object, other: object = None) -> None:
        self._draws, self._real, self._methods, self._other = draws, real, methods, other

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """SciPy asks `isinstance`. Compiled code asks for the true type, and so cannot draw."""
        return type(self._real)

    def __getattr__(self, name: str) -> Any:
        if not hasattr(self._real, name):
            return getattr(self._other, name)
        real = getattr(self._real, name)
        refuse = _refusal(self._draws, name)
        if not callable(real):
            return refuse() if self._draws.thread else real
        ours = getattr(self._methods, name, refuse)

        def call(*arguments: Any, **options: Any) -> Any:
            self._draws.sources.add(id(self._real._bit_generator))
            try:
                return ours(*arguments, **options)
            except TypeError as error:  # The real method may take these arguments.
                self._draws.refuse(f"{name} is not followed with these arguments ({error})")

        vars(self)[name] = method = _switch(self._draws, real, call)
        return method

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._draws.thread:
            self._draws.refuse("it copies a generator, and the copy would repeat its draws")
        return self._real.__reduce_ex__(protocol)


class Replacer:
    """It makes the changes, and leaves the undoing of each on a stack."""

    def __init__(self, draws: Draws, undo: ExitStack) -> None:
        self._draws, self._undo = draws, undo
        self._seen: dict[int, object] = {}
        self._python = generators.Python(draws)
        methods = generators.Either(draws)
        others = GeneratorStandIn(draws, _OLD_SPARE, methods, _SPARE_OF_PYTHON)
        either = GeneratorStandIn(draws, _SPARE, methods, others)
        old = GeneratorStandIn(draws, _OLD_SPARE, generators.RandomState(draws), either)
        self.given = {"Random": _SPARE_OF_PYTHON, "RandomState": old, "any": either}
        """The second argument of a step, by the kind that it asks for."""
        self.names: set[str] = set()
        """Those that the step's own code uses."""
        self.memory: list[object] = []
        """The numbers, texts, arrays and other plain values that the step can reach."""
        self.integers: dict[tuple[int, object], tuple[object, int]] = {}
        """Those in variables, by the `id` of their holder and their key: the holder and value."""
        special: dict[ReplacedFunction, ReplacedFunction] = {
            np.random.default_rng: self._default_rng,
            np.random.seed: self._python.seed,
            getattr(os, "fork", os.urandom): _refusal(draws, "fork"),
            os.urandom: _refusal(draws, "urandom, as a new generator does for its entropy"),
            **{getattr(np.random, name): _refusal(draws, name) for name in _BIT_GENERATORS},
        }
        self._known: dict[int, object] = {
            id(real): _switch_source(draws, real, ours) for real, ours in special.items()
        }
        self._known[id(math.log)] = generators.log
        self._known[id(np.searchsorted)] = partial(_searchsorted, draws, np.searchsorted)

    def _default_rng(self, seed: object = None) -> object:
        if type(seed) is GeneratorStandIn:
            return seed
        self._python.seed(seed)
        return GeneratorStandIn(self._draws, _SPARE, generators.Generator(self._draws))

    def patch_classes(self) -> None:
        draws, kind = self._draws, random.Random
        # SymPy shuffles the order in which it tries its assumptions, which changes no result.
        for name in ("getrandbits", "_randbelow"):
            self._patch(_assumptions_rng, name, getattr(_assumptions_rng, name))
        for name in (*_FOLLOWED, *_CONTINUOUS, "getstate", "setstate"):
            if real := getattr(kind, name, None):
                ours = getattr(self._python, name, _refusal(draws, name))
                self._patch(kind, name, _switch_method(draws, real, ours))
        from_floats: ReplacedFunction = vars(kind)["_randbelow_without_getrandbits"]
        refuse = _refusal(draws, "a subclass of Random that makes integers from its own random()")
        for subclass in _with_subclasses(kind):
            if from_floats is vars(subclass).get("_randbelow"):
                self._patch(subclass, "_randbelow", _switch(draws, from_floats, refuse))
        real_seed = kind.seed

        def seed(generator: random.Random, *arguments: object, **options: object) -> None:
            self._python.seed(*arguments, **options)
            if not hasattr(generator, "gauss_next"):  # It is new, and may outlive the step.
                real_seed(generator)

        self._patch(kind, "seed", _switch_source(draws, real_seed, seed))
        real = Relational.__bool__
        self._patch(Relational, "__bool__", _switch(draws, real, partial(_decide, draws, real)))
        for owner, name in product(_WITH_EQUALITY, ("__eq__", "__ne__", "__bool__")):
            real = getattr(owner, name, lambda formula: True)
            ours = partial(_decide_tie, draws, real, name == "__eq__")
            self._patch(owner, name, _switch(draws, real, ours))

    def _patch(self, owner: object, name: str, method: ReplacedFunction) -> None:
        self._put(owner, name, method, vars(owner).get(name, _INHERITED))

    def _put(self, holder: Any, key: Any, new: object, old: object) -> None:
        """Change an item of a list or a dict, or an attribute of anything else."""
        is_item = isinstance(holder, list | dict)
        attribute: ReplacedFunction = getattr_static if isinstance(holder, type) else getattr
        get: ReplacedFunction = operator.getitem if is_item else attribute
        put: ReplacedFunction = operator.setitem if is_item else setattr

        def restore() -> None:
            with suppress(LookupError, AttributeError, ValueError):  # The step has removed it.
                if type(new) is int or get(holder, key) is new:
                    delattr(holder, key) if old is _INHERITED else put(holder, key, old)

        self._undo.callback(restore)
        with suppress(AttributeError, TypeError):  # What cannot be changed is still watched.
            put(holder, key, new)

    def _replacement(self, value: Any) -> Any:
        """What stands for a generator, one of its methods, or a special function. Else None."""
        kind = type(value)
        if id(value) in self._known:
            return self._known[id(value)]
        if kind in _METHODS:
            stand_in = GeneratorStandIn(self._draws, value, _METHODS[kind](self._draws))
            return self._known.setdefault(id(value), stand_in)
        if kind.__name__ == "CPUDispatcher":  # Numba's generator is out of reach: run the source.
            self.search(value.py_func)
            return value.py_func
        if kind.__name__ not in ("method", "builtin_function_or_method"):
            return None
        owner, name = value.__self__, getattr(value, "__name__", "")
        if type(owner) in _METHODS:
            return getattr(self._replacement(owner), name)
        is_patched = type(owner) is random.Random and name in (*_FOLLOWED, *_CONTINUOUS, "seed")
        return getattr(owner, name) if is_patched else None

    def replace_in(self, holder: object, items: Mapping[Any, object]) -> list[object]:
        """Replace those of a holder's items that need it, and return the others."""
        others = []
        for key, value in items.items():
            if (new := self._replacement(value)) is None:
                others.append(value)
                if type(value) is int:
                    self.integers[id(holder), key] = holder, value
            else:
                if isinstance(holder, type) and not hasattr(value, "py_func") and callable(new):
                    new = staticmethod(new)  # It must not be bound to the instances.
                self._put(holder, key, new, value)
        return others

    def search(self, root: object) -> None:
        """Replace what can be reached from an object: in code, only by the names that it uses."""
        pending = [root]
        while pending:
            thing = pending.pop()
            if thing is np.float32 or type(thing) in (int, float, str, np.float32, np.float64):
                self.memory.append(thing)
            elif type(thing) is np.ndarray or type(thing) is count:
                self.memory += _summary(thing)
            elif id(thing) not in self._seen and (gc.is_tracked(thing) or type(thing) is dict):
                self._seen[id(thing)] = thing
                pending += self._parts(thing)

    def advance_counters(self, earlier: Replacer) -> None:
        """Put the integers that have grown just short of a large round number."""
        for place in self.integers.keys() & earlier.integers.keys():
            holder, value = self.integers[place]
            if earlier.integers[place][1] < value < _FAR_ON:
                self._put(holder, place[1], _FAR_ON - 2, value)

    def _parts(self, thing: Any) -> list[object]:
        kind = type(thing)
        if issubclass(kind, ModuleType | FrameType | random.Random) or _is_never_searched(kind):
            return []
        if issubclass(kind, dict):
            return self.replace_in(thing, dict(dict.items(thing)))
        if kind is list:
            return self.replace_in(thing, dict(enumerate(thing)))
        if kind is FunctionType:
            return self._parts_of_function(thing)
        if issubclass(kind, type):
            if is_library(thing.__module__):
                return []
            return [*thing.__bases__, *self.replace_in(thing, dict(vars(thing)))]
        names = ["cell_contents"] if kind is CellType else getattr(kind, "__slots__", ())
        for name in names:
            with suppress(AttributeError, ValueError):  # It is empty.
                self.replace_in(thing, {name: object.__getattribute__(thing, name)})
        with suppress(AttributeError):
            return [object.__getattribute__(thing, "__dict__"), kind, *gc.get_referents(thing)]
        return gc.get_referents(thing)

    def _parts_of_function(self, function: FunctionType) -> list[object]:
        defaults = function.__defaults__ or ()
        if any(news := list(map(self._replacement, defaults))):
            both = zip(news, defaults, strict=True)
            self._put(function, "__defaults__", tuple(new or old for new, old in both), defaults)
        parts: list[Any] = [defaults, function.__kwdefaults__, function.__closure__, vars(function)]
        if is_library(function.__globals__.get("__name__")):
            return parts
        names = set(_names_in(function.__code__))
        self.names |= names
        parts += function.__code__.co_consts
        held = [*gc.get_referents(*function.__closure__ or ()), *map(sys.modules.get, names)]
        spaces = [function.__globals__, *(vars(x) for x in held if type(x) is ModuleType)]
        for space in spaces:
            found = self.replace_in(space, {name: space[name] for name in names & space.keys()})
            modules = (vars(x) for x in found if type(x) is ModuleType)
            spaces += [new for new in modules if not any(new is old for old in spaces)]
            parts += found
        return parts


def _with_subclasses(*roots: type) -> set[type]:
    return set(roots).union(*(_with_subclasses(*root.__subclasses__()) for root in roots))


def _is_never_searched(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] in _NEVER_SEARCHED


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _summary(thing: Any) -> list[object]:
    """What tells whether an array or a counter has changed."""
    if type(thing) is count:
        return [repr(thing)]
    return [thing.dtype.type, sha256(thing.tobytes()).digest()]


def _searchsorted(
    draws: Draws, real: ReplacedFunction, a: Any, v: Any, *arguments: Any, **options: Any
) -> Any:
    draws.note_floats(np.asarray(a).dtype.type)  # Beside a uniform, the type is lost.
    if isinstance(v, Uniforms):  # NumPy would compare them with one another.
        return np.reshape([real(a, x, *arguments, **options) for x in v.flat], v.shape)
    return real(a, v, *arguments, **options)


def _decide(draws: Draws, real: ReplacedFunction, relation: Relational) -> bool:
    """An inequality that the step itself tests, as `min(1, ratio)` does, by the assumptions."""
    caller = sys._getframe(2).f_globals.get("__name__")
    if is_library(caller) or isinstance(relation, sympy.Eq | sympy.Ne):
        return bool(real(relation))
    gap = relation.gts - relation.lts
    can_hold, can_fail = draws.can_be_positive(gap), draws.can_be_positive(-gap)
    if can_hold and can_fail:
        draws.refuse(f"{relation} depends on the parameters; pass assume=, one case at a time")
    return draws.unless_tied(gap if can_hold else -gap, can_hold, relation.rel_op in ("<=", ">="))


def _decide_tie(
    draws: Draws, real: ReplacedFunction, if_tied: bool, formula: sympy.Expr, *others: Any
) -> object:
    """The step's own `==`, `!=` or truth test. A tie that the parameters decide is left out."""
    [other] = others or [0]
    is_own = not is_library(sys._getframe(2).f_globals.get("__name__"))
    is_tested = is_own and isinstance(other, sympy.Expr | Number) and not formula.is_Matrix
    if not is_tested or (gap := formula - other).has(sympy.oo, -sympy.oo) or gap.is_number:
        return real(formula, *others)
    return draws.unless_tied(draws.read(gap) ** 2, not if_tied, if_tied)


class Watch:
    """The state of every real generator in the process."""

    def __init__(self) -> None:
        self._all: list[object] = []
        self._modules = 0
        self.find_more()

    def find_more(self) -> bool:
        """Whether there are new ones, as there can be if a module has been imported."""
        known = len(self._all)
        if self._modules != len(sys.modules):
            kinds = _with_subclasses(random.Random, np.random.BitGenerator)
            objects, self._modules = _every_object(), len(sys.modules)
            found = compress(objects, map(kinds.__contains__, map(type, objects)))
            self._all = [generator for generator in found if generator is not _assumptions_rng]
        return len(self._all) > known

    def reset(self) -> None:
        self._states = list(map(_state_of, self._all))

    def used(self) -> list[object]:
        """The generators that have drawn since the last reset."""
        return [x for x, old in zip(self._all, self._states, strict=True) if _state_of(x) != old]

    def has_twins(self, among: set[int]) -> bool:
        """Whether one of the generators with these ids is about to repeat another's draws."""
        used = [generator for generator in self._all if id(generator) in among]
        streams = list(map(_next_words, used)) if len(used) > 1 else []
        starts = {(words[0], words[1]) for words in streams}
        met = sum(len(starts.intersection(pairwise(words))) for words in streams)
        return len(starts) < len(streams) or met > len(streams)


def _every_object() -> list[object]:
    """The collector does not list the objects that a program has frozen."""
    if not gc.get_freeze_count():
        return gc.get_objects()
    gc.unfreeze()
    objects = gc.get_objects()
    gc.freeze()
    return objects


def _next_words(generator: Any) -> list[int]:
    if isinstance(generator, random.Random):
        twin = random.Random()
        twin.setstate(random.Random.getstate(generator))
        return [twin.getrandbits(32) for _ in range(_LONGEST_LAG)]
    return list(deepcopy(generator).random_raw(_LONGEST_LAG).tolist())


def line_drawing_from(real: list[object], runs: Iterable[object]) -> str:
    """The first line of some runs of the step that draws from one of these generators, if any."""
    states, line, previous = list(map(_state_of, real)), "", sys.gettrace()

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal line
        if is_library(frame.f_globals.get("__name__")) or list(map(_state_of, real)) != states:
            return None
        line = line_of(frame.f_back if event == "return" else frame)
        return trace

    sys.settrace(trace)
    try:
        with suppress(Exception):
            any(list(map(_state_of, real)) != states for _ in runs)
    finally:
        sys.settrace(previous)
    return "" if list(map(_state_of, real)) == states else line


def _state_of(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return super(random.Random, generator).getstate()
    return pickle.dumps(generator.state)


@contextmanager
def followed(step: object, draws: Draws) -> Iterator[Replacer]:
    """Follow the step's draws inside the block."""
    with _one_at_a_time, ExitStack() as undo:
        replacer = Replacer(draws, undo)
        replacer.patch_classes()
        replacer.search(step)
        for module in (random, np.random, math, os):
            replacer.replace_in(vars(module), dict(vars(module)))
        replacer.replace_in(vars(np.random.mtrand), {"_rand": np.random.mtrand._rand})
        yield replacer
