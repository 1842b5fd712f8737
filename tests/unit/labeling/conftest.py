import pytest

from capvet.labeling.records import Item, Label


@pytest.fixture
def label():
    """Make a label from percentages by guideline."""

    def make(annotator, caption="A dog runs.", *, kind=None, is_true=None, ruling=False, **percent):
        return Label(
            item=Item(caption=caption, image="a.jpg", kind=kind),
            annotator=annotator,
            ratings={name: value / 100 for name, value in percent.items()},
            is_true=None if is_true == "cannot tell" else is_true,
            cannot_tell=is_true == "cannot tell",
            is_ruling=ruling,
            source="test",
        )

    return make


@pytest.fixture
def imported(cli, tmp_path):
    """Import files, given as text or bytes by name, into ``tmp_path / "labels"``."""

    def run(files, *flags):
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / name).write_bytes(data)
        paths = [tmp_path / name for name in files]
        return cli("label", "import", *paths, "--out", tmp_path / "labels", *flags)

    return run
