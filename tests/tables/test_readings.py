"""Ordinary input has one right reading, or gets an error that names the option to give."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse
from sympy import Matrix, S

import exactgibbs as eg
from exactgibbs.files import load_pair
from exactgibbs.files.interchange import to_pandas


def law(chain):
    return " ".join(map(str, chain.stationary_distribution().values()))


def joint(model):
    [found] = model.compatibility().joints
    return dict(found)


TOTALS = "Row Labels,open,shut,Grand Total\nopen,6,2,8\nshut,3,3,6\nGrand Total,9,5,14\n"
SPACES = """\
               Dry Light rain Very wet day
Dry          0.500      0.250        0.250
Light rain   0.250      0.625        0.125
Very wet day 0.125      0.375        0.500
"""
LOANS = """\
,Current,1-30,31-60,Default
Current,0.9,0.1,0,0
1-30,0.5,0.25,0.25,0
31-60,0,0.5,0.25,0.25
Default,0,0,0,1
"""
EDGES = "idle,idle,0.8\nidle,busy,0.2\nbusy,idle,0.6\nbusy,busy,0.4\n"


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    ("text", "states", "expected"),
    [
        ("     cold warm\nwarm  0.2  0.8\ncold  0.6  0.4\n", ("warm", "cold"), "2/3 1/3"),
        ("phase,0.0,1.0\n0,0.75,0.25\n1,0.5,0.5\n", (0, 1), "2/3 1/3"),
        ("     [,1] [,2]\n[1,]  0.7  0.3\n[2,]  0.4  0.6\n", (1, 2), "4/7 3/7"),
        ("#>      1    2\n#> 1 0.75 0.25\n#> 2 0.50 0.50\n", (1, 2), "2/3 1/3"),
        (SPACES, ("Dry", "Light rain", "Very wet day"), "9/31 14/31 8/31"),
        ("       Site 2 Site 1\nSite 1    0.2    0.8\nSite 2    0.6    0.4", None, "2/3 1/3"),
        ("      to\nfrom    b   a\n  a   0.2 0.8\n  b   0.6 0.4", ("a", "b"), "2/3 1/3"),
        (LOANS, ("Current", "1-30", "31-60", "Default"), "0 0 0 1"),
        (r"\bordermatrix{ & 1+1 & 2 \cr 1+1 & .75 & .25 \cr 2 & .5 & .5}", ("1+1", "2"), "2/3 1/3"),
        (",to_up,to_down\nfrom_up,0.9,0.1\nfrom_down,0.3,0.7\n", ("up", "down"), "3/4 1/4"),
        ('"","X2","X1"\n"1",0.25,0.75\n"2",0.5,0.5', (1, 2), "2/3 1/3"),
        (",low;mid,high\nlow;mid,0.5,0.5\nhigh,0.1,0.9\n", ("low;mid", "high"), "1/6 5/6"),
        ("P = np.array([[0.6, 0.4],\n              [0.1, 0.9]])\n", (0, 1), "1/5 4/5"),
        ("[1//4 3//4; 1//2 1//2]\n", (0, 1), "2/5 3/5"),
        ("# sun rain\n7.5e-01 2.5e-01\n5.0e-01 5.0e-01\n", ("sun", "rain"), "2/3 1/3"),
        ("nan,7,3\n3,0.25,0.75\n7,0.5,0.5", (3, 7), "2/3 1/3"),
        ("from,to,prob\n" + EDGES, ("idle", "busy"), "3/4 1/4"),
        (EDGES, ("idle", "busy"), "3/4 1/4"),
        ("today;tomorrow;p\na;b;1\nb;a;0,5\nb;b;0,5", ("a", "b"), "1/3 2/3"),
        ("a a 0\na b 1\nb a 1/2\nb b 1/2", ("a", "b"), "1/3 2/3"),
        ("10 10 0\n10 20 1\n20 10 0.5\n20 20 0.5", (10, 20), "1/3 2/3"),
        ("from,to,p\n0,1,1\n1,0,1", (0, 1), "1/2 1/2"),
        ("i j p\n0 1 1\n1 0 0.5\n1 1 0.5", (0, 1), "1/3 2/3"),
        (",p,to,from\n0,1,b,a\n1,0.5,a,b\n2,0.5,b,b", ("a", "b"), "1/3 2/3"),
        ("My weather model\n     sun rain\nsun  0.5 0.5\nrain 0.2 0.8", ("sun", "rain"), "2/7 5/7"),
        ("Weather, north, daily\nstate,a,b\na,.5,.5\nb,.2,.8\nSource,Smith,Jones", None, "2/7 5/7"),
        ("# transition matrix\n.5 .5\n.2 .8", (0, 1), "2/7 5/7"),
        (",Light.rain,Dry\nDry,.5,.5\nLight rain,.8,.2", ("Dry", "Light rain"), "2/7 5/7"),
        (
            "             B    A\nage group\nA          0.2  0.8\nB          0.6  0.4",
            ("A", "B"),
            "2/3 1/3",
        ),
        (
            "         so so very low\nvery low  0.25     0.75\nso so     0.50     0.50",
            None,
            "2/3 1/3",
        ),
        ("age group,2nd,1st\n1st,.25,.75\n2nd,.5,.5", ("1st", "2nd"), "2/3 1/3"),
        ("        (0, 5] (5, 10]\n(0, 5]    0.75    0.25\n(5, 10]   0.50    0.50", None, "2/3 1/3"),
        ("1-2,3-4\n0.75,0.25\n0.5,0.5", ("1-2", "3-4"), "2/3 1/3"),
        (",All,few,Sum\nfew,.25,.75,1\nAll,.5,.5,1", ("few", "All"), "2/3 1/3"),
        ("00,01\n0.75,0.25\n0.5,0.5", ("00", "01"), "2/3 1/3"),
        ("0.5,1.5\n0.75,0.25\n0.5,0.5", ("0.5", "1.5"), "2/3 1/3"),
        ("# B A\nA .25 .75\nB .5 .5", ("A", "B"), "2/3 1/3"),
        ("next,current,n\nb,a,1\na,b,.5\nb,b,.5", ("a", "b"), "1/3 2/3"),
        (",Var1,Var2,Freq\n1,a,b,1\n2,b,a,.5\n3,b,b,.5", ("a", "b"), "1/3 2/3"),
        (
            '"","[-> job]","[-> none]"\n"[job ->]",0.9,0.1\n"[none ->]",0.3,0.7',
            ("job", "none"),
            "3/4 1/4",
        ),
        (
            ",Week 2: dry,Week 2: wet\nWeek 1: dry,0.9,0.1\nWeek 1: wet,0.3,0.7",
            ("dry", "wet"),
            "3/4 1/4",
        ),
        (",stop (t+1),start (t+1)\nstart (t),.1,.9\nstop (t),.7,.3", ("start", "stop"), "3/4 1/4"),
        (",nextUp,nextDown\nnowUp,.9,.1\nnowDown,.3,.7", ("Up", "Down"), "3/4 1/4"),
        (",P(10),P(11)\n10,.9,.1\n11,.3,.7", (10, 11), "3/4 1/4"),
        (
            ",[-> full time],[-> part time]\n[full time ->],.9,.1\n[part time ->],.3,.7",
            ("full time", "part time"),
            "3/4 1/4",
        ),
        (">> T = [0.5 0.5\n     0.2 0.8];\n", (0, 1), "2/7 5/7"),
        (
            ">>> import numpy as np\n>>> P = np.array([[.5, .5],  # dry\n...   [.2, .8]])",
            (0, 1),
            "2/7 5/7",
        ),
        ("In [3]: P = [[.5, .5],\n   ...:      [.2, .8]]", (0, 1), "2/7 5/7"),
        ("In [4]: P\nOut[4]:\narray([[0.5, 0.5],\n       [0.2, 0.8]])", (0, 1), "2/7 5/7"),
        ("> P <- rbind(c(.5, .5),\n+            c(.2, .8))", (0, 1), "2/7 5/7"),
        (
            "julia> P = [.5 .5;\n  .2 .8]\n2×2 Matrix{Float64}:\n 0.5  0.5\n 0.2  0.8",
            (0, 1),
            "2/7 5/7",
        ),
        (
            "octave:1> P = [.5 .5; ...\n> .2 .8]\nP =\n\n   0.5000   0.5000\n   0.2000   0.8000",
            (0, 1),
            "2/7 5/7",
        ),
        ("sun,rain,state\n0.9,0.1,sun\n0.5,0.5,rain\n", ("sun", "rain"), "5/6 1/6"),
        ("A;today;B\n0,5;B;0,5\n0,9;A;0,1\n", ("B", "A"), "1/6 5/6"),
        (",sun,rain,note\nsun,0.9,0.1,from survey\nrain,0.5,0.5,\n", ("sun", "rain"), "5/6 1/6"),
        ("sky\ta\tb\tQuelle\na\t.9\t.1\t\nb\t.5\t.5\tsee the text\n", ("a", "b"), "5/6 1/6"),
        ("from,to,p,comment\na,b,1,a guess\nb,a,.5\nb,b,.5", ("a", "b"), "1/3 2/3"),
        ("0,1,0\n0.5,0,0.5\n0,1,0", (0, 1, 2), "1/4 1/2 1/4"),
        ("0,1,0\n0,0,1\n1,0,0", (0, 1, 2), "1/3 1/3 1/3"),
    ],
)
def test_chains_as_they_are_written(tmp_path, text, states, expected, normalize):
    (path := tmp_path / "P.txt").write_text(text)
    for chain in (eg.MarkovChain(text, normalize=normalize), eg.load(path, normalize=normalize)):
        assert law(chain) == expected
        assert chain.states == (states or chain.states)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("dose,1.5,0.5\n0.5,0.25,0.75\n1.50,0.5,0.5", ("0.5", "1.50")),
        ("term,5y,2y\n2y,.25,.75\n5y,.5,.5", ("2y", "5y")),
        ("x,10%,20%,Gesamt\n10%,.75,.25,1.0\n20%,.5,.5,1.0", ("10%", "20%")),
        ("x,a,b\na,.75,.25\nb,.5,.5", ("a", "b")),
    ],
)
def test_labels_that_only_the_sums_tell_from_entries(text, states):
    with pytest.raises(eg.InputError, match=r"ambiguous.*header=True"):
        eg.MarkovChain.from_weights(text)
    for chain in (eg.MarkovChain(text), eg.MarkovChain.from_weights(text, header=True)):
        assert (chain.states, law(chain)) == (states, "2/3 1/3")


@pytest.mark.parametrize(
    "text", ["sky,sun,rain\nsun,p,1\nrian,1,2", "sun,rain,1\nrain,fog,1\nsun,sun,2"]
)
def test_labels_with_a_slip_do_not_become_parameters(text):
    with pytest.raises(eg.InputError, match="ambiguous"):
        eg.MarkovChain.from_weights(text)


def test_a_full_line_of_words_is_a_footnote_only_if_set_apart():
    table, line = ",a,b\nup,1,2\ndown,3,4\n", "Quelle,Smith,Jones"
    with pytest.raises(eg.InputError, match=r"line 4 is ambiguous.*empty line.*row_labels="):
        eg.Model.from_joint(table + line, normalize=True)
    assert len(eg.Model.from_joint(table + line, normalize=True, row_labels=True).states) == 6
    assert len(eg.Model.from_joint(table + "\n" + line, normalize=True).states) == 4


def test_a_corner_that_is_also_a_parameter():
    assert eg.MarkovChain("p,sun,rain\nsun,p,1-p\nrain,1,0").states == ("sun", "rain")


@pytest.mark.parametrize("p", ["p", "rate"])
def test_a_column_of_entries_that_repeats_the_first_row_stays_in_place(tmp_path, p):
    rows = [[f"1-{p}", p, "0"], ["q", "0", "1-q"], ["0", f"1-{p}", p]]
    (path := tmp_path / "P.csv").write_text("\n".join(map(",".join, rows)))
    assert eg.MarkovChain(path).matrix.tolist() == eg.MarkovChain(rows).matrix.tolist()


@pytest.mark.parametrize(("p", "q"), [("p", "q"), ("loss", "rate")])
@pytest.mark.parametrize("step", [1, -1])
def test_formulas_in_parameters_are_not_labels_or_the_ends_of_edges(p, q, step):
    rows = [[f"1-{p}", *[p, "0"][::step]], ["0", "1/2", "1/2"], [f"1-{q}", q, "0"]]
    text = "\n".join(map(",".join, rows))
    assert eg.MarkovChain(text).matrix.tolist() == eg.MarkovChain(rows).matrix.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("place,hall,exit\ndoor,1,0\nhall,0.5,0.5\n", "'exit', which has no row"),
        (",20,21\n10,1,0\n11,0,1", "should be 10, 11"),
        (",cow,bow\ncat,1,0\nbat,0,1", "should be 'cat', 'bat'"),
        ("-2,2\n3,-3\n", "rates"),
        ("-a,a\nb,-b\n", "rates"),
        ("0.75,0.5\n0.25,0.5\n", "looks transposed.*by_columns=True"),
        ("0.33,0.5,0\n0.33,0.5,0\n0.33,0,1", "looks transposed|sums to"),
        ("from,to,p\na,a,1\na,a,1", "from 'a' to 'a' is given twice"),
        ("from,to,p\nIDLE,idle,1\nidle,idle,1", "both 'idle', 'IDLE'; spell them alike"),
        (",a,b\na,12 (40%),18 (60%)\nb,1 (25%),3 (75%)", "is two numbers"),
        (",a,b\na,1,0\nb,0,1\nOther,,", "line 4 has 1 cell"),
        ("to\\from,A,B\nA,.5,.5\nB,.5,.5", "called 'to', 'from', so it looks transposed"),
        ("cold day warm day\nwarm  0.2  0.8\ncold  0.6  0.4", "line 1 has"),
        ("1,0,0\n0,1,0", "should be square; say where its labels are with header="),
    ],
)
@pytest.mark.parametrize("normalize", [False, True])
def test_the_cause_is_named(text, message, normalize):
    with pytest.raises(eg.InputError, match=message):
        eg.MarkovChain(text, normalize=normalize)


@pytest.mark.parametrize("source", ["0.75,0.5\n0.25,0.5", [[0.75, 0.5], [0.25, 0.5]]])
def test_by_columns(source):
    assert law(eg.MarkovChain(source, by_columns=True)) == "2/3 1/3"
    assert law(eg.MarkovChain(source, by_columns=False, normalize=True)) == "5/11 6/11"
    with pytest.raises(eg.InputError, match="A is ambiguous: it looks transposed"):
        eg.Model.from_matrices([[0.75, 0.25], [0.5, 0.5]], source, normalize=True)


def test_a_header_that_could_be_counts():
    text = "0,1\n5,1\n2,7\n"
    with pytest.raises(eg.InputError, match=r"3 x 2 with no labels, or as 2 x 2 .*header=True"):
        eg.Model.from_joint(text, normalize=True)
    assert joint(eg.Model.from_joint(text, normalize=True, header=True))[1, 1] == S(7) / 15
    assert joint(eg.Model.from_joint(text, normalize=True, header=False))[1, 1] == S(1) / 16
    assert joint(eg.Model.from_joint("5,1\n2,7\n3,3", normalize=True))[1, 1] == S(1) / 3


def test_a_rising_header_over_counts():
    text = "1,5,7\n10,3,2\n4,8,1\n2,2,9\n"
    with pytest.raises(eg.InputError, match=r"3 x 3 with the columns 1, 5, 7.*header=True"):
        eg.Model.from_matrices(text, text, normalize=True)
    model = eg.Model.from_matrices(text, text, normalize=True, header=True)
    assert joint(model)[0, 5] == S(3) / 41


@pytest.mark.parametrize(
    "source",
    [
        "    to\nfrom  1  2  3\n   1 80 15  5\n   2 10 30 10\n",
        "1,2,3\n80,15,5\n10,30,10\n0,0,0",
        [[80, 15, 5], [10, 30, 10]],
        {1: {1: 80, 2: 15, 3: 5}, 2: {1: 10, 2: 30, 3: 10}},
    ],
)
def test_an_absorbing_state_needs_no_row(source):
    chain = eg.MarkovChain.from_weights(source, absorbing=[3], first=1)
    assert chain.matrix == Matrix([[16, 3, 1], [4, 12, 4], [0, 0, 20]]) / 20
    with pytest.raises(eg.InputError, match="2 is not absorbing: it moves to 1, 3"):
        eg.MarkovChain.from_weights([[1, 0, 0], [1, 1, 1], [0, 0, 1]], absorbing=[2], first=1)


def test_the_row_names_that_r_writes(tmp_path):
    text = '"hyp" "smk"\n"1" NA "no"\n"2" "no" "yes"\n"3" "no" "no"\n"4" "yes" "yes"\n'
    columns = {"hyp": [None, "no", "no", "yes"], "smk": ["no", "yes", "no", "yes"]}
    for written in (text, text.replace('"', "").replace(" ", "\t")):
        (path := tmp_path / "data.txt").write_text(written)
        assert eg.Model.from_incomplete_data(path) == eg.Model.from_incomplete_data(columns)


def test_a_label_that_pandas_pads_on_the_right():
    frame = pd.DataFrame([[0.1, 0.2], [0.3, 0.4]], ["Light rain", "Site 2"], [9, 24])
    assert joint(eg.Model.from_joint(frame.to_string(), normalize=True))["Site 2", 9] == S(3) / 10


def test_a_first_row_of_parameters():
    assert eg.MarkovChain("q,p\n1/2,1/2", assume="q = 1 - p").matrix[0, 0] == 1 - S("p")


def test_a_first_column_that_could_be_counts():
    text = "cylinders,auto,manual\n4,3,8\n6,4,3\n8,12,2"
    with pytest.raises(eg.InputError, match="row_labels=True"):
        eg.Model.from_joint(text, normalize=True)
    assert joint(eg.Model.from_joint(text, normalize=True, row_labels=True))[8, "auto"] == S(3) / 8


def test_totals_that_say_so():
    from_r = "      to\nfrom   1  2 Sum\n  1    6  2   8\n  2    3  3   6\n  Sum  9  5  14"
    for text in (TOTALS, from_r, ",Total,a,b\nTotal,14,9,5\na,8,6,2\nb,6,3,3"):
        assert law(eg.MarkovChain(text, normalize=True)) == "2/3 1/3"
    assert eg.MarkovChain.from_weights(from_r).states == (1, 2)
    moves = [("a", "a")] * 6 + [("a", "b")] * 2 + [("b", "a"), ("b", "b")] * 3
    now, then = (pd.Series(side) for side in zip(*moves, strict=True))
    counts = pd.crosstab(now, then, margins=True)
    a, b = (pd.crosstab(now, then, margins=True, normalize=way) for way in ("columns", "index"))
    assert law(eg.MarkovChain.from_weights(counts)) == law(eg.MarkovChain(b)) == "2/3 1/3"
    for model in (
        eg.Model.from_joint(counts, normalize=True),
        eg.Model.from_joint(counts / 14),
        eg.Model.from_matrices(counts, counts, normalize=True),
        eg.Model.from_matrices(a, b),
    ):
        assert list(joint(model).values()) == [S(k) / 14 for k in (6, 3, 2, 3)]


@pytest.mark.parametrize(
    "text",
    [TOTALS.replace("Grand Total", "Gesamt"), "6,2,8\n3,3,6\n9,5,14", ",a,b\na,6,2\nb,3,3\nn,9,5"],
)
def test_sums_under_any_other_name_are_ambiguous(text):
    with pytest.raises(eg.InputError, match=r"ambiguous.*totals=False.*totals=True"):
        eg.MarkovChain.from_weights(text)
    assert law(eg.MarkovChain.from_weights(text, totals=True)) == "2/3 1/3"
    assert len(eg.MarkovChain.from_weights(text, totals=False).states) == 3


def test_options_on_bare_arrays():
    array = np.array([[0, 7, 3, 0], [3, 2, 6, 8], [7, 3, 3, 6]])
    chain = eg.MarkovChain.from_weights(array[:, :3], header=True, row_labels=True)
    assert (chain.states, law(chain)) == ((3, 7), "2/3 1/3")
    with pytest.raises(TypeError, match="heder"):
        eg.MarkovChain(array, heder=True)
    with pytest.raises(eg.InputError, match="header must be True or False"):
        eg.MarkovChain(array, header=0)


def test_options_in_model_files(tmp_path):
    (tmp_path / "J.txt").write_text("0:1\n5:1\n2:7")
    path = tmp_path / "m.toml"
    path.write_text('joint = "J.txt"\nnormalize = true\nseparator = ":"\nheader = true')
    assert joint(eg.load(path))[1, 1] == S(7) / 15
    assert joint(eg.load(path, header=False))[1, 1] == S(1) / 16
    path.write_text("P = [[0.75, 0.5], [0.25, 0.5]]\nby_columns = true")
    assert law(eg.load(path)) == "2/3 1/3"
    pair = load_pair(*[tmp_path / "J.txt"] * 2, normalize=True, header=True, separator=":")
    assert joint(pair)[1, 1] == S(7) / 15


def test_frames_from_read_csv(tmp_path):
    (path := tmp_path / "P.csv").write_text(",1,0\n0,.25,.75\n1,1,0\n")
    for frame in (pd.read_csv(path, index_col=0), pd.read_csv(path)):
        chain = eg.MarkovChain(frame)
        assert (chain.states, chain.absorbing_states) == ((0, 1), (1,))
    path.write_text("from,to,prob\n" + EDGES)
    assert law(eg.MarkovChain(pd.read_csv(path))) == "3/4 1/4"
    path.write_text("sky,wet,dry\ndry,0.25,0.75\nwet,0.5,0.5")
    assert law(eg.MarkovChain(pd.read_csv(path))) == "2/3 1/3"


def test_an_index_among_the_columns_of_a_frame():
    years = pd.DataFrame({"year": [2019, 2020, 2021], "no": [2, 25, 3], "yes": [15, 4, 1]})
    with pytest.raises(eg.InputError, match="row_labels=True"):
        eg.Model.from_joint(years, normalize=True)
    assert joint(eg.Model.from_joint(years, normalize=True, row_labels=True))[2020, "no"] == S.Half
    assert law(eg.MarkovChain(pd.DataFrame([[0.9, 0.1], [0.4, 0.6]]).reset_index())) == "4/5 1/5"


def test_ordinals_and_a_value_called_all():
    assert (
        joint(eg.Model.from_joint("x,Yes,No\n1st,1,2\n2nd,2,5", normalize=True))["2nd", "No"]
        == S.Half
    )
    with pytest.raises(eg.InputError, match="totals=False"):
        eg.Model.from_joint(",None,Mild,Severe,All\nA,13,3,14,4\nB,6,11,41,8", normalize=True)


def test_names_show_a_transposed_table():
    x, y = pd.Series([0, 0, 0, 1, 1], name="x"), pd.Series([0, 1, 1, 0, 1], name="y")
    a, b = pd.crosstab(x, y), pd.crosstab(y, x)
    for pair in ((a, b), (a.to_csv(), b.to_csv())):
        with pytest.raises(eg.InputError, match=r"'x'.*'y'.*transpose one"):
            eg.Model.from_matrices(*pair, normalize=True)


def test_labels_on_one_side_serve_both():
    chain = eg.MarkovChain("b,a\n0.5,0.5\n0.25,0.75", ["a", "b"])
    assert chain.matrix == Matrix([[3, 1], [2, 2]]) / 4


def test_a_law_as_a_series():
    found = eg.example("order-matters").systematic_scan().stationary_distribution()
    series = to_pandas(found)
    assert (series.index.names, dict(eg.Distribution(series))) == (["X1", "X2"], dict(found))
    assert joint(eg.Model.from_joint(to_pandas(found, floats=True))) == dict(found)
    with pytest.raises(eg.InputError, match="needs a chain or a law"):
        to_pandas(eg.example("order-matters"))


def test_masked_entries_are_refused():
    masked = np.ma.masked_equal([[0.5, 0.5], [0, 1]], 0)
    for source in (masked, list(masked)):
        with pytest.raises(eg.InputError, match="masked"):
            eg.MarkovChain(source)
    assert law(eg.MarkovChain(np.ma.masked_equal([[0.5, 0.5], [1, 0]], 7))) == "2/3 1/3"


def test_edges_in_python():
    edges = [("a", "a", 0.8), ("a", "b", 0.2), ("b", "a", 0.6), ("b", "b", 0.4)]
    dense = np.array([[0.8, 0.2], [0.6, 0.4]])
    sparse = scipy.sparse.dok_matrix(dense), scipy.sparse.coo_array(dense)
    for source in (edges, {(u, v): p for u, v, p in edges}, *sparse):
        assert law(eg.MarkovChain(source)) == "3/4 1/4"
    assert law(eg.MarkovChain(scipy.sparse.csr_array(dense.T), by_columns=True)) == "3/4 1/4"
    assert joint(eg.Model.from_joint(sparse[0] / 2))[0, 1] == S(1) / 10
    long = "sky,ground,n\nsun,dry,6\nsun,wet,1\nrain,wet,7"
    assert joint(eg.Model.from_joint(long, normalize=True))["rain", "wet"] == S(1) / 2


def test_a_sparse_matrix_stays_sparse():
    size = 6000
    ring = scipy.sparse.coo_array(([1.0] * size, (range(size), [*range(1, size), 0])))
    with eg.limits(entries=10 * size):
        assert eg.MarkovChain(ring).periods == (size,)


def test_a_formula_that_was_never_computed(tmp_path):
    """XlsxWriter saves 0 for every formula, and asks the spreadsheet to compute them."""
    book = openpyxl.Workbook()
    book.active.append([30, "=100-A1"])
    book.active.append([20, 80])
    book.save(tmp_path / "plain.xlsx")

    def saved_as(value):
        with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain:
            parts = {name: plain.read(name) for name in plain.namelist()}
        assert b'fullCalcOnLoad="1"' in parts["xl/workbook.xml"]
        with zipfile.ZipFile(path := tmp_path / "P.xlsx", "w") as saved:
            for name, part in parts.items():
                saved.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % value, part))
        return path

    with pytest.raises(eg.InputError, match="B1 holds a formula that was never computed"):
        eg.load(saved_as(0), normalize=True)
    assert law(eg.load(saved_as(70), normalize=True)) == "2/9 7/9"


@pytest.mark.parametrize("size", [10**9, 10**30])
def test_too_many_values_are_refused_at_once(size):
    with pytest.raises(eg.TooLargeError, match="listing x"):
        eg.Model({"x": range(size)}, [eg.Conditional.from_weights("x", lambda x: 1)])


def test_an_infinite_walk_is_refused_by_its_memory():
    with eg.limits(megabytes=1), pytest.raises(eg.TooLargeError, match="may be infinite"):
        eg.MarkovChain.from_function(lambda n: {n - 1: "1/2", n + 1: "1/2"}, 0)


def test_the_names_in_a_corner_are_noted():
    model = eg.Model.from_joint("die\\coin,h,t\nlow,1,2\nhigh,3,4", normalize=True)
    assert "X1 stands for 'die' and X2 for 'coin'" in model.notes
