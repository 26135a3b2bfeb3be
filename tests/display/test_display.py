"""Numbers, conditions and labelled tables in each markup."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from exactgibbs.display import (
    Grid,
    approximately,
    as_html,
    as_latex,
    as_summary,
    as_text,
    label_text,
    latex_text,
    text_width,
)

p, q = sympy.symbols("p q")


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (Rational(1, 8), 2, "0.13"),
        (Rational(-1, 8), 2, "-0.13"),
        (Rational(-1, 1000), 2, "0.00"),
        (Rational(5, 2), 0, "3"),
        (Fraction(2, 3), 3, "0.667"),
        (sympy.sqrt(2), 20, "1.41421356237309504880"),
        (sympy.exp(-1), 4, "0.3679"),
        (sympy.oo, 4, "oo"),
        (sympy.I / 2, 4, "I/2"),
        (p / 3, 4, "p/3"),
    ],
)
def test_decimals_are_correctly_rounded_and_only_for_real_constants(value, digits, text):
    assert as_text(value, digits) == text


@given(st.integers(1, 10**30), st.integers(1, 10**30), st.integers(-400, 400))
def test_an_approximation_keeps_its_significant_digits_at_any_size(top, bottom, exponent):
    value = Fraction(top, bottom) * Fraction(10) ** exponent
    assert abs(Fraction(approximately(Rational(value))) / value - 1) < Fraction(1, 10**8)


def test_numbers_past_pythons_digit_limit_print():
    huge, digits = Rational(1, 10**5000), "1" + "0" * 5000
    for write in (as_text, as_latex, as_html):
        assert digits in write(huge)
        assert digits in write(huge * p)
        assert digits in write(sympy.And(p > huge, p < 1))
    assert label_text((10**5000, "a")) == f"({digits}, a)"


@pytest.mark.parametrize(
    "rest", [p, -p, 3 * p**q / 7, -1 / p, 2 * q / (3 * p**2), p**-q / 2, -q * (p + 1 / q)]
)
def test_a_formula_with_indexed_roots_reads_as_sympy_writes_it(rest):
    root = sympy.CRootOf(2 * p**5 - p**3 + p - 7, 0)
    formula = root**q * (Rational(-2, 3) + rest * root**2) + rest * sympy.cos(root) + 0.5 * q
    assert as_text(sympy.cos(formula)) == sympy.sstr(sympy.cos(formula), order="none")


def test_conditions_read_as_people_write_them():
    condition = sympy.Or(sympy.And(p > 0, p <= 1, sympy.Ne(q, 2)), sympy.Eq(q, 0))
    assert as_text(condition) == "(0 < p <= 1 and q != 2) or q = 0"
    assert as_html(condition) == "(0 &lt; p ≤ 1 and q ≠ 2) or q = 0"
    assert as_latex(condition).startswith(r"(0 < p \le 1\mbox{ and }")


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("beta", r"\beta"),
        ("p_12", "p_{12}"),
        ("p12", r"\mathit{p12}"),
        ("beta1", r"\mathit{\beta 1}"),
        ("rate_a", r"\mathit{rate}_{a}"),
        ("a%", r"\mbox{a\%}"),
    ],
)
def test_parameters_in_latex(name, latex):
    assert as_latex(sympy.Symbol(name)) == latex


def test_labels_that_differ_in_shape_stay_distinct_in_latex():
    labels = ["102", "10²", "10³", "10₂", "1½", "11/2", "①", "1", "ℝ", "R"]
    assert len(set(map(latex_text, labels))) == len(labels)
    assert latex_text("10²") == r"10\textsuperscript{2}"


def test_a_guarded_formula_is_written_with_its_condition():
    p = sympy.Symbol("p")
    value = sympy.Piecewise((1 / (2 - p), p > 0))
    assert as_text(value) == "1/(2 - p) if p > 0"
    assert as_text(sympy.Piecewise((1, p > 0), (p, True))) == "1 if p > 0 else p"
    assert as_text(value + 1) == "(1/(2 - p) if p > 0) + 1"
    assert as_latex(value).endswith(r"\mbox{ if }\allowbreak p > 0")


def test_the_number_in_a_footer_takes_the_digits():
    grid = Grid([[1]], ["a"], ["b"], note="spread", note_value=sympy.Rational(2, 105))
    assert grid.latex(4).endswith("spread $0.0190$")
    assert grid.text().endswith("spread 2/105")


@given(st.text())
def test_latex_text_is_ascii_with_balanced_braces(text):
    bare = latex_text(text).replace(r"\{", "").replace(r"\}", "")
    assert bare.isascii()
    assert bare.count("{") == bare.count("}")


def test_labels_stay_text_in_every_markup():
    grid = Grid([["<i>|$"]], ["\x1b[2J*a*"], ["%&"], "<b>", "a_b")
    assert "\x1b" not in grid.text()
    assert "<i>" not in grid.html()
    assert "<b>" not in grid.html()
    assert r"| \\x1b\[2J\*a\* | \<i\>\|\$ |" in grid.markdown()
    assert r"\textless{}b\textgreater{} & \%\& \\" in grid.latex()


def test_columns_line_up_under_wide_characters():
    lines = Grid([[1], [Rational(1, 10)]], ["雨", "e\u0301"], ["p"]).text().splitlines()
    assert {text_width(line) for line in lines} == {8}


def test_a_summary_marks_a_long_fraction_as_rounded():
    long = Rational(10**80 + 1, 3 * 10**80)
    grid = as_summary(Grid([[long, long / 10**40, Rational(1, 3)]], [""], "abc"))
    assert grid._strings()[1][1:] == ["~0.333333", "~3.333333e-41", "~0.333333"]


def test_a_table_turns_to_decimals_only_when_a_fraction_is_too_long_to_read():
    def shown(*cells):
        return as_summary(Grid([cells], [""], range(len(cells))))._strings()[1][1:]

    assert shown(Rational(12345, 678901), Rational(1, 2)) == ["12345/678901", "1/2"]
    assert shown(10**20, Rational(1, 2)) == [str(10**20), "1/2"]
    assert shown(Rational(637865, 275772), 0, "yes") == ["~2.313016", "0", "yes"]
