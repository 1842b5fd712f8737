"""Writes the reference pages that come from the code: ``python -m docs.generate``."""

import argparse
import dataclasses
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import capvet
from capvet import beam_jobs
from capvet.cli.main import COMMANDS, make_parser
from capvet.schemas import columns
from capvet.schemas.columns import fixes, labels, pairs, problems
from capvet.schemas.columns.details import DETAILS_COLUMNS, IMAGE_KIND_COLUMN
from capvet.schemas.columns.features import FEATURES
from capvet.schemas.columns.own import PREFIXED_ON_CLASH
from capvet.schemas.columns.pages import PAGE_COLUMNS

FOLDER = Path(__file__).parent
NOTICE = "<!-- Made by `python -m docs.generate`. Edit the code, not this page. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def columns_page() -> Iterator[str]:
    def listed(*stored: columns.Column) -> str:
        rows = ((f"`{c.name}`", _type_name(c.type), c.meaning) for c in stored)
        return table(("column", "type", "meaning"), rows)

    yield "# Columns"
    yield "[Output folders](formats.md) says which files hold these tables."
    yield "## Scores"
    yield (
        "The source's other columns follow `context`, and the features come after the scores. "
        "If a source's column has the name of one of capvet's, one of the two is renamed."
    )
    yield table(
        ("name", "the source's column", "capvet's column"),
        [
            (", ".join(f"`{name}`" for name in PREFIXED_ON_CLASH), "keeps it", "`capvet_<name>`"),
            ("any other name of capvet's", "`source_<name>`", "keeps it"),
        ],
    )
    yield listed(
        *(*columns.RECORD_COLUMNS, columns.CONTEXT_COLUMN, columns.CONTEXT_OFFSET_COLUMN),
        *(*columns.ORIGIN_COLUMNS, columns.IMAGE_ROLE_COLUMN),
        *(*columns.SCORE_COLUMNS, columns.USEFULNESS_COLUMN, problems.PROBLEMS_COLUMN),
    )
    yield "After `image_role`, if an input is [a page](pages.md):"
    yield listed(*PAGE_COLUMNS)
    yield "With `--images`:"
    yield listed(
        columns.MATCH_COLUMN,
        columns.IMAGE_STATUS_COLUMN,
        IMAGE_KIND_COLUMN,
        *problems.PICTURE_COLUMNS,
    )
    yield "With `--details` too:"
    yield listed(*DETAILS_COLUMNS)
    yield "With `--duplicates`. Pairs that are built with `--images` have the first."
    yield listed(problems.IMAGE_GROUP_COLUMN, problems.DUPLICATE_OF_COLUMN)
    yield "From `capvet fix`:"
    yield listed(*fixes.FIX_COLUMNS)
    yield "## Pairs"
    yield "The columns of scores, with `caption` normalised, and:"
    yield listed(*pairs.PAIR_COLUMNS)
    yield "## Labels"
    yield "A row for each item and annotator. The features follow."
    yield listed(*labels.LABEL_COLUMNS)
    yield "`_consensus/` has a row for each item, and the features too."
    yield listed(*labels.CONSENSUS_COLUMNS)
    yield "## Rejects"
    yield listed(*columns.REJECT_COLUMNS)
    yield "## Features"
    yield (
        "A released feature never changes its meaning. *Published* marks those of the "
        "[NCAM evaluation paper](../README.md#the-papers-behind-it)."
    )
    rows = ((f"`{f.name}`", _type_name(f.type), "yes" * f.paper, f.meaning) for f in FEATURES)
    yield table(("column", "type", "published", "meaning"), rows)


def _type_name(kind: object) -> str:
    nested = re.fullmatch(r"list<item: struct<(.*)>>", str(kind))
    if nested:
        return "list of {" + re.sub(r": \w+", "", nested[1]) + "}"
    return {"float": "float32", "double": "float64"}.get(str(kind), str(kind)).replace("<", "&lt;")


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Results go to standard output, progress and warnings to standard error. The exit status "
        "is 0 when done, 1 when a gate such as `--fail-under` fails, 2 for a wrong call or "
        "unusable input, 3 for an unexpected error, and 130 when interrupted. Redirected output is "
        "UTF-8."
    )
    shared: dict[str, str] = {}
    for parser in _leaves(make_parser(list(COMMANDS))):
        groups = [group for group in parser._action_groups if group._group_actions]
        common = [g for g in groups if g.title in ("reading", "scoring", "images", "running")]
        own = [action for g in groups if g not in common for action in g._group_actions]
        yield f"## {parser.prog}"
        yield parser.description or ""
        yield _flags(own)
        for group in common:
            shared.setdefault(group.title, _flags(group._group_actions))
        if common:
            links = (f"[{group.title}](#options-for-{group.title})" for group in common)
            yield f"Also the options for {', '.join(links)}."
    for title, flags in shared.items():
        yield f"## Options for {title}"
        yield flags


