"""A model means the same whatever the way to it: every change, against a written-out joint."""

import pickle
import tempfile
from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import prod
from pathlib import Path

import pytest
import sympy
from hypothesis import assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sympy import Rational

import exactgibbs as eg

p, q = sympy.symbols("p q")
BIT = [0, 1]
SAMPLES = Path(__file__).parents[2] / "samples"
LAWS = {
    2: [[1, 0], [0, 1], [Rational(1, 3), Rational(2, 3)], [Rational(3, 4), Rational(1, 4)]],
    3: [[0, 1, 0], [Rational(1, 5), 0, Rational(4, 5)], [Rational(k, 6) for k in (1, 2, 3)]],
}


def in_general_position(weight):
    return sympy.sympify(weight).xreplace({p: Rational(3, 11), q: Rational(8, 11)})


def reloaded(model, suffix=".toml"):
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / f"model{suffix}")
        return eg.load(path)


class Changes(RuleBasedStateMachine):
    """The reference is a weight for each tuple of values, and the blocks as sets of names."""

    @initialize(data=st.data(), kind=st.sampled_from(["factors", "joint", "network"]))
    def build(self, data, kind):
        names = "abcd"[: data.draw(st.integers(2, 4))]
        variables = {name: range(data.draw(st.sampled_from([2, 2, 3]))) for name in names}
        symbols = data.draw(st.sampled_from([[], [], [p, q]]))

        def tuples(scope):
            return list(product(*map(variables.get, scope)))

        def some(names, least):
            return data.draw(
                st.lists(st.sampled_from(names), min_size=least, max_size=2, unique=True)
            )

        factors, conditionals = [], []
        for k, name in enumerate(names):
            if kind == "network":
                parents, size = some(names[:k], 1) if k else [], len(variables[name])
                laws = LAWS[size] + ([symbols + [0] * (size - 2)] if symbols else [])
                rows = {key: data.draw(st.sampled_from(laws)) for key in tuples(parents)}
                conditionals.append(eg.Conditional(name, parents, rows))
                table = {(*key, x): w for key, row in rows.items() for x, w in enumerate(row)}
                factors.append(([*parents, name], table))
            elif k:
                scope, weights = some(names, 2), st.sampled_from([1, 0, 0, 2, 3, *symbols])
                factors.append((scope, {key: data.draw(weights) for key in tuples(scope)}))
        self.names, self.blocks = list(names), [{name} for name in names]
        self.weights = {
            state: prod(table[self.part(state, scope)] for scope, table in factors)
            for state in tuples(names)
        }
        assume(self.support)
        entries = [w for _, table in factors for w in table.values()]
        used = sympy.Tuple(*(self.weights.values() if kind == "joint" else entries)).free_symbols
        options = {"assume": "p + q = 1"} if used else {}
        if kind == "network":
            self.model = eg.Model.from_network(variables, conditionals, **options)
        elif kind == "factors":
            self.model = eg.Model.from_factors(variables, factors, **options)
        else:
            joint = self.weights
            self.model = eg.Model.from_joint(joint, labels=variables, normalize=True, **options)
        self.has_symbols = bool(self.model.parameters)

    def part(self, state, names):
        return tuple(state[self.names.index(name)] for name in names)

    def summed_onto(self, names):
        sums = defaultdict(int)
        for state, weight in self.weights.items():
            sums[self.part(state, names)] += weight
        return dict(sums)

    def keep(self, names):
        self.weights, self.names = self.summed_onto(names), names
        self.blocks = [block & set(names) for block in self.blocks if block & set(names)]

    @property
    def support(self):
        return [state for state, weight in self.weights.items() if in_general_position(weight)]

    def class_of(self, start):
        found, support = [start], self.support
        for state in found:
            for other in support:
                changed = {n for n, x, y in zip(self.names, state, other, strict=True) if x != y}
                if other not in found and any(changed <= block for block in self.blocks):
                    found.append(other)
        return frozenset(found)

    @precondition(lambda self: len(self.names) > 1)
    @rule(data=st.data())
    def given(self, data):
        name = data.draw(st.sampled_from(self.names))
        [value] = self.part(data.draw(st.sampled_from(self.support)), [name])
        self.model = self.model.given({name: value})
        self.weights = {s: w for s, w in self.weights.items() if self.part(s, [name]) == (value,)}
        self.keep([other for other in self.names if other != name])

    @precondition(lambda self: len(self.names) > 1)
    @rule(data=st.data())
    def collapsed(self, data):
        name = data.draw(st.sampled_from(self.names))
        self.model = self.model.collapsed(name)
        self.keep([other for other in self.names if other != name])

    @precondition(lambda self: len(self.names) > 1)
    @rule(data=st.data())
    def blocked(self, data):
        block = data.draw(st.permutations(self.names))[:2]
        self.model = self.model.blocked(block)
        self.blocks = [old for old in self.blocks if not old <= set(block)] + [set(block)]

    @rule(data=st.data())
    def reachable_from(self, data):
        start = data.draw(st.sampled_from(self.support))
        self.model = self.model.reachable_from(start)
        self.weights = {state: self.weights[state] for state in self.class_of(start)}

    @precondition(lambda self: self.has_symbols)
    @rule(name=st.sampled_from([p, q]), value=st.sampled_from([Rational(1, 3), 0, 1]))
    def subs(self, name, value):
        values = {p: 1 - value, q: 1 - value, name: value}
        weights = {state: sympy.sympify(w).subs(values) for state, w in self.weights.items()}
        if not any(weights.values()):
            with pytest.raises(eg.ExactGibbsError, match=r"outside the region|probability 0"):
                self.model.subs({name: value}).posterior()
            return
        self.model, self.weights = self.model.subs({name: value}), weights
        self.has_symbols = False

    @rule(suffix=st.sampled_from([".toml", ".json", "pickle"]))
    def saved(self, suffix):
        model = self.model
        is_file = suffix != "pickle"
        self.model = reloaded(model, suffix) if is_file else pickle.loads(pickle.dumps(model))
        assert (self.model, self.model.names) == (model, model.names)
        self.has_symbols = bool(self.model.parameters)

    @invariant()
    def has_the_posterior(self):
        total = in_general_position(sum(self.weights.values()))
        for names in [self.names, *([name] for name in self.names)]:
            law, weights = self.model.posterior(names), self.summed_onto(names)
            expected = {s: in_general_position(w) / total for s, w in weights.items()}
            found = {state: in_general_position(law[state]) for state in law.support}
            assert found == {state: x for state, x in expected.items() if x}

    @invariant()
    def has_the_classes(self):
        count, result = len(set(map(self.class_of, self.support))), self.model.compatibility()
        assert self.model.connectivity().class_count == len(result.classes) == count
        assert (result.verdict, result.unique) == ("compatible", count == 1)


