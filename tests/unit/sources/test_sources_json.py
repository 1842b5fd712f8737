"""JSON in the layouts that corpora use, and ReferIt in its other two."""

import gzip
import json
import os
import pickle

import pyarrow as pa
import pytest

from capvet.schemas.errors import InputError

PAIRS = [("a.jpg", "A café {shut}"), ("a.jpg", 'A "kiln", cold\\'), ("b.jpg", "A loom")]
RECORDS = [{"image": image, "caption": caption} for image, caption in PAIRS]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
BY_IMAGE = {"a.jpg": [PAIRS[0][1], PAIRS[1][1]], "b.jpg": ["A loom"]}
COCO = {
    "info": {"description": "Crafts"},
    "annotations": [
        {"id": 70 + n, "image_id": ord(image[0]), "caption": caption}
        for n, (image, caption) in enumerate(PAIRS)
    ],
    "images": [{"id": ord(name[0]), "file_name": name} for name in ("b.jpg", "a.jpg")],
}
KARPATHY = {
    "images": [
        {
            "filename": name,
            "split": "val",
            "sentences": [{"raw": text, "tokens": [], "sentid": len(text)} for text in texts],
        }
        for name, texts in BY_IMAGE.items()
    ]
}
SAME_RECORDS = {
    "lines": LINES,
    "lines from Windows": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "lines in utf-16": LINES.encode("utf-16"),
    "lines in windows-1252": LINES.encode("cp1252"),
    "lines with gaps and a comment": "// crafts\n" + LINES.replace("\n", "\n \n"),
    "lines with commas": LINES.replace("}\n", ",},\n"),
    "lines with lists": "\n".join(
        json.dumps({"image": k, "captions": v}) for k, v in BY_IMAGE.items()
    ),
    "lines by image": "\n".join(json.dumps({image: caption}) for image, caption in PAIRS),
    "pairs": json.dumps(PAIRS),
    "images as objects": json.dumps([r | {"image": {"path": r["image"]}} for r in RECORDS]),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "array of lines": "[\n" + LINES.replace("}\n", "},\n") + "]",
    "fenced array": f"```json\n{json.dumps(RECORDS)}\n```",
    "objects in a row": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "under a key": json.dumps({"version": 2, "text": "Crafts", "data": RECORDS}),
    "by split": json.dumps({"train": RECORDS[:2], "test": RECORDS[2:]}),
    "by image": json.dumps(BY_IMAGE),
    "by id": json.dumps(dict(enumerate(RECORDS))),
    "by column": json.dumps({key: [r[key] for r in RECORDS] for key in RECORDS[0]}),
    "pandas' default": json.dumps({k: dict(enumerate(r[k] for r in RECORDS)) for k in RECORDS[0]}),
    "pandas' split": json.dumps({"columns": ["image", "caption"], "data": PAIRS}),
    "coco": json.dumps(COCO),
    "coco in gzip": gzip.compress(json.dumps(COCO, indent=1, sort_keys=True).encode()),
    "karpathy": json.dumps(KARPATHY),
}


@pytest.mark.parametrize("name", SAME_RECORDS)
def test_each_layout_gives_its_rows(read, released, name):
    found = read(SAME_RECORDS[name])
    if name in released:
        assert " ".join(found["row_id"]) == released[name]
    assert (found.pairs, found.rejects) == (PAIRS, [])


@pytest.mark.parametrize(
    "content",
    [
        '{"caption": "A loom"}',
        '["A loom"]',
        '{"caption": "A loom", "boxes": [{"x": 1}]}',
        '{"blurb": "A loom"}',
        '{"b.jpg": "A loom"}',
    ],
)
def test_a_single_record(read, content):
    assert read(content)["caption"] == ["A loom"]


def test_coco_and_karpathy_keep_their_ids_and_splits(read):
    coco, karpathy = read(json.dumps(COCO)), read(json.dumps(KARPATHY))
    assert (coco["id"], coco["image_id"]) == (["70", "71", "72"], [97, 97, 98])
    assert (karpathy["id"][-1], karpathy["source_split"]) == ("6", ["val"] * 3)


def test_coco_instances_are_not_captions(read):
    instances = COCO | {"annotations": [{"image_id": 97, "bbox": [0, 0, 1, 1]}]}
    with pytest.raises(InputError, match="holds COCO's objects and no captions"):
        read(json.dumps(instances))


def test_keys_keep_their_types_wherever_they_first_appear(read):
    first = {"caption": "A loom", "n": 1, "mixed": 1, "real": 1, "huge": 1}
    last = {"caption": 2024, "mixed": "x", "real": 0.5, "huge": 2**70, "late": {"a": [True]}}
    found = read((json.dumps(first) + "\n") * 5000 + json.dumps(last))
    row = found.passed.slice(5000).to_pylist()
    assert row == [
        last | {"caption": "2024", "n": None, "huge": str(2**70), "late": '{"a": [true]}'}
    ]
    assert found.table.schema.field("n").type == pa.int64()


def test_a_missing_caption_is_a_row(read):
    found = read('{"caption": null}\n{"caption": NaN}\n{"image": "a.jpg"}\n{"caption": ""}\n')
    assert found["caption"] == [None, None, None, ""]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ('{"caption": "cut', "not valid JSON: Unterminated string starting"),
        ('{"caption": "a"}, {"caption": "b"}', "not valid JSON: Extra data"),
        ("[1, 2]", "not a JSON object"),
        ('{"caption": {"a": 1}}', "the caption is not text"),
        ('{"caption": "half \\ud83d"}', "the caption is not valid Unicode"),
        (
            '{"caption": "a", "b": ' + "[" * 100 + "]" * 100 + "}",
            "nested more than 100 levels deep",
        ),
        ("[" * 100_000, "nested more than 100 levels deep"),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("before", [0, 1])
