"""The ways in which vanishing entries can give a chain a new recurrent class.

Absorption, passage times and limits are ratios of determinants whose denominator is zero just when
there is such a class. So at any other boundary value their generic formulas still hold.

An *edge* is a move with the irreducible factors of its weight, and is gone when one of them is
zero. A *cut* is a set of factors whose vanishing makes a new class.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, product

from exactgibbs.chains import graph

Factors = frozenset[int]
"""Some factors, by their numbers."""

Edges = Sequence[Mapping[int, Factors]]
"""For each state, its successors, and the factors of each move that can vanish."""

Moves = list[list[tuple[int, Factors]]]
"""The edges of one class, as lists."""

_MOST_STATES_FOR_SETS = 8
_MOST_TRIALS = 5_000
"""For one communicating class."""


def cuts_by_state(
    edges: Edges, nodes: Sequence[int], *, splits: bool, shrinks: bool
) -> dict[Factors, set[int]]:
    """The least cuts, each with the states from which its new class can be reached.

    A new class lies within one communicating class. A recurrent class is searched only if it
    matters that it `splits` in two, and it may also matter that it `shrinks`.
    """
    trapping: dict[Factors, list[int]] = defaultdict(list)
    for members in graph.components(edges, nodes):
        if len(members) == 1 and members[0] not in edges[members[0]]:
            continue
        place = {u: k for k, u in enumerate(members)}
        outside = len(members)
        moves = [[(place.get(v, outside), f) for v, f in edges[u].items()] for u in members]
        is_closed = all(v != outside for row in moves for v, _ in row)
        if not is_closed:
            moves.append([(outside, frozenset())])
        if splits or not is_closed:
            shrinking = shrinks and is_closed
            cuts = _cuts_by_sets(moves, len(members), in_pairs=is_closed and not shrinks)
            for cut in _cuts_by_trees(moves, shrinks=shrinking) if cuts is None else cuts:
                trapping[cut] += members
    backwards = graph.reversed_graph(edges, nodes) if trapping else []
    return {cut: graph.reachable(backwards, members) for cut, members in trapping.items()}


def _cuts_by_sets(moves: Moves, size: int, *, in_pairs: bool) -> list[Factors] | None:
    """The least cuts of a class of so many states, or None if it is large.

    A cut takes every move out of some set of its states or, to split it, out of two disjoint ones.
    A dense class has far fewer sets than spanning trees.
    """
    if size > _MOST_STATES_FOR_SETS:
        return None
    subsets = (combinations(range(size), count) for count in range(1, len(moves)))
    sets = list(map(frozenset, chain.from_iterable(subsets)))
    exits = {s: {factors for u in s for v, factors in moves[u] if v not in s} for s in sets}
    closable = {states: out for states, out in exits.items() if all(out)}
    wanted = list(closable.values())
    if in_pairs:
        wanted = [closable[a] | closable[b] for a, b in combinations(closable, 2) if not a & b]
    if sum(math.prod(map(len, out)) for out in wanted) > _MOST_TRIALS:
        return None
    found = {frozenset(choice) for out in wanted for choice in product(*out)}
    cuts: list[Factors] = []
    for zero in sorted(found, key=lambda zero: (len(zero), sorted(zero))):
        leaves_rows = all(any(zero.isdisjoint(factors) for _, factors in row) for row in moves)
        if leaves_rows and not any(cut <= zero for cut in cuts):
            cuts.append(zero)
    return cuts


def _cuts_by_trees(moves: Moves, *, shrinks: bool) -> list[Factors]:
    """The least cuts of a graph with one recurrent class.

    That class stays the only one while some spanning tree into it is whole, and keeps all its
    states while one out of it is. So a cut has one of the trees' factors: the first, or else the
    second, and so on. If that is too long a search, each factor is
    a cut by itself, which covers all the true ones.
    """
    cuts: list[Factors] = []
    pending: deque[tuple[Factors, Factors]] = deque([(frozenset(), frozenset())])
    for _ in range(_MOST_TRIALS):
        if not pending:
            return cuts
        zero, nonzero = pending.popleft()  # Smaller sets come first, so each cut is a least one.
        left = [[move for move in row if zero.isdisjoint(move[1])] for row in moves]
        if any(cut <= zero for cut in cuts) or not all(left):  # A row cannot sum to zero.
            continue
        classes = graph.recurrent_classes([{v for v, _ in row} for row in left], range(len(left)))
        if len(classes) > 1 or (shrinks and len(classes[0]) < len(left)):
            cuts.append(zero)
            continue
        for direction in [_reversed(left), left] if shrinks else [_reversed(left)]:
            for factor in _tree_factors(direction, classes[0][0], nonzero):
                pending.append((zero | {factor}, nonzero))
                nonzero |= {factor}
    return [frozenset({f}) for f in sorted({f for row in moves for _, fs in row for f in fs})]


def _reversed(moves: Moves) -> Moves:
    arrivals: Moves = [[] for _ in moves]
    for u, row in enumerate(moves):
        for v, factors in row:
            arrivals[v].append((u, factors))
    return arrivals


def _tree_factors(moves: Moves, root: int, nonzero: Factors) -> Iterator[int]:
    """The other factors of a spanning tree from the root that needs few but the non-zero ones."""
    reached, used = set(), set(nonzero)
    queue: deque[tuple[int, Factors]] = deque([(root, frozenset())])
    while queue:
        v, factors = queue.popleft()
        if v not in reached:
            reached.add(v)
            yield from sorted(factors - used)
            used |= factors
            for move in moves[v]:
                if move[1] <= used:
                    queue.appendleft(move)
                else:
                    queue.append(move)
