"""The files that go with a `.tra` file, under the same name with another ending.

`.sta` gives each state's values of some variables, `.lab` its labels, `.srew` what is paid for
being in it, and `.trew` what is paid for each move.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import sympy

from exactgibbs.chains.annotations import INITIAL, Amounts, Annotations, Reward
from exactgibbs.chains.engine import Engine
from exactgibbs.chains.states import Listed
from exactgibbs.chains.transitions import Matrix
from exactgibbs.display import as_text
from exactgibbs.errors import InputError, Remedy, advice, listing
from exactgibbs.files.annotating import read_amount
from exactgibbs.files.explicit.scanning import INDEX, lines_of, read_text, require_state, unexpected
from exactgibbs.tables.source import naming
from exactgibbs.tables.table import read_labels

ENDINGS = (".sta", ".lab", ".srew", ".trew")

_NAME = r"[^\W\d]\w*"
_VALUE = r"\s*+(?:-?[0-9]{1,18}|true|false)\s*+"
_JSON = json.JSONEncoder(separators=(",", ":"))
_TRUTHS = {"true": True, "false": False}

Content = TypeVar("Content")
Rows = Sequence[Mapping[int, sympy.Expr]]


def beside(path: Path, ending: str) -> Path:
    """Where a file that goes with a `.tra` or `.tra.gz` file would be."""
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).with_suffix(ending)


def _read(path: Path, ending: str, parse: Callable[[str], Content]) -> Content | None:
    if not (companion := beside(path, ending)).is_file():
        return None
    with naming(companion.name):
        return parse(read_text(companion))


def _matches(
    text: str, lines: Iterator[tuple[int, str]], pattern: str, wanted: str
) -> Iterator[re.Match[str]]:
    fullmatch = re.compile(pattern).fullmatch
    for place, line in lines:
        if not (found := fullmatch(line)):
            raise unexpected(text, place, wanted)
        yield found


# Reading


def read_states(path: Path, size: int) -> Listed | None:
    """The states as tuples of the variables' values, if there is a `.sta` file."""
    return _read(path, ".sta", partial(_parse_states, size=size))


def _parse_states(text: str, size: int) -> Listed:
    lines = lines_of(text, "#")
    place, header = next(lines, (0, ""))
    if not re.fullmatch(rf"\(\s*{_NAME}\s*(,\s*{_NAME}\s*)*\)", header):
        raise unexpected(text, place, "the names of the variables, as in '(x,y)'")
    names = read_labels(re.findall(_NAME, header), "the variables")
    value = cache(lambda cell: _TRUTHS[word] if (word := cell.strip()) in _TRUTHS else int(word))
    pattern = rf"{INDEX}\s*:\s*\(({_VALUE}(?:,{_VALUE}){{{len(names) - 1}}})\)"
    states = {}
    for found in _matches(text, lines, pattern, f"a state's number and {len(names)} values"):
        if (u := require_state(int(found[1]), size)) in states:
            raise InputError(f"the state {u} is given twice")
        states[u] = tuple(map(value, found[2].split(",")))
    if len(states) < size:
        raise InputError(f"it has {len(states):,} states, and the chain has {size:,}")
    ordered = [states[u] for u in range(size)]
    values = (tuple(sorted({state[k] for state in ordered})) for k in range(len(names)))
    variables = dict(zip(map(str, names), values, strict=True))
    return Listed(read_labels(ordered, "the states"), variables)


def read_annotations(path: Path, matrix: Matrix, initial: Sequence[int]) -> Annotations:
    """The labels and rewards beside a `.tra` file, which may itself have named `initial` states."""
    size = len(matrix.nodes)
    labels = _read(path, ".lab", partial(_parse_labels, size=size)) or {}
    if initial and labels.setdefault(INITIAL, sorted(set(initial))) != sorted(set(initial)):
        raise InputError(f"its initial states are not those of {beside(path, '.lab').name}")
    rewards: dict[str, Reward] = {}
    if found := _read(path, ".srew", partial(_parse_state_rewards, size=size)):
        rewards[found[0]] = Reward(found[1], {})
    if found := _read(path, ".trew", partial(_parse_move_rewards, matrix=matrix)):
        rewards[found[0]] = rewards.get(found[0], Reward({}, {}))._replace(on_move=found[1])
    return Annotations(labels, rewards)


