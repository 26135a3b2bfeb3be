"""What `prove` takes, and what it gives back."""

import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest
import sympy

import exactgibbs as eg
from exactgibbs.questions.catalogue import QUESTIONS, Kind
from exactgibbs.search import Chains, Joints, symbolic

p, q = sympy.symbols("p q")
PAIRS = symbolic((2, 2))
EVERY_PAIR = symbolic((2, 2), zeros=True)
MODEL = eg.Model.from_matrices([["p", "1/3"], ["1 - p", "2/3"]], [["1/2", "1/2"], ["p", "1 - p"]])


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("p**2 + q**2 >= 2*p*q", {}),
        ("p^2 - p + 1 > 0", {}),
        ("x^4 y^2 + x^2 y^4 + 1 >= 3 x^2 y^2", {}),
        ("7x^2 - 9x y + 3y^2 + 2z^2 >= x z", {}),
        ("a/(b + c) + b/(a + c) + c/(a + b) >= 3/2", {"assume": ["a > 0", "b > 0", "c > 0"]}),
        ("p (1 - p) < 1/3", {"assume": "0 <= p <= 1"}),
        ("p (1 - p) < sqrt(2)/5", {"assume": "0 < p < 1"}),
        ("p q <= 1/4", {"assume": "q = 1 - p"}),
        ("p q <= 1/4", {"premise": "p + q = 1"}),
        ("p + q <= 3/2", {"premise": "p^2 + q^2 = 1"}),
        ("p^2 < q^2", {"assume": "0 < p < q < 1"}),
        ("sqrt(p q) <= (p + q)/2", {"assume": "p >= 0 and q >= 0"}),
        ("|p + q| <= |p| + |q| and max(p, q) + min(p, q) = p + q", {}),
        ("p != 0 implies p/p = 1", {}),
        ("|tanh(J)| < 1", {}),
        ("tanh(J) > 0", {"premise": "J > 0"}),
        ("exp(J) > 5/2", {"assume": "J > 1"}),
        (abs(sympy.exp(p) - 1) < sympy.exp(p) + 1, {}),
        (sympy.Piecewise((1 / p, p > 0), (1, True)) > 0, {}),
        (p * (1 - p) <= 0.25, {}),
    ],
)
def test_inequalities_get_certificates(claim, options):
    proof = eg.prove(claim, **options)
    assert proof and proof.verify() and not proof.certificate.rests_on_solver, proof
    assert (proof.counterexample, proof.values, proof.reason) == (None, None, None)


@pytest.mark.parametrize(
    ("claim", "over", "premise"),
    [
        ("law(T12)[0,0] <= B[0,0]", PAIRS, None),
        ("law((X2, X1))[1,1] <= a_11", PAIRS, None),
        ("law(T12)[0,0] <= b_00", EVERY_PAIR, "is_ergodic(T12)"),
        ("law(random(w, 1-w))[0,0] = (1-w) law(T12)[0,0] + w law(T21)[0,0]", PAIRS, None),
        ("total_variation(law(T12), law(T21)) = 0", PAIRS, "compatible"),
        ("compatible", symbolic((2, 3)), "total_variation(T12, law(T21)) = 0"),
        ("2 asymptotic_variance(T12, X1=0) <= asymptotic_variance(random, X1=0)", PAIRS, None),
        ("mean(joint, X1 X2) < probability(joint, X1=1)", symbolic(Joints(2, 2)), None),
        ("probability(random-order, [(0,0), (1,1)]) < 1 and P(T12)[(0,0), (1,0)] > 0", PAIRS, None),
        ("trace(T12) >= 1", symbolic(Joints(2, 2), zeros=True), None),
        ("autocorrelation(T12, X1, 1) >= 0", symbolic(Joints(2, 3)), None),
        ("autocorrelation(random, X1, 1) < 1 and integrated_time(T12, X1) > 0", PAIRS, None),
        ("second_eigenvalue_modulus(T12) < 1", PAIRS, None),
        ("mean_hitting_times(T12, targets=(0,0))[1,1] >= 1", EVERY_PAIR, None),
        ("kemeny_constant > 1 and mean_first_passage_times[0,1] > 1", symbolic(Chains(3)), None),
        ("law[0] P[0,1] = law[1] P[1,0]", symbolic(Chains(3)), "reversible"),
        ("law(T12)[0,0] > 1/4", MODEL, "p > 2/3"),
        ("law[dry] > 1/2", eg.MarkovChain([[0, 1], ["p", "1-p"]], ["wet", "dry"]), None),
    ],
)
def test_the_terms_of_a_text_are_the_librarys_answers(claim, over, premise):
    proof = eg.prove(claim, over, premise)
    assert proof and proof.verify() and not proof.is_vacuous, proof


