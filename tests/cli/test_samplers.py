"""Update rules, networks and closed forms, as flags and as claims."""

import json
from pathlib import Path

import pytest

import exactgibbs as eg
from tests.cli.test_cli import found

JOINT = "joint = [[1, 3], [2, 2], [3, 1]]\nnormalize = true\n"
CORNER = "joint = [[0, 1], [1, 1]]\nnormalize = true\n"
SYMMETRIC = "joint = [[1, 3], [3, 1]]\nnormalize = true\n"
PAIR = 'A = [["1/4", "1/3"], ["3/4", "2/3"]]\nB = [["1/3", "2/3"], ["1/10", "9/10"]]\n'
RUIN = 'P = [[1, 0, 0, 0], ["1/2", 0, "1/2", 0], [0, "1/2", 0, "1/2"], [0, 0, 0, 1]]\n'
TWO = 'P = [["1/2", "1/2"], ["1/5", "4/5"]]\n'
SWITCH = 'P = [["1 - p", "p"], ["1/2", "1/2"]]\n'
TURN = 'P = [["1/2", "1/2", 0], [0, "1/2", "1/2"], ["1/2", 0, "1/2"]]\n'
# c is a or b, and d is a noisy copy of c.
NETWORK = """variables = {a = [0, 1], b = [0, 1], c = [0, 1], d = [0, 1]}
network = [
  {target = "a", table = ["9/10", "1/10"]},
  {target = "b", table = ["4/5", "1/5"]},
  {target = "c", given = ["a", "b"], table = [[1, 0], [0, 1], [0, 1], [0, 1]]},
  {target = "d", given = ["c"], table = [["9/10", "1/10"], ["1/10", "9/10"]]},
]
"""
VARIANCE = "scans.0.function.asymptotic_variance"


@pytest.mark.parametrize(
    ("source", "flags", "path", "expected"),
    [
        (JOINT, "--scan random --update metropolis --function X1", VARIANCE, "11/4"),
        (
            JOINT,
            "--order T12 --update X1=metropolized,X2=metropolized --function X1",
            VARIANCE,
            "14/33",
        ),
        (
            JOINT,
            "--order T12 -s autocorrelation --function X1 --lag 2",
            "scans.0.autocorrelation",
            "1/36",
        ),
        (
            JOINT,
            "--scan random --update metropolized -s peskun-dominates --against gibbs",
            "scans.0.peskun_dominates",
            True,
        ),
        (CORNER, "--scan synchronous", "scans.0.keeps_joint", False),
        (CORNER, "", "scans.2.keeps_joint", True),
        (PAIR, "", "scans.0.keeps_joint", None),
        (PAIR, "--order T121", "scans.0.order", ["X1", "X2", "X1"]),
        (PAIR, "-s discrepancy", "scans.0.discrepancy.L1", "8441/9696"),
        (SYMMETRIC, "-s efficiency --function X1*X2", "efficiency.scans.cells.0.4", "25/192"),
        (NETWORK, "--given d=1", "connectivity.blocks", [["a", "b", "c"]]),
        (NETWORK, "--given d=1", "posterior.marginals.a.cells.1", ["5/18"]),
        (NETWORK, "--given d=1 --block a,b,c", "connectivity.is_connected", True),
        (NETWORK, "--given d=1 --collapse c", "connectivity.is_connected", True),
        (NETWORK, "--given d=1 -s probability --target a=1", "probability", "5/18"),
        ("joint = [[0.5, 0], [0, 0.5]]", "--reachable-from 1,1", "unique", True),
        (SWITCH, "--where law[0]>1/2", "where.condition", "0 < p < 1/2"),
        (SWITCH, "--where law[0]>1/2", "where.among", "0 < p < 1"),
        (TWO, "--steps n --start 0", "after_steps.law.cells.0", ["(5*(3/10)**n + 2)/7"]),
        (RUIN, "--target 3 --avoid 1", "hitting.probabilities.cells.2", ["1/2"]),
        (
            RUIN,
            "-s expected-reward --function state --target 0 --target 3",
            "expected_reward.cells.1",
            ["8/3"],
        ),
    ],
)
def test_flags(run, source, flags, path, expected):
    Path("subject.toml").write_text(source)
    line = f"{'chain' if source.startswith('P') else 'analyze'} subject.toml {flags}"
    done = run(f"{line} -f json")
    assert (done.err, found(json.loads(done.out or "{}"), path)) == ("", expected)
    assert run(line).code == 0


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        (RUIN, "--target 3 --avoid 1", "mean steps, avoiding nothing"),
        # The claim is true at p = 0, on the boundary.
        (SWITCH, "--where law[0]>=1", "generic values and any assumed ends, law[0]>=1 holds"),
    ],
)
def test_a_report_says_what_an_answer_leaves_out(run, source, flags, words):
    Path("subject.toml").write_text(source)
    assert words in run(f"chain subject.toml {flags}").out


