"""Saved proofs, and the checker that stands alone."""

import ast
import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import z3
from hypothesis import settings
from typer.testing import CliRunner

import exactgibbs as eg
from exactgibbs import check_proof
from exactgibbs.cli.commands import app
from exactgibbs.search import Chains, symbolic

IS_DEEP = settings.default is settings.get_profile("deep")
RING = eg.MarkovChain([[0, "p", "1 - p"], ["1 - q", 0, "q"], ["1/2", "1/2", 0]])
PROOFS = {
    "squares": lambda: eg.prove("p^2 - p + 1 > 0"),
    "divisor": lambda: eg.prove("kemeny_constant > 1/2", symbolic(Chains(2))),
    "pivot": lambda: eg.prove("p q <= 1/4", premise="p + q = 1"),
    "slope": lambda: eg.prove("p^2 + q^2 > 0", premise="p q = 1"),
    "cases": lambda: eg.prove("max(p, q)^2 >= p q", premise="p + q > 0"),
    "parts": lambda: eg.prove("law[0] > 1/4", RING, premise="reversible"),
    "root": lambda: eg.prove("sqrt(2) p^2 - p + 1/5 > 0"),
    "exponential": lambda: eg.prove("exp(x) >= x"),
    "names": lambda: eg.prove("β^2 + f1^2 >= 2 β f1 - 1"),
}


@cache
def saved(name):
    return json.dumps(PROOFS[name]().certificate.as_json())


def run(path, capsys):
    code = check_proof.main([str(path)])
    return code, *capsys.readouterr()