TestChanges = Changes.TestCase
TestChanges.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=6)


def test_a_joint_is_not_read_from_one_conditional():
    triangle = eg.Model.ising([(1, 2), (2, 3), (1, 3)], "log(2)/2")
    for model in (triangle, triangle.blocked(["s1", "s2"])):
        assert model.reachable_from((1, 1, 1)).posterior().probability("s2 = s3") == Rational(5, 7)
    # The conditional of a is given every other variable, and leaves out the factor on b and c.
    factors = [(["a", "b", "c"], lambda *s: s != (0, 0, 0)), (["b", "c"], [[3, 1], [1, 3]])]
    model = eg.Model.from_factors(dict.fromkeys("abc", BIT), factors).reachable_from((1, 1, 1))
    assert model.posterior().probability("b = c") == Rational(9, 13)


def two_corners(bits):
    return eg.Model.from_joint({(0,) * bits: "1/10", (1,) * bits: "9/10"})


@pytest.mark.parametrize("bits", [2, 3, 13, 40])
def test_a_model_keeps_the_weights_of_its_classes(bits):
    model = two_corners(bits)
    changed = [model.blocked(["X1", "X2"]), model.collapsed("X2")]
    for each in (model, reloaded(model), *changed, *map(reloaded, changed)):
        assert (
            each.posterior("X1")[0]
            == each.posterior()[(0,) * len(each.variables)]
            == Fraction(1, 10)
        )
    assert model.given(X2=1).posterior("X1")[1] == 1


def test_evidence_keeps_the_weights_of_the_classes():
    model = eg.Model.from_joint({(0, 0, 0): 1, (1, 1, 0): 9, (0, 0, 1): 5}, normalize=True)
    assert model.given(X3=0).posterior("X1")[0] == Fraction(1, 10)
    with pytest.raises(eg.InputError, match="probability 0"):
        model.given(X1=1, X3=1)


