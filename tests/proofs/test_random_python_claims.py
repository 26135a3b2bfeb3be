"""What `prove` and `where` say of a random program is true at every point that is tried."""

from fractions import Fraction
from itertools import product
from random import Random

import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactgibbs as eg

CHAIN = eg.MarkovChain([["1 - p", "p"], ["1/3", "2/3"]])
PAIR = eg.MarkovChain([["1 - p", "p"], ["q", "1 - q"]])
ATOMS = "P[0, 1]; P[1, 0]; P[0, 0]; law[0]; P.det(); P.trace(); R(1, 2); R(17, 53); R(0); R(1)"
NUMBERS = """
    ({n} + {n}); ({n} - {n}); ({n} * {n}); ({n} / {n}); ({n} ** 2); abs({n}); max({n}, {n});
    min({n}, {n}); sorted([{n}, {n}, {n}])[1]; ({n} if {c} else {n}); S.Max({n}, {n});
    S.Min({n}, {n}); S.Abs({n}); S.sqrt({n}); S.simplify({n}); ({n} + Fraction(1, 3));
    S.Add({n}, {n}); S.Matrix([{n}])[0];
    S.Piecewise(({n}, {c}), ({n}, True)); P.inv()[0, 0]; ({n} or {n})
"""
UNSEALABLE = """
    S.sign({n}); R(P.rank()); R(len({{{n}, {n}}})); R(len(str({n}))); R(len(c.eigenvalues()))
"""
COMPARISONS = """
    ({n} < {n}); ({n} <= {n}); ({n} >= 0); ({n} != {n}); ({n} == {n}); ({n} <= {n} < 2);
    S.Eq({n}, {n}); S.Ne({n}, {n}); bool({n}); ({n} not in [{n}, {n}])
"""
CONDITIONS = """
    ({c} and {c}); ({c} or {c}); ({c} or {c}); (not {c}); ({c} if {c} else {c}); ({c} & {c});
    ({c} | {c}); all([{c}, {c}]); any([{c}, {c}]); S.And({c}, {c}); S.Or({c}, {c}); S.Not({c});
    S.Implies({c}, {c}); S.Equivalent({c}, {c})
"""
PROGRAM = """
def claim(c):
    P, law = c.matrix, c.stationary_distribution()
    x = y = P[0, 1]
    x = {n}
    for _ in range(2):
        if {c}:
            y = {n}
            break
    return {c}
"""


def filled(template, random, depth, atoms=ATOMS):
    """Each {n} becomes a random number, and each {c} a random condition."""

    def choose(forms):
        return random.choice(forms.split(";")).strip()

    class Number:
        def __format__(self, _):
            if depth <= 0 or random.random() < 0.5:
                return choose(atoms + "; x; y")
            forms = UNSEALABLE if random.random() < 0.03 else NUMBERS
            return filled(choose(forms), random, depth - 1, atoms)

    class Condition:
        def __format__(self, _):
            if depth <= 0 or random.random() < 0.5:
                return filled(choose(COMPARISONS), random, depth - 1, atoms)
            return filled(choose(CONDITIONS), random, depth - 1, atoms)

    return template.format(n=Number(), c=Condition())


def outcome(claim, chain):
    try:
        return bool(claim(chain))
    except (ArithmeticError, TypeError, ValueError):
        return None


def check_a_random_program(seed):
    source = filled(PROGRAM, Random(seed), 2)
    scope = {"S": sympy, "R": sympy.Rational, "Fraction": Fraction}
    exec(source, scope)
    claim, chain = scope["claim"], CHAIN if seed % 4 else PAIR
    try:
        with eg.limits(seconds=3):
            proof = eg.prove(claim, chain)
    except ArithmeticError:  # It divides by zero at every value.
        return "undefined"
    except TypeError:
        assert outcome(claim, chain.subs(dict.fromkeys(chain.parameters, "1/7"))) is None, source
        return "undefined"
    if proof.status == "refuted" and all(x.is_Rational for x in proof.values.values()):
        found = outcome(claim, proof.counterexample)  # On roots, Python's == compares forms.
        assert found is not True if proof.reason else found is False, source
    values = ["1/2", "1/3", "2/3", "17/53", "36/53", "1/6", "1/100"]
    for point in product(values, repeat=len(chain.parameters)) if proof else ():
        numbers = chain.subs(dict(zip(chain.parameters, point, strict=True)))
        assert outcome(claim, numbers) is True, (source, point)
    return proof.status


