import pytest

from tests.tiny_siglip import write_tiny_siglip


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    """Tests neither read nor fill the user's embedding cache."""
    monkeypatch.setenv("CAPVET_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    return write_tiny_siglip(tmp_path_factory.mktemp("tiny-siglip"))
