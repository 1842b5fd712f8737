import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each folder on one test process, so that its servers start only once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))
