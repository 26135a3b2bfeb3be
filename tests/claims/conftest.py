"""What the tests of claims share."""

import pytest

import exactgibbs as eg


@pytest.fixture
def verified(tmp_path):
    """Write a model and its claims to a file, and verify that."""

    def verify(model, claims):
        (path := tmp_path / "paper.toml").write_text(f"{model}\n[[claims]]\n{claims}", "utf-8")
        return eg.verify(path)

    return verify