def _leaves(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    branches = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    if not branches:
        yield parser
    for branch in branches:
        for child in branch.choices.values():
            yield from _leaves(child)


def _flags(actions: Iterable[argparse.Action]) -> str:
    def spelt(action: argparse.Action) -> str:
        value = action.metavar or "|".join(action.choices or [action.dest.upper()])
        value = " ".join(value) if isinstance(value, tuple) else value
        value = "" if action.nargs == 0 else f"{value}{'...' * (action.nargs in ('+', '*'))}"
        return f"{', '.join(action.option_strings)} {value}".strip()

    shown = (action for action in actions if action.dest != "help")
    return table(
        ("argument", "meaning"), ((f"`{spelt(a)}`", (a.help or "") % vars(a)) for a in shown)
    )


def api_page() -> Iterator[str]:
    yield "# Python API"
    yield (
        "Each command is a thin call to one of these. The names on this page, and the fields of "
        "the results that they return, keep working in later releases; the modules behind them "
        "may change. For progress and warnings, set the `capvet` logger to INFO. The examples run "
        "in a checkout, after `import capvet`."
    )
    public = [getattr(capvet, name) for name in capvet.__all__ if name != "__version__"]
    errors = [item for item in public if inspect.isclass(item) and issubclass(item, Exception)]
    yield "## Functions"
    for function in filter(inspect.isfunction, public):
        yield from _entry("capvet", function)
    yield "## Beam"
    yield "[Running jobs](running.md#in-your-own-pipeline) shows these together."
    for name in ("ReadCaptions", "ScoreCaptions", "MatchImages", "FixCaptions", "WriteShards"):
        yield from _entry("capvet.beam_jobs", getattr(beam_jobs, name))
    yield "## Settings and results"
    for record in filter(dataclasses.is_dataclass, public):
        yield from _entry("capvet", record)
    yield from _entry("capvet", capvet.CustomValidator, signature=False)
    yield "## Errors"
    yield table(("error", "when"), ((f"`{e.__name__}`", _prose(e)) for e in errors))


def _entry(module: str, item: type, signature: bool = True) -> Iterator[str]:
    yield f"### {item.__name__}"
    if signature:
        name, lines = f"{module}.{item.__name__}", "".join(_parameters(item))
        short = f"{name}({' '.join(lines.split()).rstrip(',')})"
        call = short if len(short) <= 100 and "#" not in lines else f"{name}(\n{lines})"
        yield f"```python\n{call}\n```"
    prose, _, example = inspect.getdoc(item).partition("\n\n>>> ")
    yield prose.replace("``", "`")
    if example:
        yield f"```pycon\n>>> {example}\n```"
    if members := list(_members(item)):
        yield "\n".join(members)


def _members(item: type) -> Iterator[str]:
    """The properties and methods that a class documents."""
    for name, member in vars(item).items() if inspect.isclass(item) else ():
        if not name.startswith("_") and getattr(member, "__doc__", None):
            if isinstance(member, property):
                yield f"- `{name}`: {_prose(member)}"
            elif inspect.isfunction(member):
                taken = list(inspect.signature(member).parameters.values())[1:]
                listed = ", ".join(f"{each.name}{_default(each.default)}" for each in taken)
                yield f"- `{name}({listed})`: {_prose(member)}"


def _parameters(item: type) -> Iterator[str]:
    source = inspect.getsource(item)
    starred = False
    for name, parameter in inspect.signature(item).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            starred = True
            yield "    *,\n"
        comment = re.search(rf"((?:    #: .*\n)+)    {name}:", source)
        if comment:
            yield comment[1].replace("#:", "#")
        yield f"    {name}{_default(parameter.default)},\n"


def _default(value: object) -> str:
    if value is inspect.Parameter.empty:
        return ""
    if dataclasses.is_dataclass(value):
        return f"={type(value).__name__}()"
    return "=..." if repr(value) == "<factory>" else f"={value!r}"


def _prose(item: object) -> str:
    return " ".join(inspect.getdoc(item).replace("``", "`").split())


def pages() -> dict[Path, str]:
    """Each generated page, and the text that it should have."""
    made = {"columns.md": columns_page, "commands.md": commands_page, "api.md": api_page}
    return {FOLDER / name: "\n\n".join([NOTICE, *page()]) + "\n" for name, page in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
