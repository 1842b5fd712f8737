"""Measures a served model as ``--validator``. ``python -m bench.served URL``.

Answers are cached, so a run that is stopped goes on where it was. The part ``requests`` asks a mock
server instead, which takes a fixed time for each answer.
"""

import argparse
import csv
import functools
import json
import os
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import capvet
from bench import contrasts, truth
from bench.coco import Coco
from bench.contrasts import Contrast
from bench.corpora import parser_for
from bench.descriptions import records
from bench.mentions import mentions
from capvet.cli.terminal import print_table
from capvet.models.details.loading import FURTHER_SOURCES, with_details
from capvet.models.evaluation import intervals
from capvet.models.evaluation.edits import overlaps
from capvet.models.served.answers import Answer
from capvet.models.served.vision import Question
from capvet.models.validators import Pair, Validator, Verdict, load_validator
from capvet.models.validators.served import EndpointValidator
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

_NEGATIVES_A_PICTURE = 2
_LATENCY_SECONDS = 0.2

Captions = Sequence[tuple[Path, str]]


class Outcome(NamedTuple):
    image: Path
    is_true: bool
    probability: float


class Counting(EndpointValidator):
    """Notes each question: an empty cache would make one request for it."""

    asked: set[Question]

    def answer(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        self.asked.update(questions := list(questions))
        return super().answer(questions)


def judge(validator: Validator, captions: Captions) -> list[Verdict]:
    read = functools.cache(Path.read_bytes)
    return validator.judge([Pair(read(file), text) for file, text in captions])


def print_figures(title: str, by_judge: dict[str, Sequence[Outcome]]) -> None:
    def cells(outcomes: Sequence[Outcome]) -> list[str]:
        files, labels, chances = map(np.array, zip(*outcomes, strict=True))
        images = np.unique(files, return_inverse=True)[1]
        right = (chances >= MATCH_THRESHOLD) == labels
        estimates = (
            *(intervals.share(right[side], images[side]) for side in (labels, ~labels)),
            intervals.balanced_share(right, labels, images),
            intervals.auroc(chances, labels, images),
        )
        return [f"{100 * e.value:.0f} ({100 * e.low:.0f} to {100 * e.high:.0f})" for e in estimates]

    files, labels, _ = zip(*next(iter(by_judge.values())), strict=True)
    print(
        f"{title}: {sum(labels)} true and {labels.count(False)} false, of {len({*files})} pictures"
    )
    header = ("", "true kept", "false caught", "balanced accuracy", "AUROC")
    print_table(header, [(name, *cells(outcomes)) for name, outcomes in by_judge.items()])


class Bench:
    """Each public method is a part."""

    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        self._args, self._data, self._work = args, args.data, work

    def planted(self) -> None:
        chosen = self._sugarcrepe[: self._args.planted]
        labels = {(c.image, text): text == c.true for own in chosen for c in own for text in c[1:3]}
        self._print_captions("SugarCrepe", labels)

    def charts(self) -> None:
        """Each sentence is judged as a caption, against people's marks."""
        rows = records(self._data, "chocolate")[: self._args.charts]
        labels = {
            (self._data / "chocolate/images" / row["image"], sentence): not errors
            for row in rows
            for sentence, errors in zip(row["sentences"], row["errors"], strict=True)
        }
        self._print_captions("CHOCOLATE's sentences", labels)

    def objects(self) -> None:
        """Each class that a description names counts once, by the weakest claim on its words."""
        boxed, outcomes = self._coco.objects, defaultdict(list)
        for name, verdicts in self._verdicts(self._descriptions).items():
            for (file, text), verdict in zip(self._descriptions, verdicts, strict=True):
                claims = [each for each in verdict.match_claims or () if each.kind == "object"]
                spans = defaultdict(list)
                for thing, *span in mentions(text):
                    spans[thing].append(span)
                for thing, own in spans.items():
                    chances = [c.probability for c in claims if overlaps(c.start, c.end, own)]
                    is_there = thing in boxed[file.name]
                    outcomes[name].append(Outcome(file, is_there, min(chances, default=1)))
        print_figures("Objects in long descriptions, by COCO's boxes", outcomes)

    def requests(self) -> None:
        captions = [(c.image, c.false) for own in self._sugarcrepe[:32] for c in own]
        rows = []
        with _SlowServer() as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}"
            # The first run loads the parser, and the last finds the answers of the one before.
            for most, cache in ((64, "warm"), (1, "1"), (8, "8"), (32, "32"), (32, "32")):
                settings = {"CAPVET_REQUESTS": str(most), "CAPVET_CACHE": str(self._work / cache)}
                with mock.patch.dict(os.environ, settings):
                    server.answered, started = [], time.perf_counter()
                    judge(with_details(load_validator(url)), captions)
                    rows.append((most, len(server.answered), time.perf_counter() - started))
            server.shutdown()
        print(f"\n{len(captions)} captions with details, at {_LATENCY_SECONDS} s for each answer")
        print_table(
            ("CAPVET_REQUESTS", "requests", "seconds", "times as fast"),
            [(most, sent, f"{s:.1f}", f"{rows[1][2] / s:.1f}") for most, sent, s in rows[1:]],
        )

    def _print_captions(self, title: str, labels: dict[tuple[Path, str], bool]) -> None:
        verdicts = self._verdicts(list(labels))
        columns = {"match": [each.match for each in verdicts["raw"]]}
        columns |= {name: [each.match_details for each in own] for name, own in verdicts.items()}
        answered = [None not in row for row in zip(*columns.values(), strict=True)]
        outcomes = {
            name: [
                Outcome(file, is_true, chance)
                for ((file, _), is_true), chance, counts in zip(
                    labels.items(), chances, answered, strict=True
                )
                if counts
            ]
            for name, chances in columns.items()
        }
        print_figures(f"{title}, less {answered.count(False)} without a verdict", outcomes)

    def _verdicts(self, captions: Captions) -> dict[str, list[Verdict]]:
        """Under each calibration. OCR is left out of all."""
        endpoint = Counting.connect(self._args.url)
        endpoint.asked, found = set(), {}
        for name, folder in {"raw": None, **self._calibrations}.items():
            with mock.patch.dict(FURTHER_SOURCES, ocr=lambda backend: None):
                found[name] = judge(with_details(endpoint, folder), captions)
        kinds = {
            file: each.image_kind for (file, _), each in zip(captions, found["raw"], strict=True)
        }
        print(f"\n{len(endpoint.asked)} requests for {len(captions)} captions")
        print(f"image_kind: {dict(Counter(kinds.values()))}")
        print(f"details_status: {dict(Counter(each.details_status for each in found['raw']))}")
        return found

    @functools.cached_property
    def _calibrations(self) -> dict[str, Path]:
        """From ``train details``, on SugarCrepe's items for pictures that no part measures."""
        if not self._args.fitted:
            return {}
        measured = {file.name for file, _ in self._descriptions}
        others = [
            own
            for own in self._sugarcrepe[self._args.planted :]
            if own[0].image.name not in measured
        ]
        with (table := self._work / "fitting.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [
                (c.image.name, c.true, c.false) for own in others[-self._args.fitted :] for c in own
            ]
            csv.writer(file).writerows([("image", "caption", "negative"), *rows])
        folders = {}
        for name, kept in (("calibrated", ()), ("calibrated, with the detector", ("detector",))):
            folders[name] = self._work / name
            with mock.patch.dict(
                FURTHER_SOURCES, {k: FURTHER_SOURCES[k] for k in kept}, clear=True
            ):
                capvet.train_details(
                    table, folders[name], images=self._coco.folder, validator=self._args.url
                )
        return folders

    @functools.cached_property
    def _coco(self) -> Coco:
        return Coco.read(self._data)

    @functools.cached_property
    def _sugarcrepe(self) -> list[list[Contrast]]:
        """A few items of each picture."""
        by_image, rng = defaultdict(list), random.Random(0)
        for each in contrasts.sugarcrepe(self._data, slice(400)):
            by_image[each.image].append(each)
        return [
            rng.sample(own, min(len(own), _NEGATIVES_A_PICTURE))
            for _, own in sorted(by_image.items())
        ]

    @functools.cached_property
    def _descriptions(self) -> Captions:
        """Of different pictures. Each names a class that its picture lacks."""
        rows = truth.descriptions(self._data, self._coco, "all")
        random.Random(0).shuffle(rows)
        inventing = {
            row.image: row.caption
            for row in rows
            if {each.name for each in mentions(row.caption)} - self._coco.objects[row.image.name]
        }
        return list(inventing.items())[: self._args.descriptions]


class _SlowServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _SlowYes)
        self.answered: list[str] = []


class _SlowYes(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: _SlowServer

    def do_GET(self) -> None:
        self._reply({"data": [{"id": "mock"}]})

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(_LATENCY_SECONDS)
        self.server.answered.append(self.path)
        yes = {"token": "Yes", "top_logprobs": [{"token": "Yes", "logprob": -0.01}]}
        self._reply({"choices": [{"message": {"content": "Yes"}, "logprobs": {"content": [yes]}}]})

    def _reply(self, content: object) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(body := json.dumps(content).encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass


def main() -> None:
    parts = [name for name in vars(Bench) if not name.startswith("_")]
    parser = parser_for(__doc__)
    parser.add_argument("url", nargs="?", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--planted", type=int, default=30, help="of SugarCrepe's pictures")
    parser.add_argument("--charts", type=int, default=36, help="of CHOCOLATE's captions")
    parser.add_argument("--descriptions", type=int, default=12)
    parser.add_argument("--fitted", type=int, default=24, help="pictures to calibrate on, or 0")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(args, Path(work))
        for part in args.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