def test_a_broken_line_spares_its_neighbours(read, record, reason, before):
    found = read(LINES * before + record + "\n" + LINES)
    assert (found.pairs, found.reasons) == (PAIRS * (before + 1), [(3 * before + 1, reason)])


def test_a_broken_item_spares_its_neighbours(read):
    found = read('[{"caption": "A loom"}, {"caption": oops}, {"caption": "A kiln"}]')
    assert found["caption"] == ["A loom", "A kiln"]
    assert found.reasons == [(2, "not valid JSON: Expecting value")]


@pytest.mark.parametrize("document", [RECORDS, dict(reversed(COCO.items()))])
def test_truncated_json_gives_what_it_can_and_says_so(read, document, caplog):
    text = json.dumps(document)
    found = read(text[: text.index("A loom")])
    assert found.pairs == PAIRS[:2]
    assert found.reasons == [(3, "the JSON is cut short, or a quote or bracket is never closed")]
    assert "Nothing from record 3 on can be read" in caplog.text


def test_a_stray_quote_spoils_one_indented_record_or_else_is_refused(read):
    records = [{"caption": "A nail of 2 inches"}, *RECORDS * 1000]
    found = read(json.dumps(records, indent=1).replace(" inches", '"'))
    assert (found.pairs, [line for line, _ in found.reasons]) == (PAIRS * 1000, [1])
    with pytest.raises(InputError, match="cannot be read from record 2 on"):
        read(json.dumps([{"caption": "A nail"}] * 9000).replace("}, {", '}, {"', 1))


def test_keys_that_are_data_are_refused(read):
    with pytest.raises(InputError, match="more than 2,000 different keys"):
        read("\n".join(json.dumps({f"key{n}": 1}) for n in range(2001)))


def test_lines_longer_than_the_head(read):
    long = json.dumps({"caption": "A loom", "thumbnail": "x" * 300_000})
    found = read(f"{long}\n{{broken\n{long}\n")
    assert (found["caption"], found.lines, len(found.rejects)) == (["A loom"] * 2, [1, 3], 1)


def test_what_follows_an_array_is_not_lost_silently(read):
    found = read(json.dumps(RECORDS) * 2)
    assert (found.pairs, found.reasons) == (PAIRS, [(4, "more text follows the end of the JSON")])


@pytest.mark.parametrize(
    "content",
    [
        '{"81_2": ["left oar", "oar ~ near"], "9_1": ["reeds"]}',
        "81_2.jpg~left oar~.3~.4\n81_2.jpg~oar ~ near~.1~.2\n9_1.jpg~reeds~.5~.5\n",
    ],
)
def test_referit_as_json_and_as_text(read, content):
    found = read(content)
    assert found.pairs == [("81.jpg", "left oar"), ("81.jpg", "oar ~ near"), ("9.jpg", "reeds")]
    assert found["region"] == ["2", "2", "1"]


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_referit_as_a_pickle(read, tmp_path, protocol):
    sentences = [{"raw": "Left oar", "sent": "left oar", "sent_id": n} for n in (4, 5)]
    ref = {"image_id": 81, "ann_id": 6, "ref_id": 0, "split": "testA", "sentences": sentences}
    (tmp_path / "refs(unc).p").write_bytes(pickle.dumps([ref, 7], protocol))
    (tmp_path / "instances.json").write_text('{"images": [{"id": 81, "file_name": "x/81.jpg"}]}')
    found = read(tmp_path / "refs(unc).p")
    assert found.pairs == [("x/81.jpg", "Left oar")] * 2
    assert (found["id"], found["region"], found["source_split"]) == (
        ["4", "5"],
        ["6"] * 2,
        ["testA"] * 2,
    )
    assert found.reasons == [(2, "not a reference with sentences")]


def test_a_pickle_cannot_run_code(read, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match="only plain data is allowed"):
        read(pickle.dumps([MakesAFolder()]))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("odd", [float("nan"), 2**70, "half \ud83d", "whole \U0001f986"])
@pytest.mark.parametrize("wrap", [list, lambda records: {"data": records}])
def test_what_python_writes_and_ijson_would_refuse_or_alter(read, odd, wrap):
    records = [*RECORDS * 200, {"caption": odd}, *RECORDS]
    found = read(json.dumps(wrap(records)))
    assert found.pairs[:600] + found.pairs[-3:] == PAIRS * 201
    middle = found["caption"][600:-3]
    assert middle == ([] if "half" in str(odd) else [None if odd != odd else str(odd)])
    assert len(found.rejects) == 1 - len(middle)


def test_the_limits_hold_in_an_array(read):
    deep, large = "[" * 50_000 + "]" * 50_000, json.dumps("x" * 2**24)
    assert read(f'["A loom", {large}]').reasons == [(2, "larger than 16 MiB")]
    assert read(f'["A loom", {deep}]').reasons == [(2, "nested more than 100 levels deep")]


@pytest.mark.parametrize("padding", ["", " "])
def test_a_chunk_may_end_inside_a_character(read, padding):
    assert set(read(padding + "[" + '"é é",' * 50_000 + '"é é"]')["caption"]) == {"é é"}
