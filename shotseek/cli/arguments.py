"""The command line's grammar."""

from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version
from typing import get_args

from shotseek.cli import collecting, dres, saved_concepts
from shotseek.cli.flags import add_flag, add_flags, add_positional
from shotseek.pipeline.common.options import MachineOptions
from shotseek.pipeline.evaluation.results import FusionMethod, Measure
from shotseek.pipeline.exporting.formats import FORMAT_NAMES
from shotseek.pipeline.exporting.request import ExportRequest
from shotseek.pipeline.indexing.importing.request import ImportRequest
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.search.request import SearchRequest, SecondLookOptions
from shotseek.pipeline.search.run_request import RunRequest
from shotseek.pipeline.training.request import TrainingRequest
from shotseek.web.serving import HOST, PORT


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
    index.add_argument(
        "--watch", action="store_true", help="go on, and index new files once they are copied"
    )
    _address(index)
    _json(index)

    search = command("search", "Find the shots that fit a sentence.")
    _finding(search)
    _json(search)

    browse = command("browse", "List the folders and videos in one folder of a store's source.")
    browse.add_argument("folder", metavar="FOLDER", nargs="?", default="", help="default: the top")
    _store(browse)
    _json(browse)

    shots = command("shots", "List the shots of a store, or of one video.")
    _store(shots)
    shots.add_argument("--video", metavar="ID", help="only those of this video")
    shots.add_argument("--query", metavar="QUERY", help="score each of that video's shots for this")
    _machine(shots)
    _json(shots)

    _exporting(
        command("export", "Write hits, picks or a video as a timeline, a reel, clips and more.")
    )

    collecting.add_actions(
        command("collection", "Read and change the store's named lists of shots.")
    )
    saved_concepts.add_actions(command("saved", "Keep searches under names, as your own concepts."))
    dres.add_actions(command("dres", "Submit to DRES, the server of the Video Browser Showdown."))

    serve = command("serve", "Serve the search page and the HTTP API.")
    _store(serve)
    _address(serve)
    add_flags(serve, SecondLookOptions)
    _machine(serve)

    _running(command("run", "Answer a file of topics with a TREC run or NIST's XML."))
    _evaluating(command("eval", "Score a run against judgments, or compare two runs."))
    _fusing(command("fuse", "Make one TREC run of several runs."))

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
    _many(doctor, "--source", "SOURCE", "also try to read this folder or address; may be repeated")
    _machine(doctor)
    _json(doctor)

    _training(command("train", "Train a model on stored features and captions."))
    _importing(command("import", "Store features from a BigFile or a features.npy."))
    deploy = command("deploy", "Serve `index` and `train` on your Prefect server.")
    _indexing(deploy)
    deploy.add_argument("--cron", metavar="EXPR", help='re-index on a schedule, as in "0 3 * * *"')
    return parser


def _store(parser: ArgumentParser) -> None:
    add_flag(parser, IndexRequest, "store")


def _port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=PORT, metavar="N", help=f"default: {PORT}")


def _address(parser: ArgumentParser) -> None:
    # A flag that is not given is not passed on, so the defaults have one home.
    group = parser.add_argument_group("serving", argument_default=SUPPRESS)
    group.add_argument("--host", help=f"default: {HOST}; beyond loopback, set SHOTSEEK_TOKEN")
    group.add_argument("--port", type=int, metavar="N", help=f"default: {PORT}")
    offer = "let visitors take a second look with this, as in a search; may be repeated"
    group.add_argument("--rerank", metavar="MODEL", action="append", help=offer)


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _machine(parser: ArgumentParser) -> None:
    add_flags(parser, MachineOptions)


def _many(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    dest = f"{flag.removeprefix('--')}s"
    parser.add_argument(flag, dest=dest, metavar=metavar, action="append", default=[], help=text)


def _indexing(parser: ArgumentParser) -> None:
    add_positional(parser, IndexRequest, "source", nargs="*")
    add_flags(parser, IndexRequest, but=["source"])


def _finding(parser: ArgumentParser) -> None:
    add_positional(parser, SearchRequest, "query", nargs="*")
    _store(parser)
    add_flags(parser, SearchRequest, but=["query"])
    _machine(parser)


def _exporting(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="PATH",
        required=True,
        help="a file, a folder for clips, or - for standard output",
    )
    parser.add_argument(
        "--format", type=str.lower, choices=FORMAT_NAMES, help="default: told from --out"
    )
    _many(parser, "--shot", "ID", "export this shot, in place of a search; may be repeated")
    parser.add_argument(
        "--picks",
        metavar="FILE",
        help="or these: JSON, CSV, a run, an id a line; - is standard input",
    )
    parser.add_argument("--collection", metavar="NAME", help="or the items of this collection")
    add_flags(parser, ExportRequest)
    _finding(parser)
    _json(parser)


def _running(parser: ArgumentParser) -> None:
    add_positional(parser, RunRequest, "topics")
    _store(parser)
    add_flags(parser, RunRequest, but=["topics"])
    _machine(parser)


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


def _fusing(parser: ArgumentParser) -> None:
    parser.add_argument("runs", metavar="RUN", nargs="+", help="TREC runs or NIST's XML")
    group = parser.add_argument_group("fusing", argument_default=SUPPRESS)
    each = "once for each run, in their order (default: equal)"
    group.add_argument(
        "--weight", dest="weights", type=float, action="append", metavar="W", help=each
    )
    how = "average scaled scores (the default), or reciprocal ranks"
    group.add_argument("--method", choices=get_args(FusionMethod), help=how)
    for name in ("k", "tag"):
        add_flag(group, RunRequest, name)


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
    add_flag(parser, TrainingRequest, "concept_count")
    _json(parser)


def _training(parser: ArgumentParser) -> None:
    add_flags(parser, TrainingRequest)
    _json(parser)


def _importing(parser: ArgumentParser) -> None:
    add_positional(parser, ImportRequest, "features")
    either = parser.add_mutually_exclusive_group(required=True)
    for name in ("backbone", "name"):
        add_flag(either, ImportRequest, name)
    add_flags(parser, ImportRequest, but=["features", "backbone", "name"])
    _json(parser)
