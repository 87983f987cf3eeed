"""Qrels and runs, as people save them."""

import pytest

import shotseek
from shotseek.pipeline.formats.qrels import read_qrels
from shotseek.pipeline.formats.runs import ranked, read_run

QRELS = [("1661", "0", "a_1", "1", "1"), ("1661", "0", "b_1", "2", "-1")]
RUN = [("1661", "Q0", "b_1", "1", "0.25", "tag"), ("1661", "Q0", "a_1", "2", "0.5", "tag")]
XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE videoAdhocSearchResults SYSTEM "absent.dtd">
<videoAdhocSearchResults><videoAdhocSearchRunResult>
<videoAdhocSearchTopicResult tNum="661" elapsedTime="1">
<item seqNum="10" shotId="b_1"/>
<item seqNum="9" shotId="a_1"/>
</videoAdhocSearchTopicResult>
</videoAdhocSearchRunResult></videoAdhocSearchResults>
"""
RESAVED = [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    lambda text: "\n  " + text.replace("\n", "  \n\n"),
]


def rankings(path):
    return {topic: ranked(scores) for topic, scores in read_run(path).items()}


def written(rows, separator=" ", cell="{}"):
    return "".join(separator.join(map(cell.format, row)) + "\n" for row in rows)


@pytest.mark.parametrize("resave", RESAVED)
@pytest.mark.parametrize("separator", [" ", "   ", "\t", " \t\t", ",", ", ", ";", " | "])
@pytest.mark.parametrize("cell", ["{}", '"{}"'])
@pytest.mark.parametrize("headed", [False, True])
def test_any_separator_and_heading(saved, resave, separator, cell, headed):
    def text(header, rows):
        if not headed:
            return resave(written(rows, separator, cell))
        body = written([header.split(), *rows], separator, cell)
        return resave(f"2021 results for TRECVID\n;;;\n{body}# the end\n")

    qrels = saved("qrels", text("Topic iter Shot stratum judgment", QRELS))
    assert read_qrels(qrels) == {"1661": {"a_1": (1, True, True), "b_1": (2, False, False)}}
    run = saved("run", text("qid Q0 doc_id rank score tag", RUN))
    assert rankings(run) == {"1661": ["a_1", "b_1"]}


@pytest.mark.parametrize("resave", RESAVED)
def test_xml_is_ranked_by_its_sequence_numbers(saved, resave):
    assert rankings(saved("run", resave(XML))) == {"661": ["a_1", "b_1"]}


def test_a_spreadsheets_numbers(saved):
    run = saved("run", "1661.0;0;a;1;0,25;t;;\n1661;0;b;2;0,5;t\n1661;0;c;3;\u22121;t\n")
    assert rankings(run) == {"1661": ["b", "a", "c"]}


def test_ids_keep_their_commas_and_spaces_are_encoded_as_in_runs(saved):
    assert rankings(saved("run", "1 0 a,b;c_1 1 1 t")) == {"1": ["a,b;c_1"]}
    assert list(read_qrels(saved("qrels", "1\t0\tmy trip 2\t1"))["1"]) == ["my%20trip%202"]


@pytest.mark.parametrize(("judged", "answered"), [("1661", "661"), ("661", "1661"), ("Q1", "q1")])
def test_a_topics_spellings_meet(saved, judged, answered):
    qrels, run = saved("qrels", f"{judged} 0 a 1"), saved("run", f"{answered} 0 a 1 1 t")
    assert {topic: each["AP"] for topic, each in shotseek.evaluate(qrels, run).topics.items()} == {
        judged: 1
    }


def test_spellings_that_a_file_tells_apart_stay_apart(saved):
    qrels = saved("qrels", "661 0 a 1\n1661 0 A 1\n")
    result = shotseek.evaluate(qrels, saved("run", "661 0 a 1 1 t\n1661 0 a 1 1 t\n"))
    assert [each["AP"] for each in result.topics.values()] == [1, 0]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_qrels, "", "holds no line"),
        (read_qrels, written(RUN), "line 1: .* QRELS comes first"),
        (read_qrels, XML, "is XML.* QRELS comes first"),
        (read_qrels, "1 0 a\n1 0 b 1\n", "line 1: .* not 3 columns"),
        (read_qrels, "1 0 a 1 1\n1 0 b 1\n", "line 2: expected 5 columns, as on line 1"),
        (read_qrels, "1 0 a yes", "line 1: the judgment should be a number"),
        (read_qrels, "1 0 a 0.5", "line 1: the judgment should be a whole number"),
        (read_qrels, "1 0 my trip_1 1", "line 1: the stratum should be a number"),
        (read_qrels, "1 0 a 1\n1 0 a 0", "line 2: an earlier line judges a differently"),
        (read_qrels, "1 0 a 1".encode("utf-16"), "line 1: this is not UTF-8"),
        (read_run, "topic iter shot rank score tag\n", "holds no line"),
        (read_run, written(QRELS), "line 1: .* QRELS comes first"),
        (read_run, "1 0 a 1 1 t\n1 0 b 2 NaN t", "line 2: the score should be a number"),
        (read_run, "1 0 a 1 9,999 t", "line 1: .* decimals or thousands"),
        (read_run, "1,0,,1,1,t", "line 1: column 3 is empty"),
        (read_run, "topic,iter,shot,score,rank,tag\n1,0,a,1,1,t", "'score' should be column 5"),
        (read_run, "\n" + XML.replace('b_1"/', 'b_1"'), "line 8: the XML is faulty"),
        (read_run, XML.replace('"9"', '"10"'), "line 6: topic 661 has seqNum 10 twice"),
        (read_run, XML.replace('"9"', '"top"'), "line 6: seqNum should be a rank"),
        (read_run, XML.replace("tNum", "topic"), "line 4: tNum is missing"),
        (read_run, XML.replace('SYSTEM "absent.dtd"', '[<!ENTITY a "b">]'), "line 2: .* entities"),
        (read_run, "<a>" + "<videoAdhocSearchRunResult/>" * 2 + "</a>", "a second run"),
        (read_run, '<item seqNum="1" shotId="a"/>', "line 1: this <item> is in no"),
        (read_run, "<html/>", "holds no <videoAdhocSearchTopicResult>"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(saved, reader, text, message):
    with pytest.raises(shotseek.InputError, match=f"bad.txt.*{message}"):
        reader(saved("bad.txt", text))
