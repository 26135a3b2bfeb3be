"""The variance of a sweep's estimate when the function is recorded after every update.

Let F be the sum of the function over the updates of one sweep, and m(y) = E[F; the sweep ends at
y]. With r(x) = E[F | the sweep starts at x] and g the summed future of r, the sums over successive
sweeps have the asymptotic variance Var F + 2 m g. So the only solve is on the sweep's own matrix.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import sympy

from exactgibbs.algebra.fields import Element
from exactgibbs.budget import require, timed
from exactgibbs.chains.arguments import Function
from exactgibbs.chains.correlation import centred, integral, summed_future
from exactgibbs.chains.guards import Guard
from exactgibbs.chains.vectors import Vector, as_vector
from exactgibbs.gibbs.scans.base import Scan
from exactgibbs.gibbs.scans.scan_engine import ScanEngine

Moment = tuple[frozenset[int], int]
"""A moment within a sweep: the updates that are done, and the state."""


class Estimate(NamedTuple):
    """What an average tends to, and its asymptotic variance for each update."""

    mean: sympy.Expr
    variance: sympy.Expr


def after_every_update(engine: ScanEngine, function: Function) -> Estimate:
    """The estimate of a scan that is made of updates in turn."""
    estimate, guard = _estimate(function, engine), Guard(engine, partial(_estimate, function))
    mean = guard.write(estimate.mean, lambda answer: answer.mean)
    return Estimate(mean, guard.write(estimate.variance, lambda answer: answer.variance))


@timed()
def _estimate(function: Function, engine: ScanEngine) -> Estimate:
    law = engine.stationary()
    layers = _moments(engine.scan, law)
    met = sorted({state for layer in layers for _, state in layer})
    widened, f = engine.with_function(function, met)
    assert isinstance(widened, ScanEngine)
    scan, field = widened.scan, widened.field
    law = law.mapped(widened.region.map_from(engine.field))
    zero: Element = field.quotient(0)
    value = {u: f.value(field, u) for u in met}

    # Forwards: the probability of each moment, and the part of E[sum so far] that passes it.
    chances = {moment: law.value(field, moment[1]) for moment in layers[0]}
    sums: dict[Moment, Element] = dict.fromkeys(layers[0], zero)
    square = zero
    for layer in layers[:-1]:
        for moment in layer:
            for following, p in _next_moments(scan, moment):
                chances[following] = chances.get(following, zero) + chances[moment] * p
                added = chances[moment] * value[following[1]]
                square += p * (2 * sums[moment] + added) * value[following[1]]
                sums[following] = sums.get(following, zero) + p * (sums[moment] + added)

    # Backwards: the mean of what is still to be added.
    to_come = dict.fromkeys(layers[-1], zero)
    for layer in layers[-2::-1]:
        for moment in layer:
            moves = _next_moments(scan, moment)
            to_come[moment] = sum((p * (value[then[1]] + to_come[then]) for then, p in moves), zero)

    r = as_vector(field, {moment[1]: to_come[moment] for moment in layers[0]})
    m = as_vector(field, {moment[1]: sums[moment] for moment in layers[-1]})
    mean, g = integral(field, law, r), summed_future(scan.matrix, law, centred(field, law, r))
    variance = square - mean * mean + 2 * integral(field, m, g)
    return Estimate(field.to_sympy(mean / scan.cost), field.to_sympy(variance / scan.cost))


def _moments(scan: Scan, law: Vector) -> list[list[Moment]]:
    """The moments that a stationary sweep can pass, after no update, after one, and so on."""
    layers = [[(frozenset[int](), state) for state in law.weights]]
    for _ in range(scan.cost):
        reached = (following for now in layers[-1] for following, _ in _next_moments(scan, now))
        layers.append(list(dict.fromkeys(reached)))
        require("states", sum(map(len, layers)), "recording after every update")
    return layers


def _next_moments(scan: Scan, moment: Moment) -> Iterator[tuple[Moment, Element]]:
    done, state = moment
    choices = scan.next_updates(done)
    for k in choices:
        weights, total = scan.updates[k].rows[state]
        for following, weight in weights.items():
            yield (done | {k}, following), scan.field.quotient(weight, total * len(choices))
