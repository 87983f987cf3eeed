"""The command line's grammar."""

from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version
from typing import get_args

from pipeline.choices import Decoder, Mode, Recipe, Rows, Sampling, ShotMode, SizeName
from pipeline.evaluation.results import Measure
from pipeline.exporting.formats import ExportFormat
from pipeline.search.presets import PRESETS
from pipeline.search.submission import Novelty, RunClass, Task, TrainingType
from pipeline.search.trec import RUN_LENGTH, RunFormat
from shotseek.serving import HOST, PORT


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("shotseek", description="Search the shots of videos by sentence.")
    parser.add_argument("--version", action="version", version=f"shotseek {version('shotseek')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        # No abbreviations: a flag added later would make a script's short form ambiguous.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    demo = command("demo", "Index a few clips of photographs, and search them.")
    demo.add_argument(
        "--dir", help="where the clips and their store go (default: the cache folder)"
    )
    demo.add_argument("--serve", action="store_true", help="then serve the search page")
    _port(demo)
    _machine(demo)

    index = command("index", "Bring a store up to date with a folder of videos.")
    _indexing(index)
    how = index.add_mutually_exclusive_group()
    how.add_argument("--dry-run", action="store_true", help="only say the work, time and disk")
    how.add_argument(
        "--serve", action="store_true", help="serve the search page meanwhile, and until Ctrl-C"
    )
    _address(index)
    _json(index)

    search = command("search", "Find the shots that fit a sentence.")
    _finding(search)
    _json(search)

    _exporting(
        command("export", "Write hits or picked shots as a table, timeline, clips or sheet.")
    )

    serve = command("serve", "Serve the search page and the HTTP API.")
    _store(serve)
    _address(serve)
    _machine(serve)

    _running(command("run", "Answer a file of topics with a TREC run or NIST's XML."))
    _evaluating(command("eval", "Score a run against judgments, or compare two runs."))

    _listing(command("concepts", "List a model's concepts with their counts and best shots."))

    for name, summary in (
        ("status", "Say what a store holds."),
        ("verify", "Check every file of a store; `index` then repairs what is damaged."),
        ("gc", "Free the disk of old generations and of removed videos' features."),
    ):
        upkeep = command(name, summary)
        _store(upkeep)
        _json(upkeep)

    doctor = command("doctor", "Try this machine's GPU, decoders and FAISS, and find the weights.")
    _machine(doctor)
    _json(doctor)

    _training(command("train", "Train a model on stored features and captions."))
    _importing(command("import", "Store features from a BigFile or a features.npy."))
    deploy = command("deploy", "Serve `index` and `train` on your Prefect server.")
    _indexing(deploy)
    deploy.add_argument("--cron", metavar="EXPR", help='re-index on a schedule, as in "0 3 * * *"')
    return parser


def _store(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="DIR", required=True)


def _port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=PORT, metavar="N", help=f"default: {PORT}")


def _address(parser: ArgumentParser) -> None:
    # A flag that is not given is not passed on, so the defaults have one home.
    group = parser.add_argument_group("serving", argument_default=SUPPRESS)
    group.add_argument("--host", help=f"default: {HOST}; beyond loopback, set SHOTSEEK_TOKEN")
    group.add_argument("--port", type=int, metavar="N", help=f"default: {PORT}")


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")


def _machine(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--weights", metavar="DIR", help="a folder of weights, one subfolder a backbone"
    )
    _device(parser)


