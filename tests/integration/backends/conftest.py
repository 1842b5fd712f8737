import pytest

from tests.tiny_siglip import write_tiny_siglip

pytest.importorskip("torch", reason="needs the torch extra")


@pytest.fixture(scope="package", autouse=True)
def one_cache(tmp_path_factory):
    """Not the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPVET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="package")
def tiny_siglip(tmp_path_factory):
    return write_tiny_siglip(tmp_path_factory.mktemp("tiny-siglip"))
