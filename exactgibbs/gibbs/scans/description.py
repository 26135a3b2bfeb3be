"""One description of a scan, for Python, flags, claims and reports alike; and the scan as a chain.

A new scan is a subclass of `Scan` in a file of its own, and a row of `SCAN_KINDS`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import NamedTuple

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.core.engine import Engine
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.reading.arguments import as_list
from exactgibbs.chains.reading.matrices import read_shares
from exactgibbs.display import as_text
from exactgibbs.errors import GIVE_VALUES, InputError, NeedsValuesError, advice, listing
from exactgibbs.gibbs.compatibility.verdict import examine
from exactgibbs.gibbs.core.system import KernelSystem, pair_sweeps, table_order
from exactgibbs.gibbs.scans.base import Scan
from exactgibbs.gibbs.scans.random_site import random_scan
from exactgibbs.gibbs.scans.sweeps import ShuffledSweep, sweep
from exactgibbs.gibbs.scans.synchronous import Synchronous
from exactgibbs.gibbs.updates import GIBBS, Sampler, UpdateChoice, read_rule, read_rules
from exactgibbs.plumbing import cached_property
from exactgibbs.tables import as_cells, as_mapping


class ScanEngine(Engine):
    """The engine of a scan. At other parameter values it goes back to the conditionals."""

    kind = "Scan"

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan.system.states, scan, updates=scan.cost)
        self.region = scan.without_jumps
        self.scan, self.alternatives = scan, partial(_usual_scans, scan.sampler)

    def on(self, region: Region, field_map: FieldMap) -> ScanEngine:
        return ScanEngine(self.scan.on(region, field_map))

    @cached_property
    def with_all_states(self) -> Region:
        if self.region.lacks_boundary:
            return self.region
        return self.region.excluding(self.scan.system.keeping_states())

    def weights(self) -> list[Weight]:
        return self.scan.weights()

    @property
    def is_cheap_to_show(self) -> bool:
        return self.scan.is_cheap_to_show


def _usual_scans(sampler: Sampler) -> Iterator[tuple[str, Sequence[Distribution]]]:
    """The names and the stationary laws of the sweeps and of the random scan."""
    system = sampler.system
    every = range(len(system.kernels))
    for order in permutations(every) if len(every) <= 4 else (every, every[::-1]):
        names = ", ".join(system.names[k] for k in order)
        yield f"the scan {names}", ScanEngine(sweep(sampler, order)).class_distributions()
    scan = random_scan(sampler, *read_shares(system.region, None, len(every), "conditionals"))
    yield "the random scan", ScanEngine(scan).class_distributions()


def as_chain(scan: Scan) -> MarkovChain:
    """A scan as callers get it."""
    return MarkovChain._from_engine(ScanEngine(scan))


ScanWeights = Sequence[object] | Mapping[str, object] | None
"""The probability of each conditional, in a list or by name. None means equal ones."""


class ScanKind(NamedTuple):
    """A way to put updates together."""

    title: str
    build: Callable[[Sampler, ScanDescription], Scan]


def _systematic(sampler: Sampler, scan: ScanDescription) -> Scan:
    return sweep(sampler, sampler.system.order(scan.order))


def _random(sampler: Sampler, scan: ScanDescription) -> Scan:
    system = sampler.system
    weights, count = scan.weights_in_order(system), len(system.kernels)
    read = read_shares(system.region, weights, count, "conditionals", scan.normalize)
    return random_scan(sampler, *read)


SCAN_KINDS = {
    "systematic": ScanKind("Systematic scan", _systematic),
    "random": ScanKind("Random scan", _random),
    "random-order": ScanKind(
        "Sweep in a new random order each time", lambda sampler, _: ShuffledSweep(sampler)
    ),
    "synchronous": ScanKind("Synchronous scan", lambda sampler, _: Synchronous(sampler)),
}


@dataclass(slots=True)
class ScanDescription:
    """Which scan is meant. It holds no model, and so costs nothing until it is built for one."""

    kind: str = "systematic"
    order: Sequence[str] | None = None
    weights: ScanWeights = None
    normalize: bool = False
    update: UpdateChoice = None

    def __post_init__(self) -> None:
        if self.kind not in SCAN_KINDS:
            raise InputError(f"there is no scan {self.kind!r}; there are {listing(SCAN_KINDS)}")
        if self.order is not None:
            if self.kind != "systematic":
                raise InputError(f"an order goes with the systematic scan, not the {self.kind} one")
            self.order = tuple(as_list(self.order, "an order"))
        if self.weights is not None and self.kind != "random":
            raise InputError(f'weights go with scan = "random", not with the {self.kind} scan')

    @classmethod
    def read(
        cls,
        system: KernelSystem,
        scan: str | Sequence[str] | None,
        weights: ScanWeights = None,
        update: UpdateChoice = None,
    ) -> ScanDescription:
        """A scan as people name it: a kind, an order of names, `"X2,X1"`, or `"T121"`."""
        if isinstance(scan, str) and (kind := "-".join(scan.lower().split())) in SCAN_KINDS:
            return cls(kind, weights=weights, update=update)
        order = _order_in(system, scan) if isinstance(scan, str) else scan
        if not isinstance(order, list | tuple):
            given = "" if scan is None else f", not {listing([scan])}"
            raise InputError(
                f'this needs a scan: an order such as [{listing(system.names)}] or "T12", or one '
                f"of {listing(SCAN_KINDS)}{given}"
            )
        names = tuple(system.names[k] for k in system.order(order))
        return cls("systematic", names, weights, update=update)

    # Building it

    def build(self, system: KernelSystem) -> Scan:
        """The scan of these conditionals."""
        sampler = Sampler.read(system, self.update, self.order)
        return SCAN_KINDS[self.kind].build(sampler, self)

    def chain(self, system: KernelSystem) -> MarkovChain:
        """The scan of these conditionals, as callers get it."""
        return as_chain(self.build(system))

    def keeps_joint(self, system: KernelSystem) -> bool | None:
        """Whether a step leaves every joint of the model as it is. None if there is none."""
        system.region.require_generic_part()
        findings = examine(system)
        if not any(findings.consistent):
            return None
        scan = self.build(system)
        if scan.is_known_to_keep_joints:
            return True
        field_map = scan.region.map_from(system.field)
        if not all(scan.keeps(joint.expanded().mapped(field_map)) for joint in findings.joints()):
            return False
        region, _, widened = system.region.generic_part.joined(Region(scan.field))
        if any(region.may_vanish(widened(w).numerator) for w in scan.sampler.jumps() if w):
            raise NeedsValuesError(
                "the scan keeps the joint where its rule finds no tie, and may not at a tie"
                + advice(GIVE_VALUES)
            )
        return True

    def weights_in_order(self, system: KernelSystem) -> Sequence[object] | None:
        """The weights as a list. Given by name, a conditional that is left out has weight 0."""
        if (named := as_mapping(self.weights)) is None:
            return None if self.weights is None else as_cells(self.weights, "the weights")
        by_position = {system.position(name): weight for name, weight in named.items()}
        return [by_position.get(k, 0) for k in range(len(system.kernels))]

    # Speaking of it

    def updates(self, system: KernelSystem) -> int:
        """The number of updates in one step."""
        return 1 if self.kind == "random" else len(self.order_of(system))

    def name(self, system: KernelSystem) -> str:
        """A short name, such as `T12`, `a, b, c`, `random order` or `random (metropolis)`."""
        return self._short_name(system) + self._rules_in_words(system)

    def title(self, system: KernelSystem) -> str:
        """A heading."""
        title = SCAN_KINDS[self.kind].title
        name, order = self._short_name(system), self.order_of(system)
        if self.kind == "systematic" and order in pair_sweeps(system):
            title += f" {name}: {order[0]}, then {order[1]}"
        elif self.kind == "systematic":
            title += f": {name}"
        elif self.kind == "random" and self.weights is None:
            title += " with equal weights"
        elif self.kind == "random":
            *others, last = self._written_weights(system)
            title += f" with weights {', '.join(others)}{' and ' if others else ''}{last}"
        return title + self._rules_in_words(system)

    def facts(self, system: KernelSystem) -> dict[str, object]:
        """The description as data."""
        facts: dict[str, object] = {"kind": self.kind}
        if self.kind == "systematic":
            facts["order"] = self.order_of(system)
        if self.kind == "random":
            facts["weights"] = self._written_weights(system)
        if rules := self._rule_names(system):
            facts["update"] = rules
        return facts

    def _short_name(self, system: KernelSystem) -> str:
        if self.kind != "systematic":
            return self.kind.replace("-", " ")
        order = self.order_of(system)
        shown = order if len(order) <= 6 else [*order[:3], "...", order[-1]]
        return pair_sweeps(system).get(order, ", ".join(shown))

    def _rule_names(self, system: KernelSystem) -> str | dict[str, str]:
        """The one rule, or the rule of each conditional. Gibbs goes without saying."""
        if not isinstance(self.update, Mapping):
            rule = read_rule(self.update or GIBBS)
            return "" if rule is GIBBS else rule.name
        rules = read_rules(system, self.update)
        return {system.names[k]: rule.name for k, rule in rules.items() if rule is not GIBBS}

    def _rules_in_words(self, system: KernelSystem) -> str:
        rules = self._rule_names(system)
        if isinstance(rules, dict):
            rules = ", ".join(f"{name}: {rule}" for name, rule in rules.items())
        return f" ({rules})" if rules else ""

    def order_of(self, system: KernelSystem) -> tuple[str, ...]:
        """The names of the conditionals in use, in the order of a sweep."""
        return tuple(system.names[k] for k in system.order(self.order))

    def _written_weights(self, system: KernelSystem) -> list[str]:
        count, weights = len(system.kernels), self.weights_in_order(system)
        if weights is None:
            return [f"1/{count}"] * count
        return [weight if isinstance(weight, str) else as_text(weight) for weight in weights]


def _order_in(system: KernelSystem, text: str) -> list[str] | None:
    """The conditionals that text names: between commas, or by their numbers after a T."""
    if text in system.names:
        return [text]
    numbered = {str(k): name for k, name in enumerate(table_order(system), 1)}
    if text[:1] == "T" and text[1:] and all(digit in numbered for digit in text[1:]):
        return [numbered[digit] for digit in text[1:]]
    return [name.strip() for name in text.split(",")] if "," in text else None


def usual_scans(system: KernelSystem, update: UpdateChoice = None) -> list[ScanDescription]:
    """The sweep in the model's order, or both sweeps of a pair, and the random scan."""
    orders = list(pair_sweeps(system)) or [system.names]
    sweeps = [ScanDescription("systematic", order, update=update) for order in orders]
    return [*sweeps, ScanDescription("random", update=update)]