def _many(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    dest = f"{flag.removeprefix('--')}s"
    parser.add_argument(flag, dest=dest, metavar=metavar, action="append", default=[], help=text)


def _shots(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--shots",
        choices=get_args(ShotMode),
        help="V3C's msb files, detected cuts, or one shot a file (auto: msb if there, else detect)",
    )


def _indexing(parser: ArgumentParser) -> None:
    parser.epilog = "A store remembers its source, --weights and the options down to --concepts."
    parser.add_argument("source", metavar="SOURCE", nargs="?", help="a folder of videos, or V3C's")
    _store(parser)
    parser.add_argument("--profile", help="zero-shot (the default), vireo21 or a .toml file")
    _many(parser, "--model", "DIR", "search with this trained model, or zero-shot; may be repeated")
    _many(parser, "--backbone", "NAME", "extract this backbone's features; may be repeated")
    _shots(parser)
    parser.add_argument(
        "--sampling",
        choices=get_args(Sampling),
        help="look only at frames that add something, or at two frames of every second",
    )
    parser.add_argument("--concepts", metavar="FILE", help="the zero-shot concepts, one a line")
    parser.add_argument("--decoder", choices=get_args(Decoder), default="pyav")
    parser.add_argument("--strict", action="store_true", help="fail if any video fails")
    parser.add_argument(
        "--allow-removal", action="store_true", help="go on if over half of the videos are gone"
    )
    parser.add_argument(
        "--redetect",
        action="store_true",
        help="find the shots of videos that an earlier release indexed again",
    )
    parser.add_argument(
        "--retry-failed", action="store_true", help="try the videos that failed before again"
    )
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="processes that decode and run the networks (default: 1 on a CPU, up to 3 on a GPU)",
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="extract on this Ray cluster, or: local")
    _machine(parser)


def _searching(parser: ArgumentParser, k: int) -> None:
    _store(parser)
    parser.add_argument("--mode", choices=get_args(Mode), help="default: each model's own")
    _many(parser, "--model", "NAME[=WEIGHT]", "search with this model; several are averaged")
    parser.add_argument("--preset", type=str.lower, choices=PRESETS, help="one of the paper's runs")
    parser.add_argument(
        "-k", type=int, default=k, metavar="N", help=f"shots to list (default: {k})"
    )
    parser.add_argument("--theta", type=float, help="the concept score's share in fusion, 0 to 1")
    _many(parser, "--folder", "PATH", "only shots from this folder of the source; may be repeated")
    parser.add_argument("--exact", action="store_true", help="scan every shot's whole embedding")
    _machine(parser)