def test_a_counterexample_is_a_subject_of_numbers():
    def claim(model):
        return model.systematic_scan().stationary_distribution()[0, 0] > sympy.Rational(1, 4)

    proof = eg.prove(claim, MODEL)
    assert not proof and proof.certificate is None
    assert proof.values == {p: sympy.S.Half} and proof.values["p"] == sympy.S.Half
    assert proof.counterexample == MODEL.subs(proof.values) and not claim(proof.counterexample)
    assert repr(proof).startswith(f"{proof.summary}\nat p = 1/2\n\nModel with")


def test_a_counterexample_may_lie_on_a_curve_or_at_a_root():
    proof = eg.prove("p q <= 1/5", premise="3 p + 7 q = 5")
    assert 3 * proof.values[p] + 7 * proof.values[q] == 5 and proof.verify()
    assert abs(eg.prove("p^2 != 2").values[p]) == sympy.sqrt(2)


def test_what_is_assumed_decides_a_metropolis_step():
    variance = "asymptotic_variance(random, X1=0, update={})".format
    claim = f"{variance('metropolized')} < {variance('gibbs')}"
    assume = "w_00 < w_01 < w_11 and w_00 < w_10 < w_11"
    assert eg.prove(claim, symbolic(Joints(2, 2)), assume=assume)


def test_a_claim_may_catch_an_error_that_the_support_causes():
    def claim(chain):
        try:
            return chain.stationary_distribution()[0] <= 1
        except eg.NotUniqueError:
            return chain.matrix[0, 0] > 0

    assert eg.prove(claim, eg.MarkovChain([[1, 0, 0], [0, 1, 0], ["p", "1 - p", 0]]))


def test_a_claim_may_take_a_derivative():
    def rises(model):
        return model.systematic_scan().mean_hitting_times((0, 0))[1, 1].diff(p) > 0

    assert eg.prove(rises, MODEL, assume="p < 1/6")
    assert eg.prove(rises, MODEL, assume="p <= 1/6").values == {p: sympy.Rational(1, 6)}


def test_what_cannot_run_on_symbols_can_still_be_refuted():
    proof = eg.prove("mixing_time <= 3", symbolic(Chains(2)))
    assert proof.counterexample.mixing_time() > 3 and proof.verify()


def test_a_large_shape_is_refuted_without_running_on_symbols(monkeypatch):
    def claim(model):
        assert all(entry.is_Rational for entry in model.matrices[0])
        return model.systematic_scan().stationary_distribution()[0, 0] < sympy.Rational(1, 20)

    monkeypatch.setattr("exactgibbs.proofs.findings.simplest", lambda point, *_: point)
    assert eg.prove(claim, symbolic((4, 4))).status == "refuted"


def test_a_premise_that_holds_nowhere_is_pointed_out():
    proof = eg.prove("p < 0", premise="p^2 + q^2 < p q")
    assert proof and proof.is_vacuous and "the premise holds nowhere" in proof.summary


def test_a_proof_that_rests_on_a_solver_says_so(monkeypatch):
    monkeypatch.setattr("exactgibbs.algebra.positivity.squares._MULTIPLIERS", 0)
    proof = eg.prove("p^2 + q^2 + r^2 >= p q + q r + r p")
    assert proof and proof.verify() and "rests on z3 alone" in proof.summary
    assert "rests on z3 alone" in proof.latex()


def test_what_is_undecided_says_why():
    for claim, reason in (
        ("exp(p) > p^2 or p < 0", "neither"),
        ("log(p^2 + 1) >= 0", "not algebraic"),
    ):
        proof = eg.prove(claim)
        assert proof.status == "undecided" and reason in proof.reason and not proof.verify()
    with eg.limits(seconds=1e-4):
        assert "budget" in eg.prove("trace(T12) >= 1", symbolic(Joints(3, 3))).reason


def test_a_printed_identity_is_true():
    """The text is read back, with no use of what it was printed from."""
    text = eg.prove("trace(T12) >= 1", symbolic(Joints(2, 3))).certificate.text()
    product = text.split("on the left, the claim is ")[1].split(" >= 0")[0]
    squares = text.split("since f_1 = ")[1].split(".\n")[0]
    [model] = symbolic(Joints(2, 3))
    point = dict(zip(model.parameters, [2, 3, 5, 7, 11, 13], strict=True))
    value = sympy.sympify(product.replace("f_1", f"({squares})")).subs(point)
    assert value == model.subs(point).systematic_scan().matrix.trace() - 1
    assert squares.count(")**2") == 6


def test_latex_has_subscripts_and_balanced_mathematics():
    latex = eg.prove("law(T12)[0,0] <= B[0,0]", PAIRS).latex()
    assert "$f_{1} > 0$" in latex and "a_{00}" in latex and latex.count("$") % 2 == 0


def is_below_b(model):
    laws = model.systematic_scan().stationary_distributions
    return [law[0, 0] <= model.matrices[1][0, 0] for law in laws]


