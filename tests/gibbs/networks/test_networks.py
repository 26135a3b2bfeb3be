"""Bayesian networks and factor graphs: their samplers, posteriors, blocks and files."""

import pickle
import random
import re
from fractions import Fraction
from itertools import pairwise, product
from math import prod
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy
from sympy import Rational

import exactgibbs as eg
from exactgibbs.gibbs.scans.sweeps import Sweep
from exactgibbs.report import Request, analysis

BIT = [0, 1]
ILL = eg.Conditional("d", table=["9/10", "1/10"])
TEST = eg.Conditional("t", "d", {0: ["9/10", "1/10"], 1: ["1/10", "9/10"]})


@pytest.fixture(scope="module")
def asia():
    return eg.example("asia").given(xray="yes", dysp="yes")


def test_evidence_reaches_a_parent():
    network = eg.Model.from_network({"d": BIT, "t": BIT}, [ILL, TEST])
    assert network.given(t=1).systematic_scan().stationary_distribution()[1,] == Rational(1, 2)


def test_a_network_given_as_conditionals_is_pointed_to_from_network(tmp_path):
    model = eg.Model({"d": BIT, "t": BIT}, [ILL, TEST])
    with pytest.warns(UserWarning, match="from_network"):
        observed = model.given(t=1)
    assert observed.compatibility().joint()[1,] == Rational(1, 10)
    assert "from_network" in analysis(model).render()
    assert '"network_note"' in analysis(observed).render("json")
    observed.save(tmp_path / "observed.toml")
    assert analysis(eg.load(tmp_path / "observed.toml")).render().count("from_network") == 1
    assert "from_network" not in analysis(eg.example("textbook")).render()


def test_single_site_updates_are_stuck_on_the_chest_clinic(asia):
    assert sorted(map(len, asia.random_scan().recurrent_classes)) == [8, 24]
    [split] = asia.connectivity().splits
    assert split.zeros == ("P(either | lung, tub)",)
    assert split.blocks == (("tub", "lung", "either"),)


def test_a_block_reaches_the_chest_clinics_posterior(asia):
    law = asia.blocked(["tub", "lung", "either"]).systematic_scan().stationary_distribution()
    assert law.probability("lung=yes") == Rational(15680000, 25239323)
    assert asia.posterior("lung")["yes"] == Rational(15680000, 25239323)
    assert asia.collapsed("either").connectivity().is_connected


def random_factors(seed):
    draw = random.Random(seed)
    variables = {name: list(range(draw.randint(2, 3))) for name in "abcde"}
    scopes = [draw.sample("abcde", draw.randint(1, 3)) for _ in range(4)]
    cells = [list(product(*map(variables.get, scope))) for scope in scopes]
    tables = [{key: draw.choice([0, 0, 1, 2, 3]) for key in keys} for keys in cells]
    weights = {
        state: prod(
            table[tuple(state["abcde".index(name)] for name in scope)]
            for scope, table in zip(scopes, tables, strict=True)
        )
        for state in product(*variables.values())
    }
    return variables, list(zip(scopes, tables, strict=True)), weights


POSSIBLE = [seed for seed in range(80) if any(random_factors(seed)[2].values())]


@pytest.mark.parametrize("seed", POSSIBLE)
def test_factors_agree_with_their_written_out_joint(seed):
    variables, factors, weights = random_factors(seed)
    model = eg.Model.from_factors(variables, factors)
    joint = eg.Distribution(weights, variables=variables, normalize=True)
    support = {state: joint[state] for state in joint.support}
    assert set(model.states) == set(support)
    assert model.posterior("d", "a") == joint.marginal("d", "a")
    for sampler in (model, model.blocked(["e", "b"])):
        assert sampler.systematic_scan().is_stationary(support)
    assert model.collapsed("c", "a").posterior() == joint.marginal("b", "d", "e")
    value = joint.support[0][1]
    assert model.given(b=value).posterior("a") == joint.given(b=value).marginal("a")
    for sampler in (model, model.blocked(["a", "b"])):
        found = sampler.connectivity()
        assert found.class_count == len(sampler.random_scan().recurrent_classes)
        assert sampler.blocked(*found.blocks).random_scan().is_irreducible