def _finding(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", nargs="*")
    _searching(parser, k=10)
    # A flag that is not given is not passed on, so the defaults have one home.
    group = parser.add_argument_group("refining", argument_default=SUPPRESS)
    group.add_argument("--like", metavar="SHOT", help="find shots that look like this one")
    group.add_argument("--picture", metavar="FILE", help="find shots that look like this picture")
    for flag, dest, metavar, text in (
        ("--add", "add", "CONCEPT", "put this into the query"),
        ("--drop", "drop", "CONCEPT", "take this out of the query"),
        ("--negate", "negate", "CONCEPT", "count this against a shot"),
        ("--video", "videos", "ID", "only shots of this video"),
    ):
        text += "; may be repeated"
        group.add_argument(flag, dest=dest, metavar=metavar, action="append", help=text)
    group.add_argument("--then", metavar="QUERY", help="what a later shot of the video shows")
    group.add_argument(
        "--within", type=float, metavar="SECONDS", help="how soon that starts (default: 10)"
    )
    group.add_argument("--per-video", type=int, metavar="N", help="group by video, N shots of each")
    group.add_argument("--offset", type=int, metavar="N", help="pass over the best N")


def _exporting(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="PATH",
        required=True,
        help="a file, a folder for clips, or - for standard output",
    )
    parser.add_argument(
        "--format", type=str.lower, choices=get_args(ExportFormat), help="default: told from --out"
    )
    _many(parser, "--shot", "ID", "export this shot, in place of a search; may be repeated")
    parser.add_argument(
        "--picks",
        metavar="FILE",
        help="or these: JSON, CSV, a run, an id a line; - is standard input",
    )
    parser.add_argument("--topic", default="1", help="a TREC run's first column (default: 1)")
    parser.add_argument("--tag", default="shotseek", help="a TREC run's last column")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same name")
    _finding(parser)
    parser.set_defaults(k=None)  # so that it is not ignored beside --picks
    _json(parser)


def _running(parser: ArgumentParser) -> None:
    parser.add_argument("topics", metavar="TOPICS")
    _searching(parser, k=RUN_LENGTH)
    parser.add_argument("--format", type=str.lower, choices=get_args(RunFormat), default="trec")
    parser.add_argument("--tag", default="shotseek", help="the run's name, in its last column")
    parser.add_argument("--manual", metavar="FILE", help="rewritten queries for some or all topics")
    # A flag that is not given is not passed on, so the defaults have one home.
    xml = parser.add_argument_group("attributes for --format xml", argument_default=SUPPRESS)
    for flag, dest, choices, text in (
        ("--training-type", "training_type", TrainingType, "NIST's trType (default: D)"),
        ("--class", "run_class", RunClass, "automatic or manual (default: F, or M with --manual)"),
        ("--task", "task", Task, "main (the default) or progress"),
        ("--novelty", "novelty", Novelty, "common (the default) or novel"),
    ):
        xml.add_argument(flag, dest=dest, type=str.upper, choices=get_args(choices), help=text)
    xml.add_argument("--pid", metavar="NAME", help="your team's id (default: the tag)")
    xml.add_argument("--priority", type=int, metavar="N", help="among your runs (default: 1)")
    xml.add_argument("--year", type=int, help="the campaign whose DTD is named (default: 2024)")
    xml.add_argument("--desc", metavar="TEXT", help="a description of the run")


def _evaluating(parser: ArgumentParser) -> None:
    parser.add_argument("qrels", metavar="QRELS", help="NIST's five columns or TREC's four")
    parser.add_argument("run", metavar="RUN", help="a TREC run or NIST's XML")
    second = parser.add_mutually_exclusive_group()
    second.add_argument("other", metavar="OTHER", nargs="?", help="a run to compare RUN with")
    second.add_argument("--compare", metavar="OTHER", help="the same as giving OTHER")
    parser.add_argument(
        "--measure",
        choices=get_args(Measure),
        default="xinfAP",
        help="what to compare and plot (default: xinfAP)",
    )
    parser.add_argument("--plot", metavar="FILE", help="save a bar a topic, as .png, .svg or .pdf")
    _json(parser)


def _concept_count(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--concept-count",
        type=int,
        default=20,
        metavar="N",
        help="a word or phrase in more than N captions is a concept (default: 20)",
    )


def _listing(parser: ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="only concepts that hold one")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--store", metavar="DIR")
    where.add_argument(
        "--captions", metavar="FILE", nargs="+", action="extend", help="the bank that these give"
    )
    _many(parser, "--model", "NAME", "list this model's; may be repeated")
    parser.add_argument("--phrases", action="store_true", help="leave single words out")
    parser.add_argument("-k", type=int, default=3, metavar="N", help="shots for each (default: 3)")
    _concept_count(parser)
    _json(parser)


def _training(parser: ArgumentParser) -> None:
    for flag, dest, metavar in (("--store", "stores", "DIR"), ("--captions", "captions", "FILE")):
        parser.add_argument(
            flag, dest=dest, metavar=metavar, nargs="+", action="extend", required=True
        )
    parser.add_argument("--val", metavar="FILE", required=True, help="captions of held-out clips")
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="a stopped run resumes from here"
    )
    parser.add_argument("--recipe", choices=get_args(Recipe), default="dual-task")
    parser.add_argument(
        "--size", choices=get_args(SizeName), help="default: paper on a GPU, small on a CPU"
    )
    _many(parser, "--backbone", "NAME", "train on these features (default: all); may be repeated")
    parser.add_argument(
        "--epochs", type=int, metavar="N", help="stop after this many at the latest"
    )
    _concept_count(parser)
    parser.add_argument("--word-vectors", metavar="FILE", help="word2vec's or GloVe's text format")
    parser.add_argument("--exclusive", metavar="FILE", help="unlikelihood: your own list of pairs")
    parser.add_argument("--wordnet", metavar="DIR", help="unlikelihood: add WordNet's antonyms")
    parser.add_argument(
        "--captions-per-clip",
        type=int,
        metavar="N",
        help="pretrained: how many SigLIP 2 encodes (default: 6 if small, else all)",
    )
    parser.add_argument("--seed", type=int, default=0)
    _machine(parser)
    _json(parser)


def _importing(parser: ArgumentParser) -> None:
    parser.add_argument("features", metavar="FEATURES", help="the folder that holds id.txt")
    _store(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--as", dest="backbone", metavar="BACKBONE", help="this backbone made them")
    what.add_argument("--name", help="keep them as a column of their own")
    parser.add_argument("--source", metavar="DIR", help="the videos that they describe")
    _shots(parser)
    parser.add_argument("--rows", choices=get_args(Rows), help="default: told from the ids")
    _machine(parser)
    _json(parser)
