"""The test of `compatibility` on a smaller graph than that of the states, where a model has one.

- A pair: the I + J values, where it is the test that the chain on them is reversible.
- Positive conditionals, one for each variable: loops of four states, which need only the tables.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, product

from exactgibbs.chains.core.balance import Imbalance
from exactgibbs.chains.core.states import numbering, settings
from exactgibbs.chains.core.vectors import Vector, normalised
from exactgibbs.gibbs.core.fibre_chain import FibreChain
from exactgibbs.gibbs.core.kernel import Kernel
from exactgibbs.gibbs.core.system import (
    ClassFinding,
    ClassFindings,
    Consistent,
    KernelSystem,
    Obstructed,
    Walk,
)


def shortcut(system: KernelSystem) -> ClassFindings | None:
    """The findings, if they can be had without listing the states."""
    if system.is_pair:
        return _on_values(system)
    if system.is_positive_network:
        return _on_tables(system)
    return None


def _on_values(system: KernelSystem) -> ClassFindings:
    chain, _ = system.fibre_chain((0, 1))
    order = chain.class_order(0, 1)

    def finding(k: int) -> ClassFinding:
        states = partial(chain.support, k, 0, 1)
        if imbalance := chain.matrix.tree(k).imbalance:
            return Obstructed(states, partial(_walk_on_values, chain, k, imbalance))
        return Consistent(states, partial(chain.law, k, 1))

    def every_slice_met() -> bool:
        return all(
            kernel.meets_every_slice([fibre for k in order for fibre in chain.fibres(k, layer)])
            for layer, kernel in enumerate(chain.kernels)
        )

    return ClassFindings([finding(k) for k in order], every_slice_met)


def _walk_on_values(chain: FibreChain, k: int, imbalance: Imbalance) -> Walk:
    """Turn a walk from rows to columns and back into a walk on the states.

    A step from row i to column j, or back, passes through the state (i, j). Two steps in a row
    share a row or a column, within which one kernel moves the first state to the second.
    """
    nodes, _ = chain.matrix.tree(k).walk(imbalance)
    layers = list(map(chain.layer_of, nodes))
    kernels = [chain.kernels[layer] for layer in layers]
    fibres = [node - chain.starts[layer] for node, layer in zip(nodes, layers, strict=True)]
    bases = [kernel.fibre_index.members(f)[0] for kernel, f in zip(kernels, fibres, strict=True)]
    states = [first + second for first, second in pairwise(bases)]
    if imbalance.one_way:
        return [(kernels[1], states[0], kernels[1].support(fibres[1])[0])]
    return list(zip(kernels[1:], states, states[1:] + states[:1], strict=True))


def _on_tables(system: KernelSystem) -> ClassFindings:
    """All states make one class, with no one-way move, so only the loops are left to test."""
    kernels = sorted(system.kernels, key=lambda kernel: kernel.targets)
    pairs = sorted({(min(i, j), max(i, j)) for i, k in enumerate(kernels) for j in k.given})
    loops = (walk for i, j in pairs for walk in _failing_squares(system, kernels[i], kernels[j]))
    finding: ClassFinding
    if loop := next(loops, None):
        finding = Obstructed(system.every_index, partial(list, loop))
    else:
        finding = Consistent(system.every_index, partial(_expand, system, kernels))
    return ClassFindings([finding], every_slice_met=lambda: True)


def _failing_squares(system: KernelSystem, first: Kernel, second: Kernel) -> Iterator[Walk]:
    """The loops that change two variables, i < j, and disagree.

    `_expand` sets the variables from last to first, so it is enough to hold those before i at
    their first values. The two tables' cross-ratios agree everywhere if they agree whenever the
    variables that only one of them is given are at their first values.
    """
    space, [i], [j] = system.space, first.targets, second.targets
    shape, steps = space.shape, [numbering(space.shape, k.given) for k in (first, second)]
    for free in {tuple(sorted(v for v in k.given if i < v != j)) for k in (first, second)}:
        slices = [settings(shape, free, step) for step in steps]
        for a, b in product(range(1, shape[i]), range(1, shape[j])):
            with_b, with_a = b * steps[0].get(j, 0), a * steps[1].get(i, 0)
            for n, (s, t) in enumerate(zip(*slices, strict=True)):
                f, fb = first.slices[s].weights, first.slices[s + with_b].weights
                g, ga = second.slices[t].weights, second.slices[t + with_a].weights
                gap = f[a] * ga[b] * fb[0] * g[0] - f[0] * ga[0] * fb[a] * g[b]
                if gap and not system.region.vanishes(gap):
                    u = settings(shape, free, dict(enumerate(space.strides)))[n]
                    x, y = a * space.strides[i], b * space.strides[j]
                    corners = pairwise([u, u + x, u + x + y, u + y, u])
                    yield [(k, *move) for k, move in zip([first, second] * 2, corners, strict=True)]


def _expand(system: KernelSystem, kernels: Sequence[Kernel]) -> Vector:
    """The joint of compatible positive conditionals, by Brook's product of ratios."""
    space, field = system.space, system.field
    system.every_index()  # It refuses too many.
    relative = [field.quotient(1)]
    for i in reversed(range(len(kernels))):
        kernel, later = kernels[i], range(i + 1, len(kernels))
        slices = settings(space.shape, later, numbering(space.shape, kernel.given))
        rows = {s: kernel.slices[s].weights for s in slices}
        ratios = {s: [field.quotient(w, row[0]) for w in row] for s, row in rows.items()}
        relative = [x * ratio for x, s in zip(relative, slices, strict=True) for ratio in ratios[s]]
    return normalised(dict(enumerate(field.clear(relative)[0])))
