"""The flags that several commands share, and the settings that they fill."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace, _ActionsContainer

from capvet.schemas.errors import InputError
from capvet.schemas.settings import Matching, Reading, Running, Scoring
from capvet.schemas.settings.precision import PRECISIONS


def comma_list(text: str) -> tuple[str, ...]:
    """The items of ``a,b,c``."""
    return tuple(item.strip() for item in text.split(",") if item.strip())


def add_reading(parser: ArgumentParser, *, keep_columns: bool = True) -> None:
    group = parser.add_argument_group("reading", "Each is detected unless you give it.")
    group.add_argument("--format", help="such as csv, tsv, jsonl, parquet, text, coco, flickr8k")
    for role, holds in (
        ("caption", "the captions"),
        ("image", "the images' names"),
        ("id", "the rows' ids"),
        ("context", "the text around each image"),
        ("role", "each image's role: content, link or decorative"),
    ):
        group.add_argument(f"--{role}-column", metavar="NAME", help=f"the column of {holds}")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    group.add_argument("--delimiter", metavar="CHAR", help="what separates a table's columns")
    group.add_argument(
        "--header", action=BooleanOptionalAction, help="whether the first row names the columns"
    )
    parser.set_defaults(keep_columns=None)
    if keep_columns:
        group.add_argument(
            "--keep-columns",
            type=comma_list,
            metavar="A,B",
            help="the source's columns to pass through (default: all but image bytes)",
        )


def reading(args: Namespace) -> Reading:
    return Reading(
        format=args.format,
        caption_column=args.caption_column,
        image_column=args.image_column,
        id_column=args.id_column,
        context_column=args.context_column,
        role_column=args.role_column,
        encoding=args.encoding,
        delimiter=args.delimiter,
        header=args.header,
        keep_columns=args.keep_columns,
    )


def add_scoring(parser: ArgumentParser, *, model: bool = True, judge: bool = False) -> None:
    group = parser.add_argument_group("scoring")
    group.add_argument(
        "--config", metavar="FILE", help="a TOML file of rules to switch off and words to accept"
    )
    parser.set_defaults(model=None, judge=None)
    if model:
        group.add_argument("--model", metavar="DIR", help="a model from `capvet train compliance`")
    group.add_argument(
        "--fast", action="store_true", help="leave out the text model, and use the rules alone"
    )
    group.add_argument(
        "--tagger",
        choices=("builtin", "nltk"),
        default="builtin",
        help="the part-of-speech tagger; nltk needs its data (default: builtin)",
    )
    group.add_argument(
        "--languagetool",
        metavar="URL|DIR",
        help="check grammar with a LanguageTool server, or with a local install",
    )
    if judge:
        group.add_argument(
            "--judge",
            metavar="URL",
            help="have the language model of an OpenAI-compatible API judge the guidelines",
        )
    add_device(parser)


def scoring(args: Namespace) -> Scoring:
    return Scoring(
        fast=args.fast,
        config=args.config,
        model=args.model,
        tagger=args.tagger,
        languagetool=args.languagetool,
        judge=args.judge,
        device=args.device,
        precision=args.precision,
    )


def add_matching(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("images")
    group.add_argument("--images", metavar="DIR", help="the folder that holds the images")
    group.add_argument(
        "--validator",
        metavar="NAME|DIR|URL|none",
        help="what judges whether a caption is true of its image",
    )
    group.add_argument(
        "--encoders",
        type=int,
        default=1,
        metavar="N",
        help="processes that encode, each with its own copy of the weights (default: 1)",
    )
    group.add_argument(
        "--match-above",
        type=float,
        metavar="SCORE",
        help="match only the rows whose ncam_min is at least this",
    )
    group.add_argument(
        "--details", action="store_true", help="also check each claim against the picture"
    )
    add_details_model(group)


def add_details_model(group: _ActionsContainer) -> None:
    group.add_argument(
        "--details-model",
        metavar="NAME|DIR",
        help="a folder from `train details`, or the BLIP model that is asked about claims "
        "(default: Salesforce/blip-vqa-base)",
    )


def add_device(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("models")
    group.add_argument(
        "--device",
        default="auto",
        metavar="auto|cpu|cuda|cuda:N|mps",
        help="where the models run (default: auto, a GPU for a job's pictures and for training)",
    )
    group.add_argument(
        "--precision",
        choices=PRECISIONS,
        help="their arithmetic (default: int8 on a CPU, bfloat16 on a GPU)",
    )


def matching(args: Namespace) -> Matching | None:
    if args.images is not None:
        return Matching(
            images=args.images,
            validator=args.validator,
            encoders=args.encoders,
            match_above=args.match_above,
            details=args.details,
            details_model=args.details_model,
            precision=args.precision,
            device=args.device,
        )
    if args.validator not in (None, "none") or args.match_above is not None or args.details:
        raise InputError(
            "--validator, --match-above and --details need the pictures. Add --images DIR."
        )
    return None


def add_running(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("running", "Beam's own options go last, after `--`.")
    group.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="local worker processes (default: one per core, none for a small input)",
    )
    group.add_argument(
        "--runner", default="local", metavar="NAME", help="local (default), dask or a Beam runner"
    )
    group.add_argument(
        "--overwrite",
        action="store_true",
        help="replace what capvet wrote in the output folder, in place of resuming",
    )


def running(args: Namespace) -> Running:
    return Running(
        workers=args.workers, runner=args.runner, beam_args=args.beam_args, overwrite=args.overwrite
    )