def test_some_programs_are_proved_and_some_refuted():
    statuses = list(map(check_a_random_program, range(16)))
    assert statuses.count("proved") >= 3 and statuses.count("refuted") >= 3


def test_a_claim_may_work_out_a_root_that_it_never_uses():
    def claim(chain):
        _ = sympy.sqrt(chain.matrix[1, 0]) + chain.matrix[0, 1]
        return chain.matrix[0, 1] < 1

    assert eg.prove(claim, CHAIN)


@settings(max_examples=settings().max_examples // 10)
@given(st.integers(0, 2**32))
def test_no_random_program_is_wrongly_proved_or_refuted(seed):
    check_a_random_program(seed)


RANGES = "0 < {} < 1", "0 <= {} <= 1", "0 <= {} < 1", "1/2 <= {} <= 1"
EQUALITIES = "p*w == q*(1 - w)", "p*(1 - q) == q*w", "p**2 == q*w", "p == q", "p + w == 1"
MADE_ATOMS = """
    P[0, 1]; P[1, 0]; w; w * P[0, 0]; R(1, 2); R(1); R(0); R(len(c.recurrent_classes));
    R(len(c.lazy(w).transient_states)); c.lazy(w).hitting_probabilities(1)[0];
    R(c.from_weights([[1, (w - R(1, 2))**2], [1, 1]]).is_irreducible + 0);
    R(c.from_weights([[1, (P[0, 1] - w)**2], [w, 1]]).is_irreducible + 0);
    c.from_weights([[w, 1], [1 - P[1, 0], 1]]).stationary_distribution()[0];
    R(c.is_stationary([w, 1 - w]) + 0)
"""
WITH_MADE_CHAINS = """
def claim(c):
    P = c.matrix
    x = y = P[0, 1]
    return {c}
"""


def meets(assume, values):
    """By Python's own comparisons, with none of the library."""
    return all(
        eval(text.replace("1/2", "half"), {"half": Fraction(1, 2), **values}) for text in assume
    )


def check_a_random_region(seed):
    random = Random(seed)
    ranges = random.sample([RANGES[0], *random.choices(RANGES, k=2)], 3)
    assume = [text.format(name) for text, name in zip(ranges, "pqw", strict=True)]
    assume += random.sample(EQUALITIES, random.randrange(2))
    source = filled(WITH_MADE_CHAINS, random, random.choice([0, 0, 1]), MADE_ATOMS)

    def claim_at(weight):
        exec(source, scope := {"S": sympy, "R": sympy.Rational, "Fraction": Fraction, "w": weight})
        return scope["claim"]

    def oracle(values):
        p, q, w = (sympy.S(values[name]) for name in "pqw")
        return outcome(claim_at(w), eg.MarkovChain([[1 - p, p], [q, 1 - q]]))

    grid = product([Fraction(k, 4) for k in (0, 1, 2, 4)], repeat=3)
    points = [dict(zip("pqw", point, strict=True)) for point in grid]
    points = [point for point in points if meets(assume, point)]
    claim, context = claim_at(sympy.Symbol("w")), (source, assume)
    try:
        with eg.limits(seconds=5):
            proof = eg.prove(claim, PAIR, assume=assume)
    except (ArithmeticError, TypeError):
        return "undefined"
    if proof.status == "refuted" and all(x.is_Rational for x in proof.values.values()):
        values = {str(symbol): x for symbol, x in proof.values.items()}
        assert meets(assume, values) and (oracle(values) is False or proof.reason), context
    assert not proof or all(map(oracle, points)), context
    try:
        with eg.limits(seconds=5):
            condition = eg.where(claim, PAIR, assume=assume)
    except eg.UndecidedError:
        return proof.status
    is_always_defined = not any(word in source for word in (" / ", "sqrt", "inv"))
    for point in points:
        found = bool(condition.subs({name: sympy.S(x) for name, x in point.items()}))
        expected = bool(oracle(point))
        assert found == expected if is_always_defined else found <= expected, (*context, point)
    return proof.status


@settings(max_examples=settings().max_examples // 30)
@given(st.integers(0, 2**32))
def test_no_stated_value_is_lost(seed):
    check_a_random_region(seed)
