"""The manual's examples. All must parse, and those that a toy collection can serve are run."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

import shotseek
from shotseek.cli.arguments import build_parser
from shotseek.pipeline.indexing.profiles import PROFILES, Profile
from tests.support.videos import picture, write_v3c, write_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTED = ROOT / "docs/reproducing.md"  # its commands are made by loops and functions
GUIDES = [ROOT / "docs/start.md", ROOT / "docs/start-v3c1.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|(?<=\n\n)((?: {4}[^\n]*\n)+)", re.M | re.S)
COMMAND = re.compile(r"(?:^ *|^ *docker .* )shotseek ([a-z].*)", re.M)
# These need a large network, a cluster or a container, or do not end. Other tests have them.
# The guides are run whole all the same, but for serving.
ONLY_PARSED = re.compile(
    r"vireo21|v3c1|dual-task|--as resnet|--ray| /|http|serve|deploy|demo|doctor"
    r"|--rerank s|--speech|--screen-text|dres"
    r"|--watch|s3:|(add|drop)-source|zero-shot-|-encoder"
)
PLACEHOLDERS = {"DIR": "store", "SOURCE": "videos", "FEATURES": "features"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def examples(page):
    """Python programs and shotseek's commands, in the page's order."""
    for language, fenced, indented in BLOCK.findall(page.read_text()):
        if language == "python":
            yield "python", fenced
        elif language in ("", "sh") and page != SCRIPTED:
            lines = (fenced or indented).replace("\\\n", "")
            yield from (("command", command) for command in COMMAND.findall(lines))


def split(command):
    """Its arguments, and the file that its output goes to."""
    words = shlex.split(re.sub(r"[][]", "", command), comments=True)
    end = next((at for at, word in enumerate(words) if word in (">", "|", "&", "&&")), len(words))
    output = words[end + 1] if ">" in words[end : end + 1] else None
    return [PLACEHOLDERS.get(word, word) for word in words[:end]], output


def is_run(example):
    return not ONLY_PARSED.search(example)


def run_example(command, cli):
    arguments, output = split(command)
    result = cli(*arguments)
    assert (result.code, bool(result.out)) == (0, True), f"{command}: {result.err}"
    if output:
        Path(output).write_text(result.out)


def follow(guide, cli):
    """Serving does not end, so `index --serve` only indexes."""
    for _, command in examples(guide):
        if not command.startswith("serve "):
            run_example(command.replace(" --serve", ""), cli)


@pytest.fixture(scope="module")
def toy_files(index, weights, trained, tmp_path_factory):
    """All that the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    write_video(folder / "videos/home.mp4", [("red", 15), ("green", 15), ("blue", 15)])
    (folder / "videos/home.srt").write_text("1\n00:00:00,700 --> 00:00:01,100\nHello there.\n")
    write_v3c(folder / "V3C1", "00001", [("red", 15), ("blue", 15)], [(0, 14), (15, 29)])
    for name, videos in (("Videos", "videos"), ("archive", "videos"), ("clips", trained.videos)):
        shutil.copytree(folder / videos, folder / name)
    for name, captions in (("train", trained.captions), ("val", trained.val)):
        for suffix in (".txt", ".caption.txt"):
            text = re.sub("wall|screen", "dog", captions.read_text()).replace(
                "the dog", "a red dog"
            )
            (folder / (name + suffix)).write_text(text)
    options = {"recipe": "phrase", "size": "small", "epochs": 1}
    shotseek.train(trained.store, folder / "train.txt", trained.val, folder / "phrase", **options)
    models = [folder / "phrase", shutil.copytree(folder / "phrase", folder / "unlikelihood")]
    options = {"models": [*models, "zero-shot"], "weights": weights("siglip2")}
    index(folder / "videos", folder / "store", **options)
    Image.fromarray(picture(0, "red")).save(folder / "photo.jpg")
    (folder / "tv21.topics").write_text("661 a red dog\n662 a blue dog\n")
    (folder / "rewritten.topics").write_text("661 red NOT blue\n")
    relevant = [(1661, "home_1"), (1661, "shot00001_1"), (1662, "home_3"), (1662, "shot00001_2")]
    (folder / "tv21.qrels").write_text("".join(f"{t} 0 {shot} 1 1\n" for t, shot in relevant))
    (folder / "features").mkdir()
    (folder / "features/id.txt").write_text("home_1 home_2 home_3")
    np.save(folder / "features/features.npy", np.eye(3, dtype=np.float32))
    np.save(folder / "query.npy", [0, 1, 0.5])
    np.save(folder / "topics.npy", np.eye(3)[[0, 2]])
    return folder


@pytest.fixture
def among_toy_files(toy_files, weights, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(toy_files, tmp_path, dirs_exist_ok=True))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHOTSEEK_WEIGHTS", str(weights()))


@each_page
def test_every_example_parses(page):
    for kind, example in examples(page):
        if kind == "python":
            compile(example, page.name, "exec")
        else:
            build_parser().parse_args(split(example)[0])


def test_the_commands_that_reproduce_the_paper_parse(tmp_path):
    blocks = [fenced for language, fenced, _ in BLOCK.findall(SCRIPTED.read_text()) if language]
    recorder = 'shotseek() { echo "$@" >> commands; }\n'
    subprocess.run(["bash", "-ec", recorder + "".join(blocks)], cwd=tmp_path, check=True)
    commands = [line.split() for line in (tmp_path / "commands").read_text().splitlines()]
    parsed = {build_parser().parse_args(command).command for command in commands}
    assert parsed == {"index", "train", "run", "eval"}


def test_the_first_guide_leads_from_a_folder_to_a_timeline(among_toy_files, cli):
    follow(GUIDES[0], cli)
    clips = list(otio.adapters.read_from_file("rough-cut.otio").find_clips())
    assert {clip.metadata["shotseek"]["shot"] for clip in clips} == {"home_1", "home_2", "home_3"}
    assert {clip.media_reference.target_url for clip in clips} == {f"{Path.cwd()}/Videos/home.mp4"}


def test_the_guide_to_v3c1_leads_to_two_scored_runs(among_toy_files, cli, monkeypatch):
    monkeypatch.setitem(PROFILES, "vireo21", Profile(["colour"]))  # for its four large networks
    follow(GUIDES[1], cli)
    status = shotseek.open("v3c1").status()
    assert (status.models, status.default_models) == (
        {"zero-shot": 2, "dual-task": 2},
        ["dual-task"],
    )
    for run in ("zero-shot.run", "dual-task.run"):
        topics = shotseek.evaluate("tv21.qrels", run).topics
        assert [each["relevant_retrieved"] for each in topics.values()] == [1, 1]


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p not in GUIDES and any(is_run(example) for _, example in examples(p))],
    ids=lambda page: page.stem,
)
def test_a_pages_examples_run_in_order(page, among_toy_files, cli):
    if page.stem == "exporting" and not shutil.which("ffmpeg"):
        pytest.skip("needs the program ffmpeg")
    for kind, example in (each for each in examples(page) if is_run(each[1])):
        if kind == "python":
            exec(example, {})
        else:
            run_example(example, cli)


def test_the_json_of_a_search_has_the_keys_shown(trained):
    blocks = BLOCK.findall((ROOT / "docs/searching.md").read_text())
    [shown] = (json.loads(fenced) for language, fenced, _ in blocks if language == "json")
    real = asdict(shotseek.open(trained.store).search("red"))

    def keys(results):
        [hit, *_], [model] = results["hits"], results["models"]
        return [set(each) for each in (results, model, hit, hit["concepts"][0])]

    assert keys(shown) == keys(real)


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link
