"""Hostile and broken input gets a clear refusal, in bounded memory and time."""

import gzip
import io
import os
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from random import Random

import openpyxl
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactgibbs as eg
from exactgibbs import files
from exactgibbs.algebra.parsing.expressions import parse_expression
from exactgibbs.tables import read_table, source
from exactgibbs.tables.record_files import read_records

SAMPLES = Path(__file__).parent / "samples"
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))

CELLS = {
    "__import__('os').system('touch ran')": "unexpected",
    "open('ran', 'w')": "not a known function",
    "9**9**9": "digits",
    "1e999999999": "digits",
    "1e-999999999": "digits",
    "(p+q+r+s+1)**9999": "power above",
    "(p+q+r+s+1)**999": "terms",
    "((p^1000)^1000)^1000": "degree",
    "exp(10^99 p) + exp(p)": "degree",
    "2^(1/10^99)": "power above",
    "(" * 5000 + "1" + ")" * 5000: "nested",
    "-" * 5000 + "p": "nested",
    "1^" * 5000 + "1": "nested",
    "\\frac1" * 5000 + "1": "nested",
    "{" * 5000 + "1" + "}" * 5000: "nested",
    "\\input{secret}": "input",
    "1" * 200_000: "digits",
    "1+" * 600_000 + "1": "limit",
    "NaN": "not a finite number",
    "1/0": "division by zero",
    "1/(p-p)": "division by zero",
}
FILES = {f"cell-{k}.csv": (f'1,0\n0,"{cell}"', why) for k, (cell, why) in enumerate(CELLS.items())}
FILES |= {
    "empty.csv": ("", "empty"),
    "labels.csv": (",a,a\na,1,0\na,0,1", "repeat"),
    "ragged.json": ('{"P": [[1, 0], [1]]}', "has 1 cell"),
    "empty.json": ('{"P": [[]]}', "empty"),
    "deep.json": ('{"P": ' + "[" * 10**5 + "]" * 10**5 + "}", "nested"),
    "deep.toml": ("P = " + "[" * 10**5 + "]" * 10**5, "nested"),
    "deep-label.toml": ("P = [[1]]\nstates = " + "[" * 60 + "]" * 60, "nested"),
    "deep-key.toml": ("a." * 10**5 + "a = 1", "nested"),
    "deep-inner-key.toml": ("P = {b = 1, " + "a." * 10**5 + "a = 1}", "nested"),
    "exponent.toml": ("P = [[1e99999999999999999999999]]", "digits"),
    "long.toml": ("P = [[" + "1" * 5000 + "]]", "in quotes"),
    "huge.toml": (
        f"conditionals = {{target = '0', given = {list(map(str, range(1, 99)))}, table = [[1]]}}\n"
        + "".join(f"variables.{k} = [0, 1]\n" for k in range(99)),
        "limit",
    ),
    "spans.tex": (
        "\\begin{tabular}{c}" + "\\multicolumn{999}{c}{}" * 10**5 + "\\end{tabular}",
        "limit",
    ),
    "not-a.xlsx": ("1,0\n0,1", "not a readable"),
}
# Long runs of one piece, on which a careless pattern takes quadratic time.
RUNS = [
    "(",
    "[",
    "{",
    '"',
    " ",
    "1 ",
    "1",
    "1,",
    "a",
    "\\",
    "\\\\[",
    "\\hline[",
    "\\begin{",
    "\\rule{",
    "%",
    "²",
    "(1,",
    "] ",
    "1.",
    "\n",
    "\\multicolumn{1}{",
]
for k, run in enumerate(RUNS):
    text = run * (60_000 // len(run))
    FILES[f"run-{k}.txt"] = (f"-2 {text} 2\n", "")
    FILES[f"run-{k}.tex"] = (f"{text}\\begin{{matrix}}-2 & {text} 2\\end{{matrix}}", "")
    FILES[f"run-{k}.toml"] = (f"P = 1 {text}", "")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import exactgibbs as eg
for name in sys.argv[1:]:
    try:
        print("accepted", eg.load(name).states)
    except eg.ExactGibbsError as error:
        print(ascii(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_each_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    for name, (text, _) in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-c", CAPPED, *FILES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for (name, (_, why)), message in zip(FILES.items(), done.stdout.splitlines(), strict=True):
        assert re.search(f"^.{name}: .*(?:{why})", message), message
        assert len(message) < 1000
    assert not (tmp_path / "ran").exists()


def test_size_is_capped_before_and_after_unpacking(tmp_path):
    too_long = b"0" * (source.MAX_BYTES + 1)
    (tmp_path / "P.csv").write_bytes(too_long)
    (tmp_path / "P.csv.gz").write_bytes(gzip.compress(too_long, 1))
    with zipfile.ZipFile(tmp_path / "P.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", too_long)
    for name in ("P.csv", "P.csv.gz", "P.xlsx"):
        with pytest.raises(eg.InputError, match="larger than the limit of 100 MB"):
            eg.load(tmp_path / name)


@pytest.mark.parametrize("suffix", [".toml", ".json", ".drn"])
def test_numbers_of_more_than_4300_digits_read_and_print(tmp_path, suffix):
    tiny = "1/1" + "0" * 5000
    chain = eg.MarkovChain(f"{tiny},1 - {tiny}\n1,0")
    chain.save(path := tmp_path / f"chain{suffix}")
    assert tiny in path.read_text()
    assert eg.load(path).matrix[0, 0] == sympy.Rational(1, 10**5000)
    assert chain.row(0).check(["0." + "0" * 4999 + "1", "1.0"])
    assert "printed 1/2" in str(chain.row(0).check([sympy.S.Half, sympy.Rational(1, 10**5000)]))


def test_a_long_whole_number_in_json(tmp_path):
    (path := tmp_path / "counts.json").write_text(f'{{"P": [[{"9" * 5000}, 1], [0, 1]]}}')
    assert eg.load(path, normalize=True).matrix[0, 1] == sympy.Rational(1, 10**5000)


WORDS = r"""
    0 1 2 10 0.5 1/2 , ; . e E p q β ½ ² √ − % + - * / ^ ** ( ) [ ] { } < = | & $ _ # " ' :
    \frac \sqrt \over \\ \text \left \begin{pmatrix} \end{pmatrix} \begin{array} \end{array}
    exp sqrt log sun Total nan Jan ٣
"""
PIECES = [*WORDS.split(), " ", "  ", "\t", "\n", "\n", "\r", "\0"]
soups = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=20).map("".join)


@given(st.lists(soups, min_size=5, max_size=5))
def test_fuzzed_text_is_read_or_refused(texts):
    law = eg.Distribution(["1/2", "1/2"])
    for text in texts:
        with suppress(eg.ExactGibbsError):
            assert parse_expression(text) == parse_expression(f" {text} ")
        with suppress(eg.ExactGibbsError):
            assert len(set(map(len, read_table(text, "P").cells))) == 1
            assert law.check(text).title == "law"
        with suppress(eg.ExactGibbsError):
            assert eg.MarkovChain.from_weights([[text, 1], [1, 1]]).states == (0, 1)


def mutated(random, text):
    """The text with a few of its words dropped, repeated, swapped or replaced."""
    words = re.findall(r'"[^"\n]*"|\w+|\s+|.', text)
    for _ in range(random.randint(1, 2)):
        k = random.randrange(len(words))
        odd = random.choice(
            ["", "[]", "{}", "[[]]", "true", "-1", "0.5", '""', "[1]", '"x"', "[{}]"]
        )
        words[k] = random.choice([odd, odd, random.choice(words), random.choice(PIECES)])
    return "".join(words)


SEEDS = [
    *(example.path for example in files.examples() if example.name != "three-spins"),
    *sorted(SAMPLES.iterdir()),
]


@pytest.mark.parametrize("seed", SEEDS, ids=lambda path: path.name)
def test_mutated_files_are_read_or_refused(seed, tmp_path):
    random, path, refused = Random(seed.name), tmp_path / seed.name, 0
    text = seed.read_text(encoding="utf-8")
    for _ in range(ROUNDS):
        path.write_text(mutated(random, text), encoding="utf-8")
        with suppress(eg.ExactGibbsError):
            header, rows = read_records(path)
            assert {len(row) for row in rows} <= {len(header)}
        try:
            str(eg.verify(path) if "claims" in text else eg.load(path))
        except eg.ExactGibbsError as error:
            assert seed.name in str(error)
            refused += 1
    assert refused


def test_mutated_workbooks_are_read_or_refused(tmp_path):
    book, random, path = openpyxl.Workbook(), Random(0), tmp_path / "P.xlsx"
    book.active.append([0.5, "1/2"])
    book.save(whole := io.BytesIO())
    parts = {
        name: zipfile.ZipFile(whole).read(name).decode()
        for name in zipfile.ZipFile(whole).namelist()
    }
    for _ in range(ROUNDS):
        chosen = random.choice([name for name in parts if name.startswith("xl/w")])
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in parts.items():
                archive.writestr(name, mutated(random, text) if name == chosen else text)
        with suppress(eg.ExactGibbsError):
            assert read_table(path, "P").shape <= (1, 2)