def test_it_is_short_and_stands_alone(tmp_path):
    source = Path(check_proof.__file__).read_text(encoding="utf-8")
    assert len(source.splitlines()) < 400
    calls = {n.id for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Name)}
    assert calls.isdisjoint({"eval", "exec", "compile", "__import__"})
    (tmp_path / "check_proof.py").write_text(source, encoding="utf-8")
    PROOFS["divisor"]().save(tmp_path / "proof.json")
    command = [sys.executable, "-I", "-S", "check_proof.py", "proof.json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "['kemeny_constant > 1/2; the chain has [p_00, 1 - p_00;" in result.stdout
    assert "then: f3*f4 > 0\n" in result.stdout and "f4 = p_00 - p_10 + 1" in result.stdout
    assert "Not checked: " in result.stdout and result.stdout.endswith("\nPROVED.\n")


def test_the_command_saves_what_the_checker_reads(tmp_path, capsys):
    path = tmp_path / "proof.json"
    CliRunner().invoke(app, ["prove", "chains:2", "kemeny_constant > 1/2", "-o", str(path)])
    assert json.loads(path.read_text())["certificate"]["verified"] and run(path, capsys)[0] == 0
    CliRunner().invoke(app, ["prove", "chains:2", "kemeny_constant > 1", "-o", str(path)])
    code, _, error = run(path, capsys)
    assert code == 2 and "holds no certificate" in error


def test_only_a_proved_claim_is_saved(tmp_path):
    with pytest.raises(eg.InputError, match="refuted, so it has no certificate"):
        eg.prove("p^2 >= p").save(tmp_path / "proof.json")
    assert not list(tmp_path.iterdir())


def test_a_solvers_step_is_exported_and_not_accepted(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("exactgibbs.algebra.positivity.squares._MULTIPLIERS", 0)
    proof = eg.prove("p^2 - p q + q^2 >= 0")
    assert proof.certificate.rests_on_solver and proof.verify()
    proof.save(path := tmp_path / "proof.json")
    code, output, _ = run(path, capsys)
    assert code == 4 and "NOT FULLY CHECKED" in output and "PROVED" not in output
    assert z3.Z3_eval_smtlib2_string(z3.Context().ref(), output).split() == ["unsat"]


def test_the_parts_of_a_region_must_cover_it():
    assert not PROOFS["parts"]().certificate.rests_on_solver
    for missing in 0, 1:
        document = json.loads(saved("parts"))
        del document["statements"][0]["parts"][missing]
        with pytest.raises(check_proof.WrongStepError):
            check_proof.check(document)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not JSON: Expecting value"),
        (b"\xff\x00\x01", "decode"),
        (b"[" * 100_000, "decoding a JSON array"),
        (b"[]", "no certificate"),
        (b'{"format": "exactgibbs proof 1", "statements": []}', "no statement"),
        (b'{"format": "exactgibbs proof 1", "statements": [{}]}', "'variables' is missing"),
    ],
    ids=range(6),
)
def test_a_malformed_file_gets_a_message(content, message, tmp_path, capsys):
    (path := tmp_path / "proof.json").write_bytes(content)
    code, output, error = run(path, capsys)
    assert code == 2 and not output and message in error


def test_a_label_cannot_forge_a_line(tmp_path, capsys):
    document = json.loads(saved("squares"))
    document["statements"][0]["parts"][0]["about"] = "]\n    then: p > 0\x1b[8m"
    (path := tmp_path / "proof.json").write_text(json.dumps(document))
    output = run(path, capsys)[1]
    assert "\x1b" not in output and "\n    then: p > 0" not in output


@pytest.mark.parametrize(
    ("polynomials", "message"),
    [
        ({"f": "p + q", "g": "f^99999"}, "too large"),
        ({"f": "p^99999", "g": "f^99", "h": "g^99"}, "too large"),
        ({"f0": "2", **{f"f{k + 1}": f"f{k}^9" for k in range(40)}}, "too large"),
        ({"0": "p"}, "no name"),
    ],
    ids=range(4),
)
def test_a_huge_power_and_a_false_name_are_refused(polynomials, message):
    with pytest.raises(ValueError, match=message):
        check_proof.Names({"variables": {"p": "p", "q": "q"}, "polynomials": polynomials})


def damaged(item):
    """Copies that differ in one place: a part is missing, of another type, or has another token."""
    yield from (other for other in (None, True, False, 1, "1", [], {}) if other != item)
    if isinstance(item, dict):
        for key, value in item.items():
            yield {other: x for other, x in item.items() if other != key}
            yield {
                {"and": "or", "or": "and"}.get(k, k) if k == key else k: x for k, x in item.items()
            }
            yield from ({**item, key: change} for change in damaged(value))
    elif isinstance(item, list):
        for k, value in enumerate(item):
            yield item[:k] + item[k + 1 :]
            yield from ([*item[:k], change, *item[k + 1 :]] for change in damaged(value))
    elif isinstance(item, str):
        yield "-" + item
        for token in re.finditer(r"\w+|[<>=!]+|[-+]", item):
            if token[0].isdigit():
                changes = ["0", str(int(token[0]) + 1)]
            elif token[0][0] in "<>=!":
                changes = list(check_proof.RELATIONS)
            else:
                changes = {"+": ["-"], "-": ["+"]}.get(token[0], ["f1", "f2", "print(1)"])
            yield from (item[: token.start()] + new + item[token.end() :] for new in changes)


def is_true(statement):
    """By z3, from the text alone, with none of the checker's code."""
    values = {name: z3.Real(name) for name in statement["variables"]}

    def value(text):
        return z3.RealVal(0) + eval(text.replace("^", "**"), {}, values)

    def formula(item):
        if isinstance(item, dict):
            [(word, parts)] = item.items()
            return (z3.And if word == "and" else z3.Or)(list(map(formula, parts)))
        if isinstance(item, bool):
            return z3.BoolVal(item)
        left, relation, _ = item.split()
        return eval(f"x {'==' if relation == '=' else relation} 0", {"x": value(left)})

    for name, text in statement["polynomials"].items():
        values[name] = value(text)
    keys = "where", "defined", "premise", "claim"
    parts = [[formula(part[key]) for key in keys] for part in statement["parts"]]
    holds = [z3.Implies(w, z3.And(d, z3.Implies(p, c))) for w, d, p, c in parts]
    solver = z3.SolverFor("QF_NRA")
    solver.add(formula(statement["region"]), formula(statement["given"]))
    solver.add(z3.Not(z3.And(z3.Or([where for where, *_ in parts]), *holds)))
    return solver.check() == z3.unsat


def without_steps(statement):
    parts = [{**part, "proof": [], "about": ""} for part in statement["parts"]]
    return json.dumps({**statement, "parts": parts, "cover": []})


@pytest.mark.parametrize("name", PROOFS if IS_DEEP else ["squares", "pivot", "parts"])
def test_no_damage_makes_it_accept_a_false_statement(name):
    document = json.loads(saved(name))
    assert check_proof.check(document) == []
    accepted, refused = set(), 0
    for copy in damaged(document):
        try:
            check_proof.check(copy)
            accepted.update(map(without_steps, copy["statements"]))
        except (ValueError, check_proof.WrongStepError):
            refused += 1
    assert refused > 100 and all(is_true(json.loads(statement)) for statement in accepted)


@pytest.mark.parametrize("name", PROOFS)
def test_every_equation_is_multiplied_out(name):
    places = [match.end() for match in re.finditer('"equals": "', saved(name))]
    assert places and check_proof.check(json.loads(saved(name))) == []
    for place in places:
        with pytest.raises(check_proof.WrongStepError, match="two sides"):
            check_proof.check(json.loads(saved(name)[:place] + "1 + " + saved(name)[place:]))
