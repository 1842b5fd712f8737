"""Whether ``capvet compare`` orders systems as people do: ``python -m bench.compare``.

THumB (Kasai et al., 2022) has people's scores for the captions that four models and a person
wrote for the same COCO pictures. With ``--rows`` it also measures time and memory as rows grow.
"""

import dataclasses
import itertools
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import stats

import capvet
from bench.corpora import parser_for
from bench.jobs import measure
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import shard_name, write_shard

COPIES_PER_SHARD = 40


def print_order(result: capvet.CompareResult, rows: pd.DataFrame) -> None:
    """Each system's means, and how far each way of ranking agrees with people's."""
    rows = rows.assign(words=rows["caption"].str.split().str.len())
    columns = ["human_score", "usefulness", "ncam_mean", "words"]
    means = rows.groupby("SYS")[columns].mean().loc[[group.name for group in result.groups]]
    taus = [stats.kendalltau(means[name], means["human_score"]).statistic for name in columns]
    lines = [*means.itertuples(), ("Kendall's tau", *taus)]
    print_table(("system", *columns), ((name, *(f"{v:.3f}" for v in row)) for name, *row in lines))


def print_duels(result: capvet.CompareResult, rows: pd.DataFrame) -> None:
    """Each verdict beside the one that the same test gives on people's scores."""
    people = rows.pivot(index="image", columns="SYS", values="human_score")
    ours = rows.pivot(index="image", columns="SYS", values="usefulness")
    lines, agreed, decided = [], 0, 0
    for duel in result.duels:
        lead = people[duel.first] - people[duel.second]
        clear = stats.ttest_1samp(lead, 0).pvalue < 0.05 / len(result.duels)
        theirs = (duel.first if lead.mean() > 0 else duel.second) if clear else "too small to tell"
        lines.append((f"{duel.first}, {duel.second}", theirs, duel.scores["usefulness"].outcome))
        both = lead * (ours[duel.first] - ours[duel.second])
        agreed, decided = agreed + (both > 0).sum(), decided + (both.abs() > 0).sum()
    print_table(("duel", "people", "capvet"), lines)
    print(f"\nPicture by picture, where neither ties: {agreed / decided:.1%} of {decided:,} agree.")


def enlarge(scored: Path, out: Path, rows: int) -> int:
    """Copies of a scores folder's rows, each with pictures of its own. Gives how many there are."""
    table, folder = pq.read_table(scored), Location.of(out)
    at, copies = table.column_names.index("image"), itertools.count()
    shards = [shard_name(n) for n in range(max(rows // (COPIES_PER_SHARD * len(table)), 1))]
    for shard in shards:
        names = (pc.binary_join_element_wise(str(n), table["image"], "/") for n in copies)
        tables = (table.set_column(at, "image", each) for each in names)
        write_shard(folder / shard, pa.concat_tables(itertools.islice(tables, COPIES_PER_SHARD)))
    written = len(shards) * COPIES_PER_SHARD * len(table)
    manifest = Manifest.load(Location.of(scored))
    dataclasses.replace(manifest, written=written, shards=tuple(shards)).write(folder)
    return written


def print_costs(scored: Path, sizes: list[int]) -> None:
    lines = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            rows = enlarge(scored, Path(folder), size)
            cost = measure("compare", folder, "--by", "SYS")
        lines.append((f"{rows:,}", f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"))
    print_table(("rows", "seconds", "peak MB"), lines)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="sizes to time")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scored = Path(folder, "scored")
        reading = capvet.Reading(caption_column="hyp")
        capvet.score(args.data / "machine/thumb.jsonl", scored, reading=reading)
        result, rows = capvet.compare(scored, by="SYS"), pd.read_parquet(scored)
        print_order(result, rows)
        print()
        print_duels(result, rows)
        print(result.verdict)
        if args.rows:
            print_costs(scored, args.rows)


if __name__ == "__main__":
    main()
