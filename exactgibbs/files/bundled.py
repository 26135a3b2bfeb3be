"""The examples that come with the library. Each is a model file, with claims that hold."""

from dataclasses import dataclass
from pathlib import Path

from exactgibbs.chains.chain import MarkovChain
from exactgibbs.errors import InputError, listing, suggestion
from exactgibbs.files.loading import load
from exactgibbs.files.model_file import ModelFile
from exactgibbs.gibbs.model import Model

_FOLDER = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Example:
    """A bundled model file."""

    name: str
    about: str
    source: str
    """The publication that the model is from, or "constructed"."""
    path: Path


def _paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.toml"), key=lambda path: path.stem)}


def examples() -> tuple[Example, ...]:
    """Every bundled example, in the order of their names."""
    files = ((name, ModelFile.read(path), path) for name, path in _paths().items())
    return tuple(Example(name, file.about, file.source, path) for name, file, path in files)


def example(name: str) -> Model | MarkovChain:
    """The model or chain of a bundled example.

    >>> print(example("six-cycle").compatibility().verdict)
    incompatible
    """
    return load(example_path(name, "example", f"there are {', '.join(_paths())}"))


def example_path(name: str, wanted: str, otherwise: str) -> Path:
    """The file of an example. An error says what was `wanted`, and gives a like name or advice."""
    paths = _paths()
    if not isinstance(name, str) or name not in paths:
        advice = suggestion(str(name), paths, otherwise)
        raise InputError(f"there is no {wanted} {listing([name])}; {advice}")
    return paths[name]