def test_an_executor_gives_the_same_proof():
    family = symbolic((2, 2), zeros=True, up_to_relabelling=True)
    with ProcessPoolExecutor(2) as pool:
        for claim in is_below_b, "mean_hitting_times(T12, (0,0))[1,1] != 3":
            there, here = eg.prove(claim, family, executor=pool), eg.prove(claim, family)
            assert repr(there) == repr(here) and there.verify()
        with pytest.raises(eg.InputError, match="top level"):
            eg.prove(lambda model: is_below_b(model), EVERY_PAIR, executor=pool)


def test_a_proof_survives_pickling():
    assert pickle.loads(pickle.dumps(eg.prove("p^4 + q^4 + 1 > 2 p q"))).verify()


@pytest.mark.parametrize(
    ("claim", "over", "message"),
    [
        (3, None, "must be text"),
        (is_below_b, None, "`over` must say"),
        (is_below_b, (2, 2), "search.symbolic"),
        (lambda m: None, PAIRS, "must give a condition"),
        (lambda m: m.matrices[0][0, 0], PAIRS, "must give a condition"),
        (0.1 * p < 1, None, "write a fraction"),
        ("p + 1", None, "compares nothing"),
        ("kemeny > 1", symbolic(Chains(2)), "did you mean kemeny_constant"),
        ("TV(law(T12), law(T21)) < 1", PAIRS, "TV is no parameter and no question"),
        ("law[0,0] > 0", PAIRS, "needs a scan"),
        ("law(T12) > 0", PAIRS, "choose one"),
        ("law(T12)[0,5] > 0", PAIRS, "5"),
        ("law(T12[0,0] > 0", PAIRS, "not closed"),
        ("asymptotic_variance(T12) > 0", PAIRS, "needs its function"),
        ("mean_hitting_times(T12, 0, 0)[1,1] > 0", PAIRS, "put a state or a list in brackets"),
        ("periods(T12) > 0", PAIRS, "not a number"),
        ("A[0,0] > 0", symbolic(Chains(2)), "a pair's table"),
        ("__import__('os') > 0", PAIRS, "no parameter and no question"),
    ],
)
def test_bad_requests_name_their_cause(claim, over, message):
    with pytest.raises(eg.InputError, match=message):
        eg.prove(claim, over)


def test_an_error_in_the_claim_shows_the_support():
    with pytest.raises(eg.NotUniqueError, match=r"where X1 has \[1, 0; 0, 1\].*a premise"):
        eg.prove("law(T12)[0,0] <= 1", EVERY_PAIR)
    with pytest.raises(ZeroDivisionError) as caught:
        eg.prove(lambda _: 1 / 0, PAIRS)
    assert "raised on this Model" in caught.value.__notes__[0]


def test_the_region_is_cut_where_a_metropolis_step_changes():
    variance = "asymptotic_variance(random, X1, update={})".format
    model = eg.Model.from_joint([["p", 1], [1, 2]], normalize=True, assume="p > 0")
    proof = eg.prove(f"{variance('metropolized')} <= {variance('gibbs')}", model)
    assert proof and proof.verify() and "3 of 3 parts proved" in proof.summary
    proof = eg.prove(f"{variance('metropolized')} > {variance('gibbs')}/2", model)
    assert proof.status == "refuted" and proof.verify()


ARGUMENTS = {
    "start": "(0,0)",
    "steps": "2",
    "lag": "1",
    "targets": "X1=1",
    "function": "X1 + X2",
    "path": "[(0,0), (1,0)]",
    "law": "law(T21)",
    "other": "T21",
}
ENTRY = {Kind.NUMBER: "", Kind.MODULUS: "", Kind.VALUES: "[0,1]", Kind.MATRIX: "[(0,0), (0,1)]"}


@pytest.mark.parametrize(
    "question",
    [
        question
        for question in QUESTIONS.values()
        if not question.is_of_models and question.kind in (*ENTRY, Kind.TRUTH)
    ],
    ids=lambda question: question.name,
)
def test_every_question_of_numbers_or_truth_is_a_term(question):
    arguments = ", ".join(["T12", *map(ARGUMENTS.get, question.needs.split())])
    entry = {
        "marginals": "[X1][0]",
        "absorption_probabilities": "[(0,0), class 1]",
        "absorbing_fundamental_matrix": "[(1,0), (1,0)]",
    }.get(question.name, ENTRY.get(question.kind))
    term = f"{question.name}({arguments})"
    claim = f"{term} or 1 > 0" if entry is None else f"{term}{entry} >= 0 or 1 > 0"
    model = eg.Model.from_matrices([[1, "1/3"], [0, "2/3"]], [["1/2", "1/2"], [0, 1]])
    assert eg.prove(claim, model)
