import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from lxml import etree

import shotseek
from shotseek.pipeline.formats.submission import RunAttributes, submission_xml
from shotseek.pipeline.formats.trec import Answer, read_topics


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("topics").write_text("661 a red wall\n1662 a green wall\n")


@pytest.fixture
def run(cli, trained):
    return lambda *options: cli("run", "topics", "--store", trained.store, *options).out


def best_colours(xml):
    return {topic.get("tNum"): topic[0].get("shotId").split("-")[1] for topic in xml[0]}


def test_xml_has_nists_shape_and_the_trec_runs_order(run):
    started = time.perf_counter()
    root = ElementTree.fromstring(run("--format", "xml", "--tag", "team"))
    seconds = time.perf_counter() - started
    [result] = root
    assert (root.tag, result.tag) == ("videoAdhocSearchResults", "videoAdhocSearchRunResult")
    assert result.attrib == {
        "trType": "D",
        "class": "F",
        "task": "M",
        "novelty": "C",
        "pid": "team",
        "priority": "1",
        "desc": "Searched with shotseek",
    }
    assert all(0 < int(topic.get("elapsedTime")) < seconds + 1 for topic in result)
    assert [
        ["1" + topic.get("tNum"), "0", item.get("shotId"), item.get("seqNum")]
        for topic in result.findall("videoAdhocSearchTopicResult")
        for item in topic.findall("item")
    ] == [line.split()[:4] for line in run().splitlines()]


def test_xml_is_valid_by_nists_dtd(run, sample_data):
    dtd = etree.DTD(str(sample_data / "trecvid/videoAdhocSearchRunResult.dtd"))
    [result] = etree.fromstring(run("--format", "xml", "--priority", "15").encode())
    dtd.assertValid(result)
    [result] = etree.fromstring(run("--format", "xml", "--training-type", "B").encode())
    assert not dtd.validate(result)


@pytest.mark.parametrize(("given", "year"), [({}, 2024), ({"year": 2026}, 2026)])
def test_xml_names_the_campaigns_dtd(given, year):
    assert submission_xml([], RunAttributes.of(pid="us", **given)).splitlines()[1] == (
        '<!DOCTYPE videoAdhocSearchResults SYSTEM "https://www-nlpir.nist.gov/projects/'
        f'tv{year}/dtds/videoAdhocSearchResults.dtd">'
    )


def test_what_nist_would_refuse_is_written_with_a_warning(capsys):
    submission_xml([Answer("661", [], 1)], RunAttributes.of(pid="us"))
    assert not capsys.readouterr().err
    text = submission_xml(
        [Answer("q1", [], 1)], RunAttributes.of(pid="us", training_type="C", priority=16)
    )
    assert 'trType="C"' in text
    said = capsys.readouterr().err
    assert all(each in said for each in ("type is C", "above 15", "q1 is not a number"))


def test_flags_set_the_attributes(run):
    flags = "--training-type a --class M --task P --novelty N --pid us --priority 3 --desc mine"
    [result] = ElementTree.fromstring(
        text := run("--format", "xml", "--year", "2025", *flags.split())
    )
    assert "/tv2025/" in text
    assert list(result.attrib.values()) == ["A", "M", "P", "N", "us", "3", "mine"]


@pytest.mark.parametrize("format", ["trec", "xml"])
def test_eval_reads_what_run_writes(run, format):
    Path("qrels").write_text("1661 0 train-red 1\n1661 0 val-red 1\n")
    Path("run").write_text(run("--format", format))
    assert shotseek.evaluate("qrels", "run").topics["1661"]["AP"] == 1


def test_manual_queries_replace_some_topics_and_make_the_class_m(run):
    Path("manual").write_text("662 a blue wall\n")
    automatic = ElementTree.fromstring(run("--format", "xml"))
    manual = ElementTree.fromstring(run("--format", "xml", "--manual", "manual"))
    assert best_colours(automatic) == {"661": "red", "662": "green"}
    assert best_colours(manual) == {"661": "red", "662": "blue"}
    assert manual[0].get("class") == "M"


def test_no_text_breaks_the_xml():
    hit = shotseek.Hit('a <b> & "é"\x01\udcff_1', "a", 0, 1, 1.0, None, None)
    attributes = RunAttributes.of(pid="R&D", desc='"猫" <\x00\x1b\ufffe>\n')
    text = submission_xml([Answer("7", [hit], 0.25)], attributes)
    [result] = ElementTree.fromstring(text.encode("ascii"))
    assert (result.get("pid"), result.get("desc")) == ("R&D", '"猫" <   >\n')
    assert result[0].attrib == {"tNum": "7", "elapsedTime": "1"}
    assert result[0][0].get("shotId") == 'a%20<b>%20&%20"é"%01%FF_1'


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "format should be 'trec' or 'xml'"),
        ({"format": "xml", "k": 1001}, "at most 1,000 shots a topic"),
        ({"tag": ""}, "tag cannot be empty"),
        ({"pid": " "}, "pid cannot be empty"),
        ({"priority": 0}, "priority should be greater than or equal to 1, not 0"),
        ({"year": 24}, "year should be greater than or equal to 2016"),
        ({"novelty": "X"}, "novelty should be 'C' or 'N'"),
        ({"manual": "topics", "run_class": "F"}, "of class M, not F"),
        ({"manual": "manual"}, "manual, line 3: the topics file has no topic 663"),
    ],
)
def test_bad_options_are_refused_before_any_search(trained, monkeypatch, options, message):
    Path("manual").write_text("661 a wall\n\n663 a door\n")
    monkeypatch.setattr(shotseek.OpenStore, "search", lambda *_, **__: pytest.fail("searched"))
    with pytest.raises(shotseek.InputError, match=message):
        shotseek.open(trained.store).run("topics", **options)


def test_topics_from_a_spreadsheet_or_a_web_page(capsys):
    Path("topics").write_text("My topics\nid,query\n661.0,a\xa0dog\n662.0 cats\n", "utf-8")
    assert read_topics(Path("topics")) == {"661": "a dog", "662": "cats"}
    [note] = capsys.readouterr().err.splitlines()
    assert note.endswith("line 1 has no topic number, so it is taken for a title.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,topic\n2 dogs,661\n", "expected two columns"),
        ("topic,query,note\n661,a dog,checked\n", "expected two columns"),
        ("TV21 topics\n661 a dog\n662 a cat\n", "TV21 is unlike the other topics' numbers"),
    ],
)
def test_ambiguous_topics_are_refused(text, message):
    Path("topics").write_text(text)
    with pytest.raises(shotseek.InputError, match=f"line 1: {message}"):
        read_topics(Path("topics"))