def _parse_labels(text: str, size: int) -> dict[str, list[int]]:
    """Storm declares names and then uses them. PRISM numbers them, as in `0="init" 1="done"`."""
    lines = lines_of(text, "#")
    if declared := re.match(r"\s*#DECLARATION\b(.*?)#END\b", text, re.DOTALL):
        names = {name: name for name in declared[1].split()}
        lines = (line for line in lines if line[0] > declared.end())
    else:
        place, header = next(lines, (0, ""))
        if not re.fullmatch(r'(\d++="[^"]*+"\s*+)*+', header):
            wanted = "labels such as 0=\"init\", or stand between '#DECLARATION' and '#END'"
            raise unexpected(text, place, wanted)
        names = dict(re.findall(r'(\d++)="([^"]*+)"', header))
    labels: dict[str, set[int]] = {name: set() for name in names.values()}
    for found in _matches(text, lines, rf"{INDEX}\b\s*:?(.*)", "a state and its labels"):
        u = require_state(int(found[1]), size)
        for word in found[2].split():
            if word not in names:
                raise InputError(f"the state {u} has the undeclared label {listing([word])}")
            labels[names[word]].add(u)
    return {name: sorted(members) for name, members in labels.items()}


def _reward_lines(
    text: str, size: int, indices: int
) -> tuple[str, dict[tuple[int, ...], sympy.Expr]]:
    """The reward's name, and its amounts by state or by move. PRISM puts the counts on top."""
    named = re.search(r'^# Reward structure "(.*)"', text, re.MULTILINE)
    lines = list(lines_of(text, "#"))
    if lines and lines[0][1].split() == [str(size), str(len(lines) - 1)]:
        del lines[0]
    wanted = "'state reward'" if indices == 1 else "'from to reward'"
    amount, amounts = cache(partial(read_amount, renaming={})), {}
    for found in _matches(text, iter(lines), rf"{INDEX}\s+" * indices + r"(\S+)", wanted):
        *states, cell = found.groups()
        if (key := tuple(require_state(int(u), size) for u in states)) in amounts:
            raise InputError(f"the reward of {' to '.join(states)} is given twice")
        amounts[key] = amount(cell)
    return named[1] if named else "", {key: x for key, x in amounts.items() if x != 0}


def _parse_state_rewards(text: str, size: int) -> tuple[str, Amounts]:
    name, amounts = _reward_lines(text, size, 1)
    return name, {u: amount for (u,), amount in amounts.items()}


def _parse_move_rewards(text: str, matrix: Matrix) -> tuple[str, Amounts]:
    """Of the moves out of a state only the mean is kept, which is all that a mean total needs."""
    name, amounts = _reward_lines(text, len(matrix.nodes), 2)
    means: dict[int, sympy.Expr] = {}
    for (u, v), amount in amounts.items():
        if v not in matrix.rows[u]:
            raise InputError(f"it rewards the move from {u} to {v}, which the chain does not have")
        [chance] = matrix.field.ratios([matrix.rows[u][v]], matrix.totals[u])
        means[u] = means.get(u, 0) + chance * amount
    return name, {u: mean for u, mean in means.items() if mean != 0}


# Writing


def written(
    engine: Engine, rows: Rows, path: Path, dialect: str, numbered: bool
) -> dict[Path, str]:
    """The text of each file that a chain needs beside its `.tra` file.

    With `numbered`, the names of the states are dropped, and so are rewards that do not fit.
    """
    position = {u: k for k, u in enumerate(engine.states.indices)}
    labels = {name: [position[u] for u in us] for name, us in engine.annotations.labels.items()}
    texts = {} if numbered else _state_files(engine)
    if labels:
        texts[".lab"] = _label_file(labels, dialect)
    try:
        texts |= _reward_files(engine.annotations.rewards, position, rows, dialect)
    except InputError:
        if not numbered:
            raise
    for ending in ENDINGS:
        if ending not in texts and _says_something(path, ending):
            raise InputError(
                f"{beside(path, ending).name} would be read with it, and is not of this chain; "
                "remove that file, or choose another name"
            )
    return {beside(path, ending): text for ending, text in texts.items()}


