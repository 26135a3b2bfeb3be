"""A scan as a `MarkovChain`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

from sympy.logic.boolalg import Boolean

from exactgibbs.algebra.fields import Weight
from exactgibbs.algebra.regions.field_map import FieldMap
from exactgibbs.algebra.regions.region import Region
from exactgibbs.chains.chain import MarkovChain
from exactgibbs.chains.distribution import Distribution
from exactgibbs.chains.engine import Engine
from exactgibbs.chains.inputs import read_shares
from exactgibbs.gibbs.nonzero import where_nonzero
from exactgibbs.gibbs.scans.base import Scan
from exactgibbs.gibbs.scans.random_site import random_scan
from exactgibbs.gibbs.scans.sweep import sweep
from exactgibbs.gibbs.updates import Sampler
from exactgibbs.lazy import cached_property


class ScanEngine(Engine):
    """The engine of a scan. At other parameter values it goes back to the conditionals."""

    kind = "Scan"

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan.system.states, scan)
        self.scan, self.rivals = scan, partial(_usual_scans, scan.sampler)

    def on(self, region: Region, field_map: FieldMap) -> ScanEngine:
        return ScanEngine(self.scan.on(region, field_map))

    def weights(self) -> list[Weight]:
        return self.scan.weights()

    @property
    def is_cheap_to_show(self) -> bool:
        return self.scan.is_cheap_to_show

    @cached_property
    def formulas_hold_where(self) -> Boolean:
        return where_nonzero(self.region, self.scan.sampler.jumps())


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
    return MarkovChain.from_engine(ScanEngine(scan))