def test_some_of_the_random_models_are_stuck():
    models = (eg.Model.from_factors(*random_factors(seed)[:2]) for seed in POSSIBLE)
    assert 10 < sum(model.connectivity().is_connected for model in models) < len(POSSIBLE) - 10


def test_a_group_too_large_to_list_is_joined_split_or_undecided():
    path = [(k, k + 1) for k in range(40)]
    three = eg.Model.colourings(path, 3)
    assert three.compatibility().unique  # Any tree's colourings are, with three colours.
    ring = eg.Model.colourings([*path, (40, 0)], 3)  # No move changes how often they wind round.
    assert "undecided" in repr(ring.connectivity())
    with pytest.raises(eg.TooLargeError, match="41 variables"):
        _ = ring.connectivity().is_connected
    variables = three.variables | {"copy": [0, 1, 2]}
    differ = [([f"s{u}", f"s{v}"], lambda x, y: x != y) for u, v in path]
    found = eg.Model.from_factors(variables, [*differ, (["s0", "copy"], np.eye(3))]).connectivity()
    assert (found.is_connected, found.class_count) == (False, None)
    assert found.blocks == (("s0", "copy"),)


def test_what_is_proved_joined_without_a_list_is_one_class():
    proved = 0
    for seed in range(60):
        rng = random.Random(seed)
        scopes = ["ab", "bc", "cd", "de", rng.sample("abcde", 2)]
        bans = [rng.sample(list(product(range(3), repeat=2)), 3) for _ in scopes]
        tests = [lambda *values, ban=ban: values not in ban for ban in bans]
        factors = list(zip(map(list, scopes), tests, strict=True))
        model = eg.Model.from_factors(dict.fromkeys("abcde", range(3)), factors)
        with eg.limits(states=64):
            found = model.connectivity()
        if not (found.splits or found.unexamined):
            proved += 1
            assert len(model.random_scan().recurrent_classes) == 1
    assert proved > 20


def test_a_table_of_a_large_joint_is_refused():
    path = eg.Model.hard_core([(k, k + 1) for k in range(60)])
    with pytest.raises(eg.TooLargeError):
        path.posterior()
    with pytest.raises(eg.TooLargeError):
        path.blocked(list(path.variables)[:50]).reachable_from((0,) * 61)
    assert path != path.blocked(["s0", "s1"])


@pytest.mark.parametrize("make", [eg.Model.hard_core, lambda graph: eg.Model.ising(graph, "J")])
def test_a_scan_with_too_many_states_names_what_needs_none(make):
    path = make([(k, k + 1) for k in range(60)])
    with pytest.raises(eg.TooLargeError, match=r"posterior\(variable\), connectivity"):
        path.random_scan().stationary_distribution()
    assert str(path.signature("s1")) == "P(s1 | s0, s2)"


def test_evidence_that_no_single_table_rules_out_bounds_the_parameters():
    passed_on = {0: [1, 0], 1: ["1/2", "1/2"]}
    tables = [eg.Conditional("b", "a", passed_on), eg.Conditional("c", "b", passed_on)]
    prior = eg.Conditional("a", table=["1 - p", "p"])
    model = eg.Model.from_network(dict.fromkeys("abc", BIT), [prior, *tables]).given(c=1)
    assert eg.as_text(model.admissible) == "0 < p <= 1"
    assert [case.subject.states for case in model.boundary_cases()] == [((1, 1),)] * 2
    assert model.compatibility().verify()


def test_a_large_network_needs_no_table_of_its_joint():
    names = [f"x{k}" for k in range(300)]
    step = {0: ["2/3", "1/3"], 1: ["1/3", "2/3"]}
    tables = [eg.Conditional(b, a, step) for a, b in pairwise(names)]
    first = eg.Conditional("x0", table=["1/2", "1/2"])
    model = eg.Model.from_network(dict.fromkeys(names, BIT), [first, *tables]).given(x299=1)
    assert model.posterior("x0")[1] == (1 + Rational(1, 3**299)) / 2
    assert model.compatibility().verdict == "compatible"
    assert model.signature("x5").given == ("x4", "x6")


