"""Running a step down every branch from every state, for the rows of its transition matrix."""

from __future__ import annotations

import dataclasses
import inspect
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from copy import deepcopy
from itertools import chain, islice, starmap
from operator import itemgetter
from threading import get_ident
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactgibbs.algebra.regions.assumptions import Assumptions
from exactgibbs.algebra.regions.region import EVERYWHERE, Region
from exactgibbs.branches import Branch, TooManyBranchesError, UnrepeatableError
from exactgibbs.budget import current_limits, require
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.core.states import Listed
from exactgibbs.chains.core.transitions import Matrix
from exactgibbs.chains.core.vectors import Vector, as_vector
from exactgibbs.chains.reading.arguments import takes
from exactgibbs.chains.topics.derived_chains import with_variables
from exactgibbs.display import brief, label_text
from exactgibbs.errors import InputError, TooLargeError, excerpt
from exactgibbs.plumbing import uncollected
from exactgibbs.progress import progress_bar
from exactgibbs.samplers.draws import Draws, Real, Uniform, exact, region_of
from exactgibbs.samplers.replacing import Replacer, Watch, followed, line_drawing_from

State: TypeAlias = Any
"""As the step has it. Its *label* is the same values in tuples."""
StateForm: TypeAlias = object
"""The kinds of container that a state is made of."""
Step: TypeAlias = Callable[..., State]
StepOutcome: TypeAlias = tuple[int, Real, int]
"""The state where a branch ends, and the numerator and denominator of its probability."""

_MOST_CHOICES = 400
_BETWEEN_PAUSES = 4096
_SECONDS_BETWEEN_PAUSES = 0.25
_ALL_REPEATED = 2000
"""Every state is run again until so many branches have been, and from then on one in so many."""
_ONE_IN = 127
_TRIED_AS_ARRAYS = 16
_TYPE_TESTS = {"type", "dtype", "isinstance", "__class__"}
_PLAIN = frozenset({int, bool, str, float, np.int64})


class ExploredRow(NamedTuple):
    """The law of the next state. A weight is an integer or a formula."""

    weights: dict[int, Real]
    total: int

    def law(self) -> dict[int, Real]:
        return {v: exact(weight) / self.total for v, weight in self.weights.items()}

    def vector(self, region: Region) -> Vector:
        if not region.field.is_symbolic:
            return Vector(*self)
        return as_vector(region.field, {v: region.element(p) for v, p in self.law().items()})


