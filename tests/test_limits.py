"""A job that would be too long or too large is done another way, or refused."""

from fractions import Fraction

import pytest
import sympy

import exactgibbs as eg
from exactgibbs.algebra.fields import field
from exactgibbs.algebra.reals.algebraic import ring_of
from exactgibbs.chains.topics import passage
from exactgibbs.report import Request, analysis


def free_rows(name, rows, columns):
    names = ([f"{name}{i}_{j}" for j in range(1, columns)] for i in range(rows))
    return [[*row, "1 - " + " - ".join(row)] for row in names]


def counted(size):
    rows = [[(7 * u * u + 3 * u * v + v**3) % 97 + 1 for v in range(size)] for u in range(size)]
    return eg.MarkovChain.from_weights(rows)


@pytest.mark.parametrize("shape", [(3, 4), (8, 8)])
def test_the_verdict_of_a_pair_of_free_entries_needs_no_search(shape):
    first = list(zip(*free_rows("a", *shape[::-1]), strict=True))
    model = eg.Model.from_matrices(first, free_rows("b", *shape))
    with eg.limits(seconds=2):
        assert model.compatibility().verdict == "depends-on-parameters"


def test_a_point_outside_the_assumptions_does_not_change_a_verdict():
    tables = [["p", "1/2"], ["1 - p", "1/2"]], [["1/2", "1/2"]] * 2
    model = eg.Model.from_matrices(*tables, assume=["0 < p", "p < 1/2"])
    assert model.compatibility().verdict == "incompatible"


def test_a_long_product_is_exact_or_refused(monkeypatch):
    monkeypatch.setattr(field, "_PAIRS_AT_ONCE", 500)
    variables = ring_of(6).gens()
    first, second = (sum(variables) / 3 + 1) ** 3, (sum(variables) - variables[0] * 5) ** 4
    assert field.times(first, second) == first * second
    with eg.limits(terms=500), pytest.raises(eg.TooLargeError, match="product of polynomials"):
        field.times(first, second)


def test_a_report_solves_only_the_passage_times_that_it_shows():
    chain = counted(60)
    with eg.limits(megabytes=2):
        with pytest.raises(eg.TooLargeError, match="megabytes"):
            chain.mean_first_passage_times()
        text = analysis(chain, Request(["passage"])).render(digits=9)
    assert "25 of 3,600 entries shown" in text
    assert f"{float(chain.mean_hitting_times(4)[1]):.9f}" in text
    assert "not available" not in text.lower()


def test_kemenys_constant_from_residues_is_that_from_the_inverse(monkeypatch):
    leaking = {u: {v: Fraction(1, 5) for v in (1, 2, 3, 4 + u % 2, 6)} for u in range(7)}
    for chain in counted(9), eg.MarkovChain(leaking):
        expected = chain.ergodic_fundamental_matrix().trace() - 1
        expected -= len(chain.transient_states)  # Each adds an eigenvalue 0 here.
        with monkeypatch.context() as patch:
            patch.setattr(passage, "_LARGE_INVERSE", 0)
            patch.setattr(passage, "visits", None)
            assert chain.kemeny_constant() == expected


def test_kemenys_constant_from_residues_leaves_out_what_divides_every_minor(monkeypatch):
    """Neighbours on a cube share a denominator, so the rank falls modulo each prime in one."""
    mass = [3 ** u.bit_count() * 2 ** (u % 4) for u in range(64)]
    rows = {u: {u: 0} for u in range(64)}
    for u, row in rows.items():
        for v in (u ^ 2**k for k in range(6)):
            row[v] = Fraction(mass[v], 6 * (mass[u] + mass[v]))
        row[u] = 1 - sum(row.values())
    expected, divisors, find = (
        eg.MarkovChain(rows).kemeny_constant(),
        [],
        passage._divisor_of_minors,
    )
    monkeypatch.setattr(passage, "_LARGE_INVERSE", 0)
    monkeypatch.setattr(
        passage, "_divisor_of_minors", lambda *x: divisors.append(find(*x)) or divisors[0]
    )
    assert eg.MarkovChain(rows).kemeny_constant() == expected
    assert divisors[0] > 2**128


def test_a_condition_with_powers_of_a_root_can_be_written():
    claim = "((min(abs(q), max(p, 0)) / sqrt(abs(2))) != p) implies (q^2 != abs(p))"
    condition = eg.where(claim, assume="p>0")
    truths = [bool(condition.subs({"p": sympy.Integer(4), "q": q})) for q in (1, 2, -2, 3)]
    assert truths == [True, False, False, True]


def test_kemenys_constant_of_a_path_needs_no_room_for_the_inverse():
    size, half = 200, Fraction(1, 2)
    cycle = eg.MarkovChain({u: {(u - 1) % size: half, (u + 1) % size: half} for u in range(size)})
    with eg.limits(megabytes=5):
        assert cycle.kemeny_constant() == sympy.Rational(size**2 - 1, 6)
