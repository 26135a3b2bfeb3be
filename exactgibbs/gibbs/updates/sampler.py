"""A model's conditionals, each with its rule: the parts that a scan puts together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Self

from exactgibbs.algebra.fields.field import Weight
from exactgibbs.algebra.regions.region import Region
from exactgibbs.algebra.regions.substitution import FieldMap
from exactgibbs.display import label_text
from exactgibbs.errors import InputError, UndefinedSliceError, listing
from exactgibbs.gibbs.core.system import KernelSystem
from exactgibbs.gibbs.updates.rules import (
    GIBBS,
    FunctionRule,
    Metropolis,
    Metropolized,
    Rule,
    RuleFunction,
    Update,
)

RULES: dict[str, Rule] = {rule.name: rule for rule in (GIBBS, Metropolis(), Metropolized())}

RuleChoice = str | RuleFunction | Rule
UpdateChoice = RuleChoice | Mapping[str, RuleChoice] | None
"""One rule for all conditionals, or one for each by name. A name that is left out gets Gibbs."""


def read_rule(rule: RuleChoice) -> Rule:
    """The rule with a name, or the one that a function describes."""
    if isinstance(rule, Rule):
        return rule
    if callable(rule):
        return FunctionRule(rule)
    if not isinstance(rule, str) or rule.lower() not in RULES:
        raise InputError(f"there is no update rule {listing([rule])}; there are {listing(RULES)}")
    return RULES[rule.lower()]


def read_rules(system: KernelSystem, update: Mapping[str, RuleChoice]) -> dict[int, Rule]:
    """The rules that are given by name, by the positions of their conditionals."""
    return {system.position(name): read_rule(rule) for name, rule in update.items()}


class Sampler:
    """One update for each kernel of a system. The system's region is where they all hold."""

    def __init__(self, system: KernelSystem, rules: Sequence[Rule] = ()) -> None:
        self.system = system
        self.rules = [GIBBS] * len(system.kernels)
        self.updates: list[Update] = list(system.kernels)
        self._look_back: set[int] = set()
        """The updates that depend on the current value."""
        for k, rule in enumerate(rules):
            if rule is not GIBBS:
                self._apply(k, rule)

    def _apply(self, k: int, rule: Rule) -> None:
        field = self.system.field
        update, region = rule.apply(self.system.kernels[k], self.system.region)
        if region.field is field:
            field_map = FieldMap.identity(field)
        else:  # The rule has brought numbers of its own.
            region, field_map, of_update = self.system.region.joined(region)
            update = update.mapped(of_update)
        if region is not self.system.region:
            self.system = self.system.on(region, field_map)
            self.rules = [other.mapped(field_map) for other in self.rules]
            self.updates = [other.mapped(field_map) for other in self.updates]
        self.rules[k], self.updates[k] = rule.having_made(update), update
        if not rule.forgets_value:
            self._look_back.add(k)

    @classmethod
    def read(cls, system: KernelSystem, update: UpdateChoice, order: Sequence[str] | None) -> Self:
        """The sampler with the rules that a caller chose. Only those in the order are applied."""
        if update is None:
            return cls(system)
        used = system.order(order)
        if isinstance(update, Mapping):
            rules = read_rules(system, update)
        else:
            rules = dict.fromkeys(used, read_rule(update))
        every = range(len(system.kernels))
        return cls(system, [rules[k] if k in rules and k in used else GIBBS for k in every])

    def on(self, region: Region, field_map: FieldMap) -> Sampler:
        """The same rules in another field, or at some values of the parameters."""
        rules = [rule.mapped(field_map) for rule in self.rules]
        return Sampler(self.system.on(region, field_map), rules)

    def forgets_values(self, used: Sequence[int]) -> bool:
        """Whether each of these updates is a plain draw from its slice."""
        return self._look_back.isdisjoint(used)

    def keeps_slices(self, used: Sequence[int]) -> bool:
        """Whether each of these updates keeps every joint that satisfies its conditional."""
        return all(self.rules[k].keeps_slice for k in used)

    def require_closed(self, used: Sequence[int]) -> None:
        """Refuse updates that could leave the states."""
        system = self.system
        if system.is_product and not system.undefined:
            return
        system.require_closed([system.kernels[k] for k in used if self.rules[k].keeps_slice])
        for k in used:
            for u in () if self.rules[k].keeps_slice else system.states.indices:
                if not all(map(system.states.has_index, self.updates[k].moves(u).weights)):
                    raise UndefinedSliceError(
                        f"the rule for {system.names[k]} can move "
                        f"{label_text(system.space.label(u))} out of the model's states"
                    )

    def weights(self) -> list[Weight]:
        """The weights whose vanishing changes the support."""
        own = [weight for k in sorted(self._look_back) for weight in self.updates[k].weights()]
        return self.system.weights() + own

    def jumps(self) -> list[Weight]:
        """The weights at whose zeros an update's formulas stay defined, and are wrong."""
        pairs = zip(self.rules, self.system.kernels, strict=True)
        return [weight for rule, kernel in pairs for weight in rule.jumps(kernel)]

    def divisors(self) -> list[Weight]:
        """The weights at whose zeros the formulas for the updates no longer hold.

        States may be lost. A rule that looks at the current value may also treat one of
        probability zero differently, or a tie.
        """
        kernels = self.system.kernels
        divisors = self.system.keeping_states()
        divisors += [weight for k in sorted(self._look_back) for weight in kernels[k].weights()]
        return [weight for weight in divisors + self.jumps() if weight]