def _summed(outcomes: Sequence[StepOutcome]) -> ExploredRow:
    common = math.lcm(*{denominator for _, _, denominator in outcomes})
    weights: dict[int, Real] = {}
    for target, numerator, denominator in outcomes:
        weights[target] = weights.get(target, 0) + numerator * (common // denominator)
    return ExploredRow(weights, common)


class Explorer:
    """The states that a sweep of one or more steps has met, by number, and their rows."""

    def __init__(self, step: Step | Sequence[Step], draws: Draws, names: Sequence[str]) -> None:
        self.parts = list(step) if isinstance(step, Sequence) else [step]
        if not self.parts or not all(
            callable(p) and (takes(p, 1) or takes(p, 2)) for p in self.parts
        ):
            raise InputError(
                "a step is a function step(state) or step(state, rng), or a list of them"
            )
        self._generator_kinds = list(map(_generator_kind, self.parts))
        self.draws, self.names = draws, tuple(names)
        self.labels: list[Hashable] = []
        self.numbers: dict[Hashable, int] = {}
        self.allowed = math.inf
        """How many of the first states are those that the step is meant to stay among."""
        self.rows: dict[int, ExploredRow] = {}
        self.has_dropped_branches = False
        self._queue: deque[int] = deque()
        self._queued: set[int] = set()
        self._recent: list[tuple[int, State]] = []
        """The parts that were run, and from where, since the real generators were looked at."""
        self._states: list[State] = []
        self._forms: list[StateForm] = []
        self._other_forms: set[tuple[int, StateForm]] = set()
        self._unchecked_forms: list[tuple[int, State]] = []
        self._part_rows: dict[tuple[int, int, bool], ExploredRow] = {}
        self._watch = Watch()
        self.reach: list[object] = []
        """The names, plain values and summaries of arrays that the step had before it was run."""
        self._branches, self._pause_due = 0, monotonic() + _SECONDS_BETWEEN_PAUSES

    # States

    def frozen(self, state: State) -> tuple[Hashable, StateForm]:
        """A state's label and its form."""
        kind = type(state)
        if kind in _PLAIN:
            return state, None
        if kind is list or isinstance(state, list | tuple):
            if _PLAIN.issuperset(map(type, state)):
                return tuple(state), kind
            labels, forms = zip(*map(self.frozen, state), strict=True)
            return labels, (kind, forms) if any(forms) else kind
        if isinstance(state, np.ndarray | np.generic):
            dtype = state.dtype.str if isinstance(state, np.ndarray) else None
            return self.frozen(state.tolist())[0], dtype
        if isinstance(state, Mapping):
            is_named = state.keys() == set(self.names) and self.names
            parts = [state[name] for name in self.names] if is_named else _sorted(state.items())
            label, form = self.frozen(parts)
            return label, (kind, tuple(state), form)
        if isinstance(state, Set):
            return frozenset(self.frozen(member)[0] for member in state), kind
        if dataclasses.is_dataclass(state):
            label, form = self.frozen([getattr(state, f.name) for f in dataclasses.fields(state)])
            return label, (kind, form)
        if kind is Uniform:
            self.draws.refuse("a continuous draw becomes part of the state", "its end")
        if state is not None and getattr(kind, "__hash__", None) in (None, object.__hash__):
            raise InputError(
                f"a {kind.__name__} cannot be part of a state; use numbers and text, in tuples, "
                "lists, dicts, sets, arrays or dataclasses"
            )
        return state, None

    def number(self, state: State) -> int:
        """The number of a state, which may be new."""
        label, form = self.frozen(state)
        number = self.numbers.get(label)
        if number is None or number >= self.allowed:
            if label is None or label != label:
                raise InputError(f"{label} cannot be a state; does the step return the next one?")
            if self.draws.thread and self.allowed < math.inf and self.draws.is_past_a_rounded_sum:
                raise LookupError("rounding has taken the step outside its states")
        if number is None:
            number = self.numbers[label] = len(self.labels)
            self.labels.append(label)
            self._states.append(_copy(state, form))
            self._forms.append(form)
        elif form != self._forms[number] and (number, form) not in self._other_forms:
            self._other_forms.add((number, form))
            self._unchecked_forms.append((number, _copy(state, form)))
        return number

    def start_from(self, states: Iterable[State]) -> None:
        """Number the first states."""
        self._queue.extend(dict.fromkeys(map(self.number, states)))
        self._queued.update(self._queue)

    # One part of the sweep, from one state

    def outcomes(
        self, part: int, state: State, *, twice: bool = False, widened: bool = False
    ) -> Iterator[StepOutcome]:
        """Where each branch ends. Meanwhile `draws` holds its choices."""
        draws, step, (label, form) = self.draws, self.parts[part], self.frozen(state)
        kind = self._generator_kinds[part]
        extra = (self._replacer.given[kind],) if kind else ()
        probability = draws.widened_probability if widened else draws.probability
        branch = draws.branch = Branch(_MOST_CHOICES)
        thread, is_mutable, before = get_ident(), form not in (None, tuple), self._branches
        self._recent.append((part, state))

        def _run_step(branch: Branch) -> int | None:
            draws.options, draws.intervals, given = 1, [], _copy(state, form)
            if draws.lines:
                draws.lines.clear()
            draws.thread = thread
            try:
                result = step(given, *extra)
                return self.number(given if result is None and is_mutable else result)
            except Exception as error:
                if draws.is_past_a_rounded_sum:
                    return None
                error.add_note(f"The step was run from the state {label_text(label)}.")
                raise
            finally:
                draws.thread = None

        def run_plainly(script: list[Real]) -> int | None:
            draws.script, draws.branch = iter(script), Branch(0)
            try:
                return draws.branch.run(_run_step)
            except TypeError:  # A float compared with a number of SymPy's gives no bool.
                return target
            finally:
                draws.script, draws.branch = None, branch

        while True:
            try:
                target = branch.run(_run_step)
                numerator, denominator = probability()
                if twice and any(run_plainly(script) != target for script in draws.scripts()):
                    raise UnrepeatableError
            except (TooManyBranchesError, UnrepeatableError) as error:
                lines: list[str] = []
                draws.lines = lines
                with suppress(Exception):
                    branch.run(_run_step)
                explain = _unrepeatable if type(error) is UnrepeatableError else _endless
                raise explain(label, lines) from None
            if target is not None:
                yield target, numerator, denominator
            else:
                draws.is_rounded = self.has_dropped_branches = True
            self._branches += 1
            if not self._branches % _BETWEEN_PAUSES or monotonic() > self._pause_due:
                self._pause(part, state, self._branches - before)
            if not branch.advance():
                return

    def _pause(self, part: int, state: State, from_this_state: int) -> None:
        """Look at the limits and at the real generators, and show the progress."""
        self._require_no_real_draws()
        self._recent = [(part, state)]
        share, job = self.draws.branch.share_done(), "this sampler, which may be infinite,"
        require("branches", self._branches, job)
        require("states", len(self.labels), job)
        require("megabytes", len(self.labels) // 1000, job)
        estimate = from_this_state // share
        if from_this_state > 4 * _BETWEEN_PAUSES and estimate > 1000 * current_limits().branches:
            require("branches", estimate, "one step, to judge by its first branches,")
        done = (len(self.rows) + float(share)) / len(self.labels)
        self._display(done, f"{len(self.rows):,} of {len(self.labels):,} states")
        self._watch.reset()
        self._pause_due = monotonic() + _SECONDS_BETWEEN_PAUSES

    def _part_row(self, part: int, u: int, widened: bool = False) -> ExploredRow:
        key = part, u, widened
        if key not in self._part_rows:
            outcomes = list(self.outcomes(part, self._states[u], widened=widened))
            self._part_rows[key] = _summed(outcomes)
        return self._part_rows[key]

    def row(self, u: int, parts: range | None = None, widened: bool = False) -> ExploredRow:
        """The law of the state after the whole sweep, or after some of its parts."""
        first, *later = parts or range(len(self.parts))
        if u in self.rows and len(later) + 1 == len(self.parts) and not widened:
            return self.rows[u]
        row = self._part_row(first, u, widened)
        for part in later:
            outcomes = []
            for v, weight in row.weights.items():
                weights, total = self._part_row(part, v, widened)
                outcomes += [(w, weight * then, row.total * total) for w, then in weights.items()]
            row = _summed(outcomes)
        return row

    def lines_between(self, u: int, v: int, parts: range) -> tuple[str, ...]:
        """The lines of the draws on the branches from either of two states to the other."""
        found: list[str] = []
        with self.running():
            for source, end in ((u, v), (v, u)):
                if (parts[0], source, False) in self._part_rows and len(parts) == 1:
                    self.draws.lines = lines = list[str]()
                    for target, _, _ in self.outcomes(parts[0], self._states[source]):
                        found += lines if target == end else []
        self.draws.lines = None
        return tuple(dict.fromkeys(found))

    # All states

    @property
    def is_closed(self) -> bool:
        """Whether every state that has been reached has its row."""
        return not self._queue

    @contextmanager
    def running(self) -> Iterator[Replacer]:
        """The block in which steps can be run. It is refused if a real generator draws."""
        with progress_bar() as self._display, followed(self.parts, self.draws) as self._replacer:
            self._recent = []
            self._watch.reset()
            try:
                yield self._replacer
            except Exception as error:
                if type(error) is not InputError:  # A refusal has its own cause.
                    self._require_no_real_draws()
                raise
            self._require_no_real_draws()

    def _require_no_real_draws(self) -> None:
        if not (used := self._watch.used()) and not self.draws.is_disturbed:
            return
        replays = chain.from_iterable(starmap(self.outcomes, self._recent[::-1]))
        self._branches, self._pause_due, self.draws.lines = 0, math.inf, None
        line = line_drawing_from(used, islice(replays, _BETWEEN_PAUSES - 1))
        self.draws.refuse(
            "it draws from a generator that cannot be replaced, or in another thread; "
            "let the step take a generator as its second argument",
            line or "a line that cannot be found",
        )

    @uncollected
    def explore(self, count: float = math.inf) -> None:
        """Find the rows of so many states, or of all that can be reached, and check them."""
        with self.running() as before:
            self.reach = self.reach or [*before.names, *before.memory]
            self._add_rows(count)
        is_unwatched = self._watch.find_more()  # The step may have drawn from those unwatched.
        if self._watch.has_twins(self.draws.sources):
            raise InputError(
                "the step uses two generators that give the same numbers, so its draws are not "
                "independent; give them different seeds"
            )
        with self.running() as after:
            has_memory = before.memory != after.memory
            self._repeat(1 if is_unwatched or has_memory or after.names & _TYPE_TESTS else _ONE_IN)
        if has_memory:  # It may change its ways after a burn-in. A counter may be an index too.
            with self.running() as later, suppress(LookupError):
                later.advance_counters(after)
                self._repeat(_ONE_IN)

    def _add_rows(self, count: float) -> None:
        queue = self._queue
        while queue and len(self.rows) < count:
            self.rows[queue[0]] = row = self.row(queue[0])
            queue.popleft()
            if new := set(row.weights).difference(self._queued):
                queue.extend(sorted(new))
                self._queued.update(new)

    def _repeat(self, one_in: int) -> None:
        """Refuse a step that depends on more than its state's values and its choices."""
        before = self._branches
        for k, ((part, u, widened), row) in enumerate(reversed(list(self._part_rows.items()))):
            if k % one_in == 0 or self._branches - before < _ALL_REPEATED:
                again = self.outcomes(part, self._states[u], twice=True, widened=widened)
                if _summed(list(again)) != row:
                    raise _unrepeatable(self.labels[u], [])
        while self._unchecked_forms:
            u, state = self._unchecked_forms.pop()
            for part in range(len(self.parts)):
                known = self._part_rows.get((part, u, False))
                if known and known.law() != _summed(list(self.outcomes(part, state))).law():
                    raise InputError(
                        f"the step treats {self._states[u]!r} and {state!r} differently, although "
                        "their values are the same; give it the kind of state that it returns"
                    )

    def require_same_for_arrays(self) -> None:
        """Refuse a step that was given lists on a guess, if it does otherwise with arrays."""
        other = Explorer(self.parts, Draws(self.draws.region, self.draws.assume), self.names)
        sample = list(self.rows)[:: 1 + len(self.rows) // _TRIED_AS_ARRAYS]
        try:
            other.start_from(np.array(self.labels[u]) for u in sample)
            with other.running():
                laws = [other.row(k).law() for k in range(len(sample))]
            laws = [{self.numbers[other.labels[v]]: p for v, p in law.items()} for law in laws]
        except Exception:  # It fails or strays with arrays, and so it is not meant for them.
            return
        if laws != [self.rows[u].law() for u in sample]:
            raise InputError(
                "the step does one thing with lists and another with arrays; pass an example of "
                "the kind that it takes, as states=[example]"
            )

    # Rows as the library holds them

    def region(self) -> Region:
        """The values of any parameters for which the rows are right."""
        known = self.draws.region
        gaps = [gap for gap, is_positive in self.draws.is_positive.items() if is_positive]
        if not self.draws.is_positive:
            return known
        weights = {w for row in self._part_rows.values() for w in row.weights.values()}
        formulas = [*gaps, *(weight for weight in weights if type(weight) is not int)]
        assumed = [self.draws.assume, *(gap > 0 for gap in self.draws.strict)]
        region = region_of([*formulas, *self.draws.is_positive], known, assumed)
        region = region.with_entries(map(region.element, formulas))
        if region.lacks_generic_part:
            needed = ", ".join(f"{brief(gap)} > 0" for gap in gaps if gap.free_symbols)
            raise InputError(
                "which way the step's comparisons go depends on the parameters, since they cannot "
                f"have all of {excerpt(needed, 200)}; pass assume=, one case at a time"
            )
        return region

    def engine(self, region: Region) -> Engine:
        """The chain on the states that have rows, which must be closed."""
        order = sorted(self.rows)
        rows = [self.rows[u].vector(region).weights for u in order]
        if order[-1] >= len(order):  # Some states occur only inside a sweep.
            place = {u: k for k, u in enumerate(order)}
            rows = [{place[v]: weight for v, weight in row.items()} for row in rows]
        states = Listed(tuple(self.labels[u] for u in order))
        if self.names:
            with suppress(InputError):
                states = with_variables(states, self.names)
        totals = [sum(row.values()) for row in rows]
        matrix = Matrix(region, rows, totals, range(len(rows)))
        return Engine(states, matrix, updates=len(self.parts))

    @property
    def notes(self) -> tuple[str, ...]:
        """Where the rows are not just what the code computed."""
        if self.has_dropped_branches:
            return (
                "the step fails or strays if a uniform draw exceeds a sum of floats that is just "
                "short of 1, and those branches are left out",
            )
        rounded = "for log(u) < d with d a float, the probability exp(d) is rounded to a float"
        return (rounded,) if self.draws.is_rounded else ()


def sampler_engine(
    step: Step | Sequence[Step], starts: Sequence[State], assume: Assumptions
) -> tuple[Engine, tuple[str, ...]]:
    """The chain on the states that a step reaches, and the notes on it."""
    explorer = Explorer(step, Draws(EVERYWHERE, assume), names_of(starts[0]))
    explorer.start_from(starts)
    explorer.explore()
    return explorer.engine(explorer.region()), explorer.notes


def names_of(state: State) -> list[str]:
    """The variables of a state that is a dict of them."""
    is_named = isinstance(state, Mapping) and all(isinstance(key, str) for key in state)
    return list(state) if is_named else []


def _generator_kind(step: Step) -> str | None:
    """A second parameter that has a default is for a generator only if its name says so."""
    is_wanted = not takes(step, 1)
    with suppress(ValueError):
        _, second, *_ = inspect.signature(step).parameters.values()
        is_unset = second.default is None and second.kind is second.POSITIONAL_OR_KEYWORD
        is_wanted |= is_unset and second.name in ("rng", "random_state", "generator")
        if is_wanted and (named := re.search(r"\bRandom(State)?\b", str(second.annotation))):
            return named[0]
        if is_wanted and second.name == "random_state":
            return "RandomState"
    return "any" if is_wanted else None


def _copy(state: State, form: StateForm) -> State:
    if form is None or form is tuple:
        return state
    if form is list:
        return state.copy()
    return state.copy("K") if type(state) is np.ndarray and form != "|O" else deepcopy(state)


def _sorted(items: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    try:
        return sorted(items, key=itemgetter(0))
    except TypeError:
        return sorted(items, key=lambda item: repr(item[0]))


def _endless(label: Hashable, lines: Sequence[str]) -> InputError | TooLargeError:
    [(line, count)] = Counter(lines).most_common(1)
    return TooLargeError(
        f"from the state {label_text(label)}, one run of the step makes over {_MOST_CHOICES} "
        f"choices, {count} of them at {line}; a loop that draws until it succeeds cannot be "
        "followed, and a long sweep must be given as a list of its steps"
    )


def _unrepeatable(label: Hashable, lines: Sequence[str]) -> InputError | TooLargeError:
    return UnrepeatableError(
        f"from the state {label_text(label)}, the step did something else when it was run again "
        "with the same choices" + "".join(f", near {line}" for line in lines[-1:]) + "; it must "
        "not keep state between calls, use other randomness, or test the type of a draw"
    )
