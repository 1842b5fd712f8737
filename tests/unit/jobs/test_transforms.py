import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from capvet.beam_jobs import ScoreCaptions

GOOD, PAST = "A dog runs across a field.", "A dog ran across a field."


def outline(row):
    return row.get("n"), row["text"], row["ncam_tense"] and row["ncam_tense"] > 0.75


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ([GOOD, PAST, ""], [(None, GOOD, True), (None, PAST, False), (None, "", None)]),
        ([{"n": 1, "text": PAST}], [(1, PAST, False)]),
        ([beam.Row(n=2, text=GOOD)], [(2, GOOD, True)]),
    ],
)
def test_scores_inside_a_users_pipeline(elements, expected):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | beam.Create(elements) | ScoreCaptions(caption_column="text")
        assert_that(rows | beam.Map(outline), equal_to(expected))


def test_a_missing_field_is_named():
    pipeline = beam.Pipeline(FnApiRunner())
    _ = pipeline | beam.Create([{"text": GOOD}]) | ScoreCaptions()
    with pytest.raises(Exception, match=r"no field 'caption'\. Name the field with caption_column"):
        pipeline.run()
