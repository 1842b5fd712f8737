"""Whether another checkout reads the same rows: ``python -m bench.same_rows CHECKOUT PATH...``.

Each path is read by both, with no flags. Columns that only this checkout has are left out.
"""

import argparse
import logging
import os
import pickle
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

#: An error's message, or the schema, the rows, and the line of each reject.
Outcome = str | tuple[dict[str, str], dict[str, list[Any]], list[int]]


class Workspace:
    """Runs the stages in this process."""

    def __init__(self, folder: Any) -> None:
        self.state = self.scratch = folder

    def run(self, title: str, work: Any, tasks: Any, items: str = "") -> Any:
        return iter([work(task) for task in tasks])


def read(path: str) -> Outcome:
    """With whichever capvet this process imports."""
    import pyarrow as pa

    import capvet.sources as sources
    from capvet import CapvetError, Reading

    location = sys.modules[sources.Corpus.__module__].Location  # it has moved between versions
    with tempfile.TemporaryDirectory() as folder:
        try:
            corpus, scratch = sources.open_corpus([path], Reading()), location.of(folder)
            # Format version 1 took a folder, and not a workspace.
            staged = Workspace(scratch) if hasattr(corpus, "locations") else scratch
            batches = [batch for unit in corpus.units(staged) for batch in sources.read_unit(unit)]
        except CapvetError as error:
            return str(error)
    table = pa.concat_tables([corpus.schema.empty_table(), *(batch.rows for batch in batches)])
    lines = sorted(line for batch in batches for line in batch.rejects["line"].to_pylist())
    return {field.name: str(field.type) for field in table.schema}, table.to_pydict(), lines


def verdict(old: Outcome, new: Outcome) -> str:
    if isinstance(old, str) or isinstance(new, str):
        if isinstance(old, str):
            return "refused by both" if isinstance(new, str) else "read only here"
        return f"refused only here: {new}"
    if list(old[0].items()) != list(new[0].items())[: len(old[0])]:
        return f"other columns: {old[0]} there, {new[0]} here"
    if differing := [name for name in old[1] if repr(old[1][name]) != repr(new[1][name])]:
        return f"other rows: in {', '.join(differing)}"
    return "same" if old[2] == new[2] else f"other rejects: {old[2][:9]} there, {new[2][:9]} here"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("paths", nargs="+", type=os.path.abspath)
    parser.add_argument("--dump", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    logging.disable()
    if args.dump:
        sys.stdout.buffer.write(pickle.dumps([read(path) for path in args.paths]))
        return
    checkout = str(Path(args.checkout).resolve())
    command = [sys.executable, "-P", __file__, "--dump", checkout, *args.paths]
    dumped = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": checkout})
    counts: Counter[str] = Counter()
    for path, old in zip(args.paths, pickle.loads(dumped), strict=True):
        found = verdict(old, read(path))
        counts[found.partition(":")[0]] += 1
        counts["rows that are the same"] += len(old[1]["row_id"]) if found == "same" else 0
        if found not in ("same", "refused by both"):
            print(f"{path}: {found}")
    print(", ".join(f"{name}: {count:,}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