def _says_something(path: Path, ending: str) -> bool:
    """A `.lab` file that only marks the first state as initial, as Storm needs, suits any chain."""
    if ending != ".lab":
        return beside(path, ending).is_file()
    labels = _read(path, ending, partial(_parse_labels, size=10**9)) or {}
    return any(members != [0] or name != INITIAL for name, members in labels.items() if members)


def _not_held(what: str) -> InputError:
    dropping = Remedy("drop that with exactgibbs.files.save(chain, path, numbered=True)")
    return InputError(f"a .tra file has no {what}" + advice("save as .drn", dropping))


def _state_files(engine: Engine) -> dict[str, str]:
    states, variables = engine.states.labels, engine.states.variables
    if all(type(state) is int and state == k for k, state in enumerate(states)):
        return {}
    kinds = {type(x) for values in variables.values() for x in values}
    are_plain = all(re.fullmatch(_NAME, name) for name in variables)
    if not (variables and are_plain and kinds <= {int, bool}):
        raise _not_held("labels for states, but for variables that are whole numbers or truths")
    lines = [f"{u}:{_JSON.encode(state)}" for u, state in enumerate(states)]
    text = "\n".join([f"({','.join(variables)})", *lines, ""])
    return {".sta": text.replace("[", "(").replace("]", ")")}


def _label_file(labels: Mapping[str, Sequence[int]], dialect: str) -> str:
    if odd := [name for name in labels if not re.fullmatch(r'[^\s"#:]+', name)]:
        raise InputError(f"a .lab file cannot hold the label {listing(odd)}; save as .drn")
    by_state: dict[int, list[str]] = {}
    for k, (name, members) in enumerate(labels.items()):
        for u in members:
            by_state.setdefault(u, []).append(name if dialect == "storm" else str(k))
    if dialect == "storm":
        header, mark = f"#DECLARATION\n{' '.join(labels)}\n#END", ""
    else:
        header, mark = " ".join(f'{k}="{name}"' for k, name in enumerate(labels)), ":"
    lines = (f"{u}{mark} {' '.join(by_state[u])}" for u in sorted(by_state))
    return "\n".join([header, *lines, ""])


def _reward_files(
    rewards: Mapping[str, Reward], position: Mapping[int, int], rows: Rows, dialect: str
) -> dict[str, str]:
    """Storm's files have no heading, and so no name for the reward."""
    if not rewards:
        return {}
    (name, reward), *others = rewards.items()
    if others or (name and dialect == "storm") or not name.isprintable():
        raise _not_held("place for several rewards, nor in Storm's dialect for the name of one")
    decimals = {x: whole_decimal(x) for x in {*reward.in_state.values(), *reward.on_move.values()}}
    if endless := [as_text(x) for x, decimal in decimals.items() if decimal is None]:
        raise _not_held(f"decimal for the reward {listing(endless[:1])}")
    in_state, on_move = (sorted((position[u], decimals[x]) for u, x in p.items()) for p in reward)
    files = {}
    for ending, kind, lines in [
        (".srew", "State", [f"{u} {x}" for u, x in in_state]),
        (".trew", "Transition", [f"{u} {v} {x}" for u, x in on_move for v in rows[u]]),
    ]:
        title = f'# Reward structure "{name}"' if name else "# Reward structure"
        header = [title, f"# {kind} rewards", f"{len(rows)} {len(lines)}"]
        if lines:
            files[ending] = "\n".join([*(header if dialect == "prism" else []), *lines, ""])
    return files


def whole_decimal(value: sympy.Expr) -> str | None:
    """Every digit of a number, if they come to an end."""
    if not value.is_Rational:
        return None
    places = value.q.bit_length()
    if places < 1000 and pow(10, places, value.q) == 0:
        return as_text(value, places).rstrip("0").rstrip(".") if value.q > 1 else str(value)
    return None