def star_with_zeros(leaves):
    """Its hub's conditional is given every leaf, and so is far too large to write out."""
    names = [f"x{k}" for k in range(leaves)]
    tables = [eg.Conditional(x, "hub", {0: [1, 0], 1: ["1/2", "1/2"]}) for x in names]
    hub = eg.Conditional("hub", table=["1/2", "1/2"])
    return eg.Model.from_network(dict.fromkeys(["hub", *names], BIT), [hub, *tables])


def test_a_network_is_reported_on_without_its_conditionals():
    model = star_with_zeros(40)
    assert not model.is_pair
    report = analysis(model, Request(given={"x0": 0}, scans=["random"], show=["unique"])).render()
    for words in ("reaches the posterior", "1/3", "keeps the joint", "Exactly one joint: yes"):
        assert words in report


def test_the_marginals_of_a_scan_are_the_posteriors_if_it_reaches_all_states(asia):
    request = Request(show=["marginals"])
    path = eg.Model.hard_core([(k, k + 1) for k in range(60)])
    assert "~0.381966" in str(analysis(path, request)).partition("Marginals")[2]
    assert "(class 2)" in str(analysis(asia, request)).partition("Marginals")[2]


def test_a_connected_network_has_an_ergodic_scan_with_no_list_of_states(asia):
    request = Request(show=["periods", "ergodic"])
    report = str(analysis(eg.Model.hard_core([(k, k + 1) for k in range(60)]), request))
    assert report.count("Periods: 1.") == report.count("Ergodic: yes.") == 2
    assert "Not available" not in report
    assert str(analysis(asia, request)).count("Ergodic: no.") == 2


def test_a_random_scan_of_a_joint_is_reversible_with_no_matrix(asia):
    with eg.limits(entries=300):
        assert eg.Model.ising([(k, k + 1) for k in range(9)], "log(2)").random_scan().is_reversible
    assert asia.random_scan().balance_violation() is None


@pytest.mark.parametrize("update", ["gibbs", "metropolis"])
def test_a_row_of_a_sweep_is_its_law_after_one_step(asia, update):
    for order in (asia.names, asia.names[2::-1], asia.names[:2] * 2):
        scan = asia.systematic_scan(order, update=update)
        assert all(scan.row(u) == scan.distribution_after(1, u) for u in scan.states[::31])


def test_a_row_needs_no_common_denominator():
    rng, variables = random.Random(0), {f"x{k}": BIT for k in range(11)}
    factors = [(list(variables), lambda *_: rng.randrange(1, 10**9))]
    scan, start = eg.Model.from_factors(variables, factors).systematic_scan(), (0,) * 11
    with eg.limits(megabytes=1):
        assert sum(map(float, scan.row(start).values())) == pytest.approx(1)
        with pytest.raises(eg.TooLargeError, match="megabytes"):
            scan.distribution_after(1, start)


def test_a_sweep_with_full_rows_is_refused_before_one_is_made(monkeypatch):
    scan = eg.Model.ising([(k, k + 1) for k in range(14)], "log(2)").systematic_scan()
    monkeypatch.setattr(Sweep, "_row", None)
    with pytest.raises(eg.TooLargeError, match="entries"):
        scan.balance_violation()


def test_the_verdict_of_a_network_lists_no_states():
    model = star_with_zeros(40)
    result = model.compatibility()
    assert (result.verdict, result.unique, repr(result)) == (
        "compatible",
        True,
        "verdict: compatible",
    )
    assert model.keeps_joint("random", update="metropolis") and model.keeps_joint(["x1", "hub"])
    with pytest.raises(eg.InputError, match="no conditional 'y'"):
        model.keeps_joint(["y"])
    assert star_with_zeros(2).keeps_joint("synchronous") is False
    with pytest.raises(eg.InputError, match="probability 0"):
        _ = eg.Model.colourings(nx.cycle_graph(41), 2).compatibility().verdict


def test_the_classes_of_separate_groups_multiply():
    model = eg.Model.colourings([(0, 1), (2, 3), (4, 5)], 2)
    assert model.connectivity().class_count == len(model.random_scan().recurrent_classes) == 8