def test_a_wide_factor_keeps_the_weights_of_the_classes():
    bits = {f"b{k}": BIT for k in range(24)}
    path = {(0, 0, 0): 1, (0, 0, 1): 1, (0, 1, 1): 1, (1, 1, 1): 1, (1, 1, 0): 9}
    factor = (list(bits), lambda *state: 0 if any(state[3:]) else path.get(state[:3], 0))
    model = eg.Model.from_factors(bits, [factor]).reachable_from((0,) * 24)
    assert model.given(b2=0).posterior("b0")[0] == Fraction(1, 10)


def test_models_with_other_weights_of_classes_differ():
    even = eg.Model.from_joint([["1/2", 0], [0, "1/2"]])
    assert even.conditionals == two_corners(2).conditionals
    assert even != two_corners(2) != eg.Model.from_matrices(*even.matrices)
    assert even == eg.Model.from_joint([[3, 0], [0, 3]], normalize=True)


@pytest.mark.parametrize(
    "table", [[[0, 1, 1], [1, 2, 1], [2, 0, 1]], [[1, 1, 2], [2, 2, 4]], [[1, 2]]]
)
def test_a_saved_joint_is_read_as_a_plain_table(table):
    weights = {(i, j): w for i, row in enumerate(table) for j, w in enumerate(row)}
    model = eg.Model.from_joint(weights, normalize=True)
    assert reloaded(model) == model


def test_saving_keeps_that_entries_may_have_been_rounded():
    pair = eg.Model.from_matrices([[0.25, 0.33], [0.75, 0.67]], [[0.33, 0.67], [0.43, 0.57]])
    assert reloaded(pair).compatibility().rounding_note == pair.compatibility().rounding_note != ""
    chain = eg.MarkovChain([[1 / 3, 2 / 3], [0.5, 0.5]])
    assert reloaded(chain).notes == reloaded(chain, ".drn").notes == chain.notes != ()


def test_overlapping_blocks_are_saved():
    path = eg.Model.hard_core([("a", "b"), ("b", "c"), ("c", "d")])
    model = path.blocked(["a", "d"], ["b", "a"], ["c", "b"]).given(d=0)
    assert reloaded(model).names == model.names == ("a", "b+a", "c+b")


@pytest.fixture
def screening():
    ill = eg.Conditional("d", table=["p", "q"])
    test = eg.Conditional("t", "d", {0: ["9/10", "1/10"], 1: ["1/10", "9/10"]})
    return eg.Model.from_network({"d": BIT, "t": BIT}, [ill, test], assume="p + q = 1")


@pytest.mark.parametrize("name", ["p", "q"])
def test_an_eliminated_name_outlives_a_change(screening, name):
    assert screening.given(t=1).subs({name: "1/2"}).posterior("d")[1] == Fraction(9, 10)
    assert screening.collapsed("d").subs({name: "1/2"}).posterior("t")[1] == Fraction(1, 2)


def test_evidence_must_have_positive_probability(screening):
    joint = eg.Model.from_joint([["p/2", "p/2"], ["q/3", "2q/3"]], assume="p + q = 1")
    graph = joint.blocked(["X1", "X2"]).given(X1=0)
    for model in (screening.given(d=0), graph, joint.given(X1=0), reloaded(joint.given(X1=0))):
        with pytest.raises(eg.OutsideRegionError):
            model.subs({"p": 0})
        assert model.admissible.subs({p: 0, q: 1}) == sympy.false


def version_2_subjects():
    rounded = eg.Model.from_joint([[0.1, 0], [0, 0.9]])
    weights = {(0, 0, 0): 1, (1, 0, 0): "z", (0, 1, 0): "z", (0, 0, 1): "z", (1, 0, 1): "z**2"}
    labels = dict.fromkeys("abc", BIT)
    listed = eg.Model.from_joint(weights, labels=labels, normalize=True, assume="z != -1")
    return {"joint": rounded, "listed-joint": listed.blocked(["a", "b"])}


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_files_of_version_2_still_open(suffix):
    """The samples were written when the format was made. Never write them again."""
    for name, model in version_2_subjects().items():
        again = eg.load(SAMPLES / f"version-2-{name}{suffix}")
        assert (again, again.posterior(), again._caveat) == (
            model,
            model.posterior(),
            model._caveat,
        )
