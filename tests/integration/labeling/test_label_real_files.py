import json

import pandas as pd
import pytest
from nltk.metrics import AnnotationTask, interval_distance

from capvet.schemas.guidelines import GUIDELINES

RATINGS = [f"label_{name}" for name in GUIDELINES]


def test_the_labelled_captions_import_whole_and_alpha_matches_nltk(cli, data, tmp_path):
    source = pd.read_csv(data / "labels" / "real.csv", keep_default_na=False)
    cli("label", "import", data / "labels" / "real.csv", "--out", tmp_path)
    labels = pd.read_parquet(tmp_path)
    assert list(labels.row_id) == list(source.id) and list(labels.caption) == list(source.caption)
    assert labels[RATINGS].values == pytest.approx(source[list(GUIDELINES)].values / 100)

    twice = source[source.id.duplicated(keep=False)]
    for row in json.loads(cli("label", "agreement", tmp_path, "--json").stdout)["questions"]:
        triples = zip(twice.annotator, twice.id, twice[row["question"]], strict=True)
        assert row["shared"] == 97
        assert row["alpha"] == pytest.approx(
            AnnotationTask(list(triples), interval_distance).alpha()
        )


@pytest.mark.parametrize("name", ["export.json", "export.min.json", "export.csv"])
def test_each_export_gives_the_two_submitted_answers(cli, data, tmp_path, name):
    cli("label", "import", data / "label-studio" / name, "--out", tmp_path)
    labels = pd.read_parquet(tmp_path).sort_values("annotator")
    assert labels[["row_id", "image", "annotator"]].values.tolist() == [
        ["i0", "set1/a.jpg", "2"],
        ["i0", "set1/a.jpg", "3"],
    ]
    assert (labels[RATINGS] * 100).round().fillna(-1).values.tolist() == [
        [0, 20, 20, 100, 40, 50, 60, 70, -1, -1],
        [0, 10, 30, 30, 40, 50, 60, 70, 60, 60],
    ]
    assert list(labels.accepted_prefill.notna()) == [name == "export.json"] * 2
    assert pd.read_parquet(tmp_path / "_rejects").empty