def test_dominated_values_settle_a_group_too_large_to_list():
    near = [([f"s{k}", f"s{k + 1}"], lambda x, y: abs(x - y) <= 1) for k in range(60)]
    model = eg.Model.from_factors({f"s{k}": range(5) for k in range(61)}, near)
    assert model.connectivity().is_connected


@pytest.mark.parametrize("seed", range(10))
def test_calibration_agrees_with_summing_out(seed):
    draw = random.Random(seed)
    variables = {f"x{k}": range(draw.randint(1, 4)) for k in range(14)}
    scopes = [draw.sample(list(variables), draw.randint(1, 3)) for _ in range(18)]
    factors = [(scope, lambda *x: draw.randint(0 if any(x) else 1, 9)) for scope in scopes]
    model = eg.Model.from_factors(variables, factors)
    for name, other in pairwise(variables):
        assert model.posterior(name) == model.posterior(name, other).marginal(name)


def test_variables_with_one_value_may_be_many():
    variables = {f"c{k}": ["only"] for k in range(70)} | {"a": BIT, "b": BIT}
    model = eg.Model.from_factors(variables, [(list(variables), lambda *x: x[-2] + 2 * x[-1])])
    assert (model.posterior("a")[1], model.posterior("c9")["only"]) == (Rational(2, 3), 1)
    assert model.connectivity().is_connected


@pytest.mark.parametrize("seed", range(20))
def test_a_joint_table_has_the_joints_of_its_conditionals(seed):
    table = np.random.default_rng(seed).choice([0, 0, 0, 1, 2], size=(3, 2, 3))
    model = eg.Model.from_joint(table, normalize=True)
    result = model.compatibility()
    tested = eg.Model(model.variables, model.conditionals).compatibility()
    assert list(map(dict, result.joints)) == list(map(dict, tested.joints))
    assert model.connectivity().class_count == len(result.consistent) == len(tested.classes)


def test_a_sparse_joint_of_many_variables_has_a_connectivity():
    model = eg.Model.from_joint({(0,) * 40: "1/3", (1,) * 40: "2/3"})
    assert model.connectivity().class_count == 2


def test_a_posterior_with_too_many_terms_is_refused():
    steps = ({0: [f"1-a{k}", f"a{k}"], 1: [f"b{k}", f"1-b{k}"]} for k in range(1, 30))
    tables = [eg.Conditional(f"x{k}", f"x{k - 1}", step) for k, step in enumerate(steps, 1)]
    first = eg.Conditional("x0", table=["1/2", "1/2"])
    model = eg.Model.from_network({f"x{k}": BIT for k in range(30)}, [first, *tables])
    with eg.limits(megabytes=50), pytest.raises(eg.TooLargeError, match="megabytes"):
        model.posterior("x29")
    assert model.posterior("x1")[1].free_symbols == set(sympy.symbols("a1 b1"))


def test_hard_constraints_cost_only_their_states():
    assert len(eg.Model.colourings(nx.star_graph(3), 3).systematic_scan().states) == 24
    law = eg.Model.hard_core(nx.complete_graph(30)).random_scan().stationary_distribution()
    assert list(law.values()) == [Rational(1, 31)] * 31


def test_one_wide_factor_is_explored_from_a_state():
    bits = {f"b{k}": BIT for k in range(30)}
    model = eg.Model.from_factors(bits, [(list(bits), lambda *state: sum(state) <= 1)])
    assert len(model.reachable_from((0,) * 30).states) == 31


def test_many_colours_are_refused_before_any_table_is_made():
    with pytest.raises(eg.TooLargeError, match="400,000,000 states"):
        eg.Model.potts([(1, 2), (2, 3)], 20_000, "log(2)").posterior("s1")
    with pytest.raises(eg.TooLargeError, match="listing the factors"):
        eg.Model.colourings(nx.path_graph(100), 1000)
    with pytest.raises(eg.TooLargeError, match="each variable"):
        eg.Model.potts([(1, 2)], 10**12, 1)


def test_two_colours_freeze_a_path():
    model = eg.Model.colourings([("a", "b"), ("b", "c")], ["red", "blue"])
    assert model.connectivity().class_count == 2
    assert model.reachable_from(("red", "blue", "red")).states == (("red", "blue", "red"),)
    with pytest.raises(eg.InputError, match="probability zero"):
        model.reachable_from(("red", "red", "blue"))


