"""The pages of a run of the published validators and of trained models, held against the rows."""

import pandas as pd
import pytest

import capvet
from tests.integration.report.reading import cards, follow, frame, number, opening, table
from tests.tiny_siglip import write_tiny_siglip

pytest.importorskip("capvet.models.framework", reason="needs the models extra")

CAPTIONS = {
    "scene-01.png": ["A red car beside a tree.", "A blue car beside a tree.", "A bowl of soup."],
    "scene-02.png": ["Two blue cars on a road.", "Five yellow cars on a road."],
    "gone.png": ["A red car."],
}


@pytest.fixture(scope="module", autouse=True)
def empty_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPVET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def test_the_page_of_a_validator_s_run(visit, violations, cli, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [(image, caption) for image, captions in CAPTIONS.items() for caption in captions]
    pd.DataFrame(pairs, columns=["image", "caption"]).to_csv("in.csv", index=False)
    matching = capvet.Matching(images=examples / "images", details=True)
    capvet.score("in.csv", folder := tmp_path / "scored", matching=matching)
    tab, rows = visit(folder), frame(folder).dropna(subset="match")

    assert f"{(rows.match < 0.5).mean():.0%} of the 5 checked against their picture" in opening(tab)
    shown = cards(tab, "#truth")
    assert [rows.match[card["row_id"]] for card in shown] == sorted(rows.match)
    assert all(card["has_picture"] for card in shown)
    assert f"match {rows.match.min():.2f}" in shown[0]["meta"]

    claims = pd.DataFrame(rows.match_claims.explode().dropna().tolist())
    doubted = (claims.probability < 0.5).groupby(claims.kind).agg(["sum", "count"])
    counted = table(tab, "Doubted claims by kind")
    assert {kind: [*map(number, cells[1:])] for kind, cells in counted.items()} == {
        kind: [*counts] for kind, *counts in doubted.itertuples()
    }
    failing = rows[(rows.match_details < 0.5) & (rows.match_claims.map(len) > 0)]
    assert f"{len(failing) / 5:.0%} of the 5 checked in detail" in opening(tab)
    shown = cards(tab, "#failing")
    assert [card["row_id"] for card in shown] == failing.sort_values("match_details").index.tolist()
    assert shown
    for card in shown:
        row = rows.loc[card["row_id"]]
        weakest = min(row.match_claims, key=lambda claim: claim["probability"])
        words = row.caption[weakest["start"] : weakest["end"]]
        assert card["has_picture"]
        assert words in "".join(card["doubted"])
        assert (f"sees {weakest['seen']}, not {words}" if weakest["seen"] else words) in card[
            "doubts"
        ][0]

    commands = tab.locator(".steps dd").all_inner_texts()
    for name, column in (("match", rows.match), ("details", rows.match_details)):
        (command,) = (each for each in commands if f"{name}=" in each)
        assert follow(cli, command, folder) == set(rows.index[column >= 0.5])
    assert violations(tab) == []


@pytest.fixture(scope="module")
def pairs(examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("pairs")
    matching = capvet.Matching(images=examples / "images", validator="none")
    capvet.build(examples / "captions.csv", out, matching=matching)
    return out


def test_the_page_of_a_small_dataset_counts_its_rows_and_clears_nothing(visit, pairs):
    tab, rows = visit(pairs), frame(pairs)
    counted = {kind: number(cells[0]) for kind, cells in table(tab, "Rows").items()}
    expected = {**rows.kind.value_counts(), "all": len(rows)}
    assert {kind: count for kind, count in counted.items() if count} == expected
    assert tab.locator("h1 .good").count() == 0


def test_the_page_of_a_trained_validator(visit, pairs, tmp_path):
    (tmp_path / "siglip").mkdir()
    training = capvet.ValidatorTraining(encoder=write_tiny_siglip(tmp_path / "siglip"), epochs=3)
    capvet.train_validator(pairs, model := tmp_path / "model", training=training)
    capvet.evaluate(pairs, validator=model, split="validation", out=tmp_path / "judged")
    judged = pd.read_parquet(tmp_path / "judged").drop_duplicates(["image", "caption"])
    rows = frame(pairs).query("split == 'validation' and weight > 0")
    rows = rows.merge(judged[["image", "caption", "match"]])
    rows["earned"] = rows.weight * ((rows.match >= 0.5) == rows.label)

    tab = visit(model)
    shown = table(tab, "Accuracy by kind")
    assert set(shown) == set(rows.kind)
    for kind, own in rows.groupby("kind"):
        assert number(shown[kind][0]) == pytest.approx(
            own.earned.sum() / own.weight.sum(), abs=1e-3
        )
        assert number(shown[kind][-1]) == len(own)
    assert f"{len(rows)} validation pairs" in opening(tab)
    assert ("It takes at least 100" in opening(tab)) == (len(rows) < 100)
