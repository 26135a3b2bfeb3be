"""Claims about a chain or a model with parameters."""

import pytest

RING = 'P = [[0, "p", "1-p"], ["1-p", 0, "p"], ["p", "1-p", 0]]'
TWINS = 'A = [["p", "1-p"], ["1-p", "p"]]\nB = [["q", "1-q"], ["1-q", "q"]]'
TWO = 'P = [["1-a", "a"], ["b", "1-b"]]'
PAIR = 'A = [["3/4", "1/3"], ["1/4", "2/3"]]\nB = [["1/2", "1/2"], ["1/5", "4/5"]]'


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (RING, "reversible = false"),
        (RING, "reversible = true"),
        (TWINS, "unique = false"),
        (TWINS, "unique = true"),
        (TWINS, "joints = []"),
        (TWINS, "conflict = ['X1', 'X2']"),
        (TWINS, "scan = 'random'\nreversible = false"),
        (TWO, "law = ['1/3', '2/3']\nis_stationary = false"),
    ],
)
def test_what_depends_on_the_parameters_fails_at_the_values_given(verified, model, claim):
    [check] = verified(model, claim).checks
    point = check.mismatches[0].place.split(" at ")[1]
    values = ", ".join('{} = "{}"'.format(*part.split(" = ")) for part in point.split(", "))
    assert not verified(model, f"{claim}\nat = {{{values}}}")


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        (TWO, "reversible = true\nirreducible = true"),
        (TWO, "law = ['b/(a+b)', 'a/(a+b)']\nis_stationary = true"),
        (RING + "\nassume = 'p < 1/2'", "reversible = false"),
        (RING, "at.p = '1/3'\nreversible = false"),
        (TWINS + "\nassume = 'p < q'", "unique = false\njoints = []"),
        (PAIR, "scan = 'random'\nweights = ['w', '1-w']\nreversible = false"),
        (TWO, "at.a = '1/3'\nlaw = ['b/(a+b)', 'a/(a+b)']"),
        (
            TWO,
            "at = {a = '1/3', b = '1/4'}\neigenvalues = [1, '1-a-b']\nkemeny_constant = '1/(a+b)'",
        ),
        (TWO, "at.b = 'a'\nlimit = [['b/(a+b)', '1/2'], ['1/2', 'a/(a+b)']]"),
        ('P = [["1-p", "p"], [0, 1]]', "targets = [1]\nhitting_probabilities = [1, 1]"),
    ],
)
def test_what_holds_throughout_passes(verified, model, claim):
    result = verified(model, claim)
    assert result, result
