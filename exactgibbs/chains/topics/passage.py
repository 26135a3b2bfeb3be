"""Where a chain ends up, and its first passage to some targets: probabilities, times and visits.

With H the probabilities of absorption into each recurrent class and L the classes' stationary
laws, the Cesàro limit is Π = H L. It is the plain limit when every class is aperiodic.

A hitting time counts from step 0, so it is 0 on the targets. A return time counts from step 1.
The graph says which answers are zero or infinite.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import count, takewhile
from math import lcm, prod

from flint import fmpq, fmpz, fmpz_mat, nmod_mat

from exactgibbs.algebra.fields.field import MEGABYTE, Element, Field, times
from exactgibbs.algebra.solvers.linear_system import System
from exactgibbs.budget import current_limits, require
from exactgibbs.chains.core import exit_check, graph
from exactgibbs.chains.core.transitions import Matrix, Transitions
from exactgibbs.chains.core.vectors import Mass, Ratios, Vector, combination, mixture

_COPIES, _BITS_PER_ENTRY = 8, 2000
"""What an inverse takes on its way from the solver to SymPy, as measured."""


def absorption(transitions: Transitions, field: Field, nodes: Sequence[int]) -> dict[int, Vector]:
    """For each state, the law of the class in which it ends. Equal rows are the same object."""
    classes = transitions.checked_classes
    certain = [Vector({k: 1}, 1) for k in range(len(classes))]
    if len(classes) == 1:
        return dict.fromkeys(nodes, certain[0])
    ends = {u: certain[k] for k, members in enumerate(classes) for u in members}
    if transient := graph.transient(classes, nodes):
        rewards = [dict.fromkeys(members, 1) for members in classes]
        columns = transitions.matrix.expected_sums(transient, rewards)
        ends |= _rows(transient, dict(enumerate(columns)))
    return {u: ends[u] for u in nodes}


def absorption_columns(transitions: Transitions, classes: Sequence[int]) -> list[Mass]:
    """For a few of the recurrent classes, the probability of ending there from each state.

    The other columns are never solved, and a cell is reduced only when it is read.
    """
    rewards = [dict.fromkeys(transitions.checked_classes[k], 1) for k in classes]
    return list(transitions.matrix.sums_apart(transitions.matrix.transient, rewards))


def cesaro_rows(field: Field, ends: dict[int, Vector], laws: Sequence[Vector]) -> dict[int, Vector]:
    """The rows of Π."""
    require("entries", len(ends) ** 2, "this matrix")
    distinct = {id(end): end for end in ends.values()}
    rows = {k: _times(field, end, laws) for k, end in distinct.items()}
    return {u: rows[id(end)] for u, end in ends.items()}


def _times(field: Field, row: Vector, rows: Sequence[Vector] | Mapping[int, Vector]) -> Vector:
    return mixture(field, row, map(rows.__getitem__, row.weights))


def visits(matrix: Matrix, inside: Sequence[int], more_bits: int = 0) -> dict[int, Vector]:
    """The rows of (I - P)⁻¹, on a set of states that the chain must leave. They share a total.

    `more_bits` is how much longer each number gets in what the caller makes of them.
    """
    require("entries", len(inside) ** 2, "this matrix")
    if not matrix.field.is_symbolic:
        _require_room(matrix, inside, more_bits)
    columns = matrix.expected_sums(inside, [{v: 1} for v in inside])
    return _rows(inside, dict(zip(inside, columns, strict=True)))


def _megabytes_of_inverse(size: int, bits: int) -> int:
    """The memory for an inverse with so many rows, whose numbers have so many bits."""
    return size**2 * (_COPIES * bits + _BITS_PER_ENTRY) // MEGABYTE


def _require_room(matrix: Matrix, inside: Sequence[int], more_bits: int) -> None:
    """If the inverse may be past the limit, one solve shows how long its numbers are."""
    most = sum(matrix.totals[u].bit_length() for u in inside)
    if _megabytes_of_inverse(len(inside), most + more_bits) > current_limits().megabytes:
        [column] = matrix.expected_sums(inside, [{inside[0]: 1}])
        needed = _megabytes_of_inverse(len(inside), column.total.bit_length() + more_bits)
        require("megabytes", needed, "this matrix")


def _rows(states: Sequence[int], columns: dict[int, Vector]) -> dict[int, Vector]:
    """Columns that share a total, as rows."""
    total = next((column.total for column in columns.values()), 1)
    rows = {u: Vector({}, total) for u in states}
    for k, column in columns.items():
        for u, weight in column.weights.items():
            rows[u].weights[k] = weight
    return rows


def fundamental(
    matrix: Matrix, ends: dict[int, Vector], laws: Sequence[Vector]
) -> dict[int, Vector]:
    """Z = (I - P + Π)⁻¹, as (I - Π) G (I - Π) + Π.

    G inverts I - P with one state of each class left out, which keeps the integers small.
    """
    field, anchors = matrix.field, {members[-1] for members in matrix.classes}
    law_bits = max(field.bits(law.total) for law in laws)
    g = visits(matrix, [u for u in matrix.nodes if u not in anchors], 2 * law_bits)
    g |= dict.fromkeys(anchors, Vector({}, 1))

    times = partial(_times, field)

    def minus(first: Vector, second: Vector) -> Vector:
        return mixture(field, Vector({0: 1, 1: -1}, 1), [first, second])

    # Z = M - (M H - H) L, where M = G - H (L G).
    lg = [times(law, g) for law in laws]
    m = {u: minus(g[u], times(h, lg)) for u, h in ends.items()}
    return {u: minus(m[u], times(minus(times(m[u], ends), h), laws)) for u, h in ends.items()}


def first_passage_columns(matrix: Matrix, law: Vector) -> Iterator[Vector]:
    """For each v of an irreducible chain, m(u, v) = (G[v, v] - G[u, v]) / π(v) + t(u) - t(v).

    G is as in `fundamental`, and its row sums t are the mean times to the state that is left out.
    """
    g = visits(matrix, matrix.nodes[:-1])
    total = next((row.total for row in g.values()), 1)
    rows = {u: g[u].weights if u in g else {} for u in matrix.nodes}
    steps = {u: sum(row.values()) for u, row in rows.items()}
    for v in matrix.nodes:
        share, own = law.weights[v], rows[v].get(v, 0)
        column = {
            u: (own - row.get(v, 0)) * law.total + (steps[u] - steps[v]) * share
            for u, row in rows.items()
        }
        yield Vector(column, total * share).lowest_terms(matrix.field)


_LARGE_INVERSE = 10**7
"""In bits. From here on a trace is found sooner from residues than from the whole inverse."""


def hitting_probabilities(
    matrix: Matrix, targets: Sequence[int], avoiding: Sequence[int] = ()
) -> Ratios:
    """The probabilities of hitting the targets before any other state that is to be avoided."""
    never, maybe, sure = matrix.hitting_sets(targets, avoiding)
    [chances] = matrix.sums_apart(maybe, [dict.fromkeys(sure, 1)])
    chances.ratios.update(dict.fromkeys(never, (0, 1)))  # So that they are written with the rest.
    return chances


def mean_hitting_times(matrix: Matrix, targets: Sequence[int]) -> tuple[Ratios, frozenset[int]]:
    """The finite times, and the states whose time is infinite."""
    goal = set(targets)
    if len(matrix.classes) == 1 and not goal.isdisjoint(matrix.classes[0]):
        sure, infinite = matrix.nodes, []
    else:
        never, maybe, sure = matrix.hitting_sets(targets)
        infinite = never + maybe
    inside = [u for u in sure if u not in goal]
    return matrix.sums_apart(inside, [dict.fromkeys(inside, 1)])[0], frozenset(infinite)


def expected_visits(matrix: Matrix, start: Vector) -> tuple[Ratios, frozenset[int]]:
    """The finite counts, which include step 0, and the states visited infinitely often."""
    flows, reached = matrix.flows_from(start)
    counts = {u: (top * matrix.totals[u], bottom) for u, (top, bottom) in flows.items()}
    return Ratios(matrix.field, counts).over(start.total), frozenset(reached - flows.keys())


def ending(transitions: Transitions, start: Vector) -> Vector:
    """The law of the class in which the chain ends: one solve, however many classes."""
    class_of = {u: k for k, members in enumerate(transitions.classes) for u in members}
    if class_of.keys() >= start.weights.keys():
        return start.grouped(class_of)
    matrix, field = transitions.matrix, transitions.matrix.field
    flows, _ = matrix.flows_from(start)
    last = {u: flows[u] for u in flows if not class_of.keys().isdisjoint(matrix.rows[u])}
    later = combination(Ratios(field, last).over(start.total).expanded(), matrix.rows)
    weights, total = mixture(field, Vector({0: 1, 1: 1}, 1), [start, later])
    shares = Vector({u: w for u, w in weights.items() if u in class_of}, total).grouped(class_of)
    exit_check.ending(matrix, class_of, start, flows, shares)
    return shares


def return_times(field: Field, laws: Sequence[Vector]) -> Ratios:
    """The mean return times of the recurrent states, 1/π."""
    return Ratios(field, {u: (law.total, w) for law in laws for u, w in law.weights.items()})


def _suits_residues(matrix: Matrix, inside: Sequence[int]) -> bool:
    """Whether (I - P)⁻¹ is large, but not past the limit even as bare numbers.

    Equal rows make it quick to find. So does a path, while there is room for it.
    """
    if matrix.field.is_symbolic or matrix.representatives:
        return False
    length, room = sum(matrix.totals[u].bit_length() for u in inside), current_limits().megabytes
    is_like_a_path = sum(len(matrix.rows[u]) for u in inside) <= 3 * len(inside)
    if is_like_a_path and _megabytes_of_inverse(len(inside), length) <= room:
        return False
    return _LARGE_INVERSE < len(inside) ** 2 * length < room * MEGABYTE


def _divisor_of_minors(square: fmpz_mat, scale: int) -> int:
    """A number that divides the determinant, and every minor of the next order down.

    If the rank falls by r modulo p, then p divides r entries of Smith's normal form, and such a
    minor lacks at most one. The small primes whose powers fill about a word of `scale` are tried,
    until one gives nothing.
    """
    small = sorted(int(p) for p, _ in fmpz.primorial_ui(2**15).gcd(scale).factor())
    frequent = (p for p in small if scale % p ** (64 // p.bit_length() + 1) == 0)
    powers = (p ** max(square.nrows() - nmod_mat(square, p).rank() - 1, 0) for p in frequent)
    return prod(takewhile(lambda power: power > 1, powers))


def _trace_of_visits(matrix: Matrix, inside: Sequence[int]) -> fmpq:
    """tr (I - P)⁻¹ on some states, from its residues, so that the inverse is never held.

    It is the ratio of the two lowest coefficients of det(I - P + x I). Times the product of the
    rows' totals, those are integers. I - P is an M-matrix, so its principal minors lie between 0
    and 1, which bounds them. What is known to divide both is left out, and needs no residues.
    """
    rows = System(inside, matrix.totals, matrix.rows).dense()
    totals = [int(matrix.totals[u]) for u in inside]
    scale, common = prod(totals), lcm(*totals)
    known_divisor = _divisor_of_minors(fmpz_mat(rows), scale)
    factors = [fmpz(common // total) for total in totals]
    scaled = fmpz_mat([[x * f for x in row] for row, f in zip(rows, factors, strict=True)])
    primes = (n for n in count(2**62 - 1, -2) if fmpz(n).is_prime() and common % n)
    lowest, modulus = [0, 0], 1
    while modulus * known_divisor <= len(inside) * scale:
        prime = next(primes)
        factor = scale * pow(known_divisor, -1, prime)
        polynomial = (nmod_mat(scaled, prime) * pow(-common, -1, prime)).charpoly()
        for k, known in enumerate(lowest):  # The Chinese remainder theorem.
            missing = int(polynomial[k]) * factor - known
            lowest[k] += missing * pow(modulus, -1, prime) % prime * modulus
        modulus *= prime
    return fmpq(lowest[1], lowest[0])


def kemeny_constant(matrix: Matrix, law: Vector) -> Element:
    """Σ_v π(v) m(u, v) for a recurrent u: tr G - π G 1, with G as in `fundamental`."""
    field, inside = matrix.field, sorted(law.weights)[:-1]
    if _suits_residues(matrix, inside):
        [steps] = matrix.expected_sums(inside, [dict.fromkeys(inside, 1)])
        trace = _trace_of_visits(matrix, inside)
    else:
        g = visits(matrix, inside)
        total = next((row.total for row in g.values()), 1)
        steps = Vector({u: sum(row.weights.values()) for u, row in g.items()}, total)
        trace = field.quotient(sum(row.weights[u] for u, row in g.items()), total)
    mean = sum(times(law.weights[u], steps.weights[u]) for u in inside)
    constant: Element = trace - field.quotient(mean, times(law.total, steps.total))
    exit_check.kemeny_constant(matrix, law, constant)
    return constant