@pytest.mark.parametrize(
    ("source", "beside", "true", "false"),
    [
        (
            JOINT,
            "scan = 'T12'\nupdate = 'metropolis'\nfunction = 'X1'\nasymptotic_variance",
            "'17/22'",
            "'14/15'",
        ),
        (
            JOINT,
            "scan = 'random'\nupdate = 'metropolized'\nother = 'gibbs'\npeskun_dominates",
            "true",
            "false",
        ),
        (CORNER, "scan = 'synchronous'\nkeeps_joint", "false", "true"),
        (PAIR, "scan = 'T12'\ndiscrepancy", "'8441/9696'", "0.88"),
        (SYMMETRIC, "law = [0.25, 0.25, 0.25, 0.25]\ndiscrepancy.KL", "0.5232", "0.5233"),
        (TWO, "law = ['1/2', '1/2']\nkl_divergence", "'2/7*log(4/7) + 5/7*log(10/7)'", "'log(2)'"),
        (NETWORK, "given.d = 1\nmarginals.a", "['13/18', '5/18']", "[0.9, 0.1]"),
        (NETWORK, "given = 'd=1'\nfunction = 'a*b'\nmean", "'1/18'", "'1/50'"),
        (NETWORK, "blocked = ['a', 'b', 'c']\nconnectivity", "true", "false"),
        (RUIN, "function = 'state'\nuntil = [0, 3]\nexpected_reward.1", "'8/3'", "2"),
        (RUIN, "targets = 'state > 2'\navoiding = 1\nhitting_probabilities.2", "0.5", "0.67"),
        (TWO, "n = 1\nstart = ['1/2', '1/2']\ndistribution_after", "[0.35, 0.65]", "[0.5, 0.5]"),
        (SWITCH, "statement", "'law[0] > 1/3'", "'law[0] > 1/2'"),
        (SWITCH, "statement = 'law[0] > 1/2'\nwhere", "'p < 1/2'", "'p <= 1/2'"),
        (TWO, "epsilon = 0.01\nmixing_time", "4", "3"),
        (TURN, "eigenvalues", "['(1 - i sqrt(3))/4', 1, '0.25 + 0.433i']", "[1, 0.25, 0.25]"),
        (RUIN, "eigenvalues", "{1 = 2, '1/2' = 1, '-1/2' = 1}", "[1, 0.5, 0.5, -0.5]"),
        (RUIN, "blocks = [[0, 3], [1, 2]]\nlump", "[[1, 0], [0.5, 0.5]]", "[[1, 0], [0, 1]]"),
    ],
)
def test_claims(tmp_path, source, beside, true, false):
    outcomes = []
    for value in (true, false):
        (path := tmp_path / "paper.toml").write_text(f"{source}[[claims]]\n{beside} = {value}")
        outcomes.append(eg.verify(path).passed)
    assert outcomes == [True, False]


def test_a_network_typed_as_conditionals_is_pointed_out_once(run):
    Path("m.toml").write_text(NETWORK.replace("network =", "conditionals ="))
    for flags in ("", "--given d=1"):
        done = run(f"analyze m.toml {flags}")
        assert (done.err, done.out.count("from_network")) == ("", 1)


def test_records_are_counted_or_imputed(run):
    Path("data.csv").write_text("x,y\n0,0\n0,0\n1,1\n0,1\n?,0\n1,?\n?,?\n")
    line = "analyze data.csv --missing ? -f json"
    counted = json.loads(run(f"{line} --predictors x= --prior 1/2").out)
    assert counted["model"]["conditionals"]["x"]["cells"][0] == ["7/12", "7/12"]
    imputed = json.loads(run(f"{line} --impute -s posterior").out)
    assert imputed["posterior"]["x[6]"]["cells"][1] == ["28/65"]
    assert "a table of records" in run("analyze textbook --prior 1").err
    assert all(
        "two tables" in run(f"analyze {name}.csv").err for name in ("weather", "A", "counts")
    )


def test_paths_are_counted(run):
    Path("paths.txt").write_text("1 1 2 3\n2 1 2 3\n")
    data = json.loads(run("chain paths.txt --paths --absorbing 3 -f json").out)
    assert data["matrix"]["cells"] == [["1/3", "2/3", "0"], ["1/3", "0", "2/3"], ["0", "0", "1"]]
    assert "absorbing" in run("chain paths.txt --paths").err


def test_where_a_statement_holds_is_drawn(run):
    Path("P.toml").write_text(SWITCH)
    assert "just where 0 < p < 1/2" in run("chain P.toml --where law[0]>1/2 --plot p.svg").out
    assert "<svg" in Path("p.svg").read_text("utf-8")


def test_a_network_is_drawn_without_listing_its_states(run):
    Path("m.toml").write_text(NETWORK)
    graph = run("analyze m.toml -f dot --limit states=8").out
    assert (graph.count("shape=box"), graph.count("->"), graph.count("penwidth")) == (4, 7, 1)
