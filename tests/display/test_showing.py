"""Results in a notebook: they say what their text says, and users' names stay text."""

import html
import re

import pytest

import exactgibbs as eg
from exactgibbs.display import NOT_MATH

NAME = "<b>$x$"
CHAIN = eg.MarkovChain([["1/2", "1/2"], ["1/5", "4/5"]], [NAME, "other"])
MODEL = eg.Model.from_joint([[1, 2], [3, 4]], normalize=True, labels={NAME: [0, 1], "y": [0, 1]})


@pytest.mark.parametrize(
    ("result", "number"),
    [
        (lambda: CHAIN, "1/5"),
        (CHAIN.grid, "1/5"),
        (CHAIN.stationary_distribution, "2/7"),
        (lambda: CHAIN.enclosed(4).stationary_distribution(), "0.2857"),
        (lambda: CHAIN.stationary_distribution().check("0.5 0.5"), "2/7"),
        (lambda: MODEL, "3/7"),
        (MODEL.compatibility, "3/10"),
        (MODEL.nearest_joint, "3/10"),
        (lambda: MODEL.compare_orders("y"), "3/5"),
        (lambda: MODEL.compare_scans("y"), "3/5"),
        (lambda: MODEL.enclosed(4).compare_orders("y"), "0.6000"),
    ],
)
def test_the_html_has_the_numbers_and_names_of_the_text(result, number):
    text, page = repr(result()), result()._repr_html_()
    assert number in text
    assert number in page
    assert NAME in text
    assert html.escape(NAME) in page
    assert NAME not in page
    outside = re.sub(rf'(?s)<(pre|(table|div) class="{NOT_MATH}")>.*</(pre|table|div)>', "", page)
    assert not outside