def test_spin_systems_with_parameters():
    coupling, h, activity = sympy.symbols("J h z")
    law = eg.Model.ising([(1, 2)], "J").random_scan().stationary_distribution()
    assert sympy.simplify(law.expect("s1*s2") - sympy.tanh(coupling).rewrite(sympy.exp)) == 0
    mean = eg.Model.ising({"s": []}, 0, field="h").posterior().expect("s")
    assert sympy.simplify(mean - sympy.tanh(h).rewrite(sympy.exp)) == 0
    model = eg.Model.hard_core(nx.path_graph(3), "z")
    assert sympy.cancel(model.posterior("s1")[1] - activity / (activity**2 + 3 * activity + 1)) == 0
    assert model.subs({"z": 0}).states == ((0, 0, 0),)
    each = eg.Model.potts([(0, 1), (1, 2)], 3, {(1, 0): "log(2)", (1, 2): 0})
    assert each.posterior().probability("s0 = s1") == Rational(1, 2)


def test_a_parameter_in_a_network():
    p = sympy.Symbol("p")
    prior = eg.Conditional("d", table=["1 - p", "p"])
    model = eg.Model.from_network({"d": BIT, "t": BIT}, [prior, TEST]).given(t=1)
    assert sympy.cancel(model.posterior("d")[1] - 9 * p / (1 + 8 * p)) == 0
    assert model.subs({"p": "1/10"}).compatibility().joint()[1,] == Rational(1, 2)


def test_the_headline_of_tables_that_leave_variables_out():
    lead = " ".join(analysis(eg.example("partially-collapsed")).render().split("\n\n")[0].split())
    assert "a joint has these tables as its marginal conditionals, and only these orders" in lead
    orders = [order.replace("X", "").replace(", ", "") for order in re.findall(r"\((.*?)\)", lead)]
    assert orders == ["1234", "1324", "2341", "3241"]
    prior = eg.Conditional("d", table=["p", "1 - p"])
    report = analysis(eg.Model({"d": BIT, "t": BIT}, [prior, TEST], assume="0 < p < 1")).render()
    assert report.startswith("Incompatible as full conditionals: no joint distribution is kept")


def test_blocks_of_conditionals_come_from_their_joint():
    pair = eg.example("textbook")
    joint = pair.compatibility().joint()
    assert pair.blocked(["X1", "X2"]).kernel("X1+X2").row((0, 0)) == joint
    assert pair.collapsed("X2").posterior("X1") == joint.marginal("X1")
    split = eg.Model.from_joint([["1/3", 0], [0, "2/3"]])
    assert split.blocked("X1", "X2").random_scan().stationary_distribution()[1, 1] == Rational(2, 3)
    with pytest.raises(eg.InputError, match="no joint"):
        eg.example("order-matters").collapsed(next(iter(eg.example("order-matters").variables)))
    with pytest.raises(eg.NotUniqueError):
        eg.Model.from_matrices(np.eye(2), np.eye(2)).blocked(["X1", "X2"])


def test_a_report_says_at_which_values_the_states_are_reached():
    model = eg.Model.from_joint([[1, "p"], ["p", 2]], normalize=True)
    request = Request(reachable_from="0,0")
    assert "reached from 0,0 at generic values" in analysis(model, request).render()
    at_zero = model.subs({"p": 0})
    assert "reached from 0,0 is kept" in analysis(at_zero, request).render()
    assert at_zero.reachable_from((0, 0)).states == ((0, 0),)


def test_the_only_joint_is_not_claimed_where_another_class_gains_one():
    A = [["p", "1/2", 0], ["1 - p", "1/2", 0], [0, 0, 1]]
    B = [["1/2", "1/2", 0], ["1/2", "1/2", 0], [0, 0, 1]]
    pair = eg.Model.from_matrices(A, B)
    for model in (pair, pair.collapsed("X2"), pair.blocked("X1", "X2")):
        law = model.posterior("X1")
        assert law.subs({"p": "1/3"})[2] == 1
        assert law[2].subs("p", Rational(1, 2)) is sympy.nan
        with pytest.raises(eg.OutsideRegionError):
            law.subs({"p": "1/2"})
    with pytest.raises(eg.OutsideRegionError):
        pair.collapsed("X2").subs({"p": "1/2"})


