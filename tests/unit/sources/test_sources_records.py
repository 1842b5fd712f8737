"""How entries become batches."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from capvet.sources import records
from capvet.sources.records import Block, Reject, batched

SIZES = st.lists(st.integers(1, 30), min_size=1, max_size=6)


@given(st.lists(st.none() | SIZES), st.integers(1, 12), st.integers(1, 200))
def test_blocks_give_the_batches_that_their_lines_would(parts, rows, most_bytes):
    blocks, singles = [], []
    for sizes in parts:
        first = len(singles) + 1
        if sizes is None:
            blocks.append(Reject.of(first, "it is broken", "raw"))
            singles.append(blocks[-1])
        else:
            lines = range(first, first + len(sizes))
            cells = [[str(line), "A dog."] for line in lines]
            blocks.append(Block(first, cells, sizes))
            singles += zip(lines, cells, sizes, strict=True)
    with mock.patch.object(records, "BATCH_BYTES", most_bytes):
        in_blocks, by_line = ([*batched(each, rows, ["id", "text"])] for each in (blocks, singles))
    assert in_blocks == by_line