@pytest.mark.parametrize(
    "table",
    [
        [[1, 2, 3], [4, 5, 6]],
        np.array([[1, 2, 3], [4, 5, 6]]) / 7,
        pd.DataFrame([[6, 5, 4], [3, 2, 1]], index=["y", "x"], columns=[2, 1, 0]),
        lambda a, b: 1 + b + 3 * (a == "y"),
    ],
)
def test_a_factor_in_any_container(table):
    model = eg.Model.from_factors({"a": ["x", "y"], "b": [0, 1, 2]}, [(["a", "b"], table)])
    assert model.posterior().as_table() == sympy.Matrix([[1, 2, 3], [4, 5, 6]]) / 21


def test_the_objects_of_pgmpy():
    names = {"d": ["no", "yes"], "t": ["-", "?", "+"]}
    prior = SimpleNamespace(variables=["d"], state_names=names, values=np.array([0.9, 1 - 0.9]))
    values = np.array([[0.3333333, 0.1], [0.3333333, 0.2], [0.3333333, 0.7]])
    test = SimpleNamespace(variables=["t", "d"], state_names=names, values=values)
    network = eg.Model.from_network(SimpleNamespace(get_cpds=lambda: [prior, test]))
    assert network.given(t="+").posterior("d")["yes"] == Fraction(7, 37)
    assert "rescaled" in network.notes[0]
    graph = eg.Model.from_factors(SimpleNamespace(get_factors=lambda: [prior]))
    assert graph.posterior("d")["yes"] == Fraction(1, 10)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda v: eg.Model.from_network(v, [TEST]), "d is the target of 0 tables"),
        (
            lambda v: eg.Model.from_network(v, [TEST, eg.Conditional("d", "t", TEST.table)]),
            "make a cycle",
        ),
        (
            lambda v: eg.Model.from_factors(v, [(["d", "z"], max)]),
            "factor 1: 'z' is not a variable",
        ),
        (lambda v: eg.Model.from_factors(v, [(["d", "t"], [1, 2])]), "level of 2 entries.* t"),
        (lambda v: eg.Model.from_factors(v, [("d", [1, -1])]), "cannot be negative"),
        (lambda v: eg.Model.from_factors(v, [("d", [1, 0])]).given(d=1), "probability 0"),
        (
            lambda v: eg.Model.from_factors(v, [("d", [1, 0]), ("d", [0, 1])]).states,
            "probability 0",
        ),
        (lambda v: eg.Model.from_factors(v, []).collapsed("d", "t"), "nothing is left"),
        (lambda v: eg.Model.ising([(1, 1)], 1), "different nodes"),
        (lambda v: eg.Model.ising([(1, 2)], {}), "no value for"),
        (lambda v: eg.Model.ising([(1, 2)], {(1, 2): 1, (2, 1): 2}), "two different values"),
        (lambda v: eg.Model.from_factors(v, [("d", {3, 2})]), "needs lists at every level"),
        (
            lambda v: eg.Model.from_factors(v, [(["d", "t"], [{0: 9, 1: 1}, {0: 2, 1: 8}])]),
            "needs lists at every level",
        ),
    ],
)
def test_bad_networks_name_their_cause(build, message):
    with pytest.raises(eg.InputError, match=message):
        build({"d": BIT, "t": BIT})


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_factors_and_blocks_survive_saving(asia, tmp_path, suffix):
    symbolic = eg.Model.hard_core([(0, 1), (1, 2)], "z", assume="z < 2")
    for model in (asia, asia.blocked(["lung", "tub"]).collapsed("smoke"), symbolic):
        model.save(path := tmp_path / f"model{suffix}")
        for again in (eg.load(path), pickle.loads(pickle.dumps(model))):
            assert (again, again.posterior()) == (model, model.posterior())
            assert again.connectivity() == model.connectivity()


WET_GRASS = {
    "bnlearn.bif": """network unknown {\n}
variable rain { type discrete [ 2 ] { no, yes }; }
variable hose { type discrete [ 3 ] { <5, 5-12, 12+ }; }
variable wet { type discrete [ 2 ] { no, yes }; }
probability ( rain ) { table 0.8, 0.2; }
probability ( hose ) { table 0.3333333, 0.3333333, 0.3333333; }
probability ( wet | rain, hose ) {
  (no, <5) 1.0, 0.0; (no, 5-12) 0.5, 0.5; (no, 12+) 0.25, 0.75; default 0.1, 0.9; }""",
    "javabayes.bif": """// Comments, properties, quotes, and no commas.
network "grass" { property "by; nobody" ; }
variable "rain" { type discrete[2] { "no" "yes" }; property "position = (1, 2)" ; }
variable "hose" { type discrete[3] { "a" "b" "c" }; }
variable "wet" { /* last */ type discrete[2] { "no" "yes" }; }
probability ( "wet" "rain" "hose" ) { table 1 .5 .25 .1 .1 .1  0 .5 .75 .9 .9 .9; }
probability ( "rain" ) { table 0.8 0.2; }
probability ( "hose" ) { table 0.3333333333333333 0.3333333333333333 0.3333333333333333; }""",
    "bayes.uai": "BAYES\n3\n2 3 2\n3\n1 0\n1 1\n3 0 1 2\n\n2\n.8 .2\n3\n1/3 1/3 1/3\n"
    "12\n1 0 .5 .5 .25 .75 .1 .9 .1 .9 .1 .9\n",
    "pgmpy.uai": "BAYES\n3\n2 3 2\n3\n1 0\n1 1\n3 1 0 2\n\n2\n.8 .2\n3\n1/3 1/3 1/3\n"
    "12\n1 .5 .25 .1 .1 .1 0 .5 .75 .9 .9 .9\n",
    "markov.uai": "c a comment\nMARKOV\n3\n2 3 2\n2\n1 0\n3 0 1 2\n2\n4 1\n"
    "12\n20 0 10 10 5 15 2 18 2 18 2 18\n",
}


@pytest.mark.parametrize("name", WET_GRASS)
def test_network_files_as_programs_write_them(tmp_path, name):
    (tmp_path / name).write_text(WET_GRASS[name])
    model = eg.load(tmp_path / name)
    (rain, (_, raining)), _, (wet, (_, is_wet)) = model.variables.items()
    assert model.given({wet: is_wet}).posterior(rain)[raining] == Rational(27, 77)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("bnlearn.bif", "[ 3 ]", "[ 4 ]", "line 4: hose is declared with 4 values"),
        ("bnlearn.bif", "default 0.1, 0.9;", "", r"no probabilities for \(yes, <5\)"),
        ("bnlearn.bif", "(no, <5)", "(no, <6)", "are not values of"),
        ("bnlearn.bif", "0.8, 0.2", "0.8, 0.3", "sums to 11/10"),
        ("bnlearn.bif", "| rain", "| snow", "snow is not declared"),
        ("bnlearn.bif", "0.9; }", "0.9", "the file ends"),
        ("bayes.uai", "12\n", "11\n", "line 13: table 2 says 11 entries"),
        ("bayes.uai", "3 0 1 2", "3 0 1 3", "from 0 to 2"),
        ("bayes.uai", "2 3 2", "2 3 999999999999", "the limit is"),
    ],
)
def test_a_bad_network_file_names_the_place(tmp_path, name, old, new, message):
    (tmp_path / name).write_text(WET_GRASS[name].replace(old, new))
    with pytest.raises(eg.ExactGibbsError, match=message):
        eg.load(tmp_path / name)


def test_a_model_on_a_graph_from_a_file(tmp_path):
    text = 'model = "Ising"\nedges = [[1, 2], [2, 3]]\ncoupling = "J"\nblocks = [["s1", "s2"]]\n'
    (tmp_path / "spins.toml").write_text(text)
    expected = eg.Model.ising([(1, 2), (2, 3)], "J").blocked(["s1", "s2"])
    assert eg.load(tmp_path / "spins.toml") == expected


def test_the_report_on_one_variable_is_in_the_singular():
    model = eg.Model.from_factors({"a": BIT}, [(["a"], [3, 7])])
    assert "There is 1 variable: a. Its law is" in analysis(model).render("text")
