"""A second look from Python, the command and HTTP, by a stand-in for a served model."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import shotseek
from shotseek.pipeline.judges.judge import JudgeFailed
from shotseek.pipeline.judges.names import served, shown_name
from shotseek.pipeline.judges.remote import KEY, probability_of_yes
from shotseek.web.dependencies import TURNS
from shotseek.web.judges import Judges
from tests.support.chat_server import chat_server, completion
from tests.support.hits import ids
from tests.support.processes import wait_for
from tests.web.site import serving

BLUE = {"trips/day one_3", "trips/sea_1"}
FEW = {"videos": ["trips/day one", "trips/sea", "late"]}  # seven shots


@pytest.fixture
def chat():
    with chat_server() as server:
        yield server


@pytest.fixture
def contrary(chat):
    """It takes blue for whatever is asked."""
    chat.chance = lambda sentence, colours: 0.99 if "blue" in colours else 0.01
    return chat


@pytest.fixture(scope="module")
def store(archive):
    with shotseek.open(archive.store) as opened:
        yield opened


def test_the_best_are_put_in_a_new_order_by_the_stated_rule(store, contrary):
    first = store.search("red", 7, **FEW)
    depth = 1 + min(ids(first).index(shot) for shot in BLUE)
    second = store.search("red", 7, rerank=contrary.model, rerank_depth=depth, **FEW)
    head = ids(first)[:depth]
    assert ids(second) == [head[-1], *head[:-1], *ids(first)[depth:]]
    assert second.hits[depth:] == first.hits[depth:]
    assert second.rerank == shotseek.SecondLook(contrary.name, depth, depth, None)
    assert [hit.verdict for hit in second][:depth] == [0.99] + [0.01] * (depth - 1)
    low, high = first[depth - 1].score, first[0].score
    mixed = [0.7 * 0.99, 0.7 * 0.01 + 0.3]
    assert [second[0].score, second[1].score] == pytest.approx(
        [low + share * (high - low) for share in mixed]
    )
    request = contrary.asked[0]
    assert (request["path"], request["model"]) == ("/v1/chat/completions", contrary.name)
    assert request["key"] is None
    assert {each["jpegs"][0] for each in contrary.asked} == {*map(store.thumbnail, head)}


def test_pages_share_no_shot_and_nothing_is_asked_twice(store, archive, contrary):
    options = {"rerank": contrary.model, "rerank_depth": 6, **FEW}
    pages = [store.search("red", 2, offset=offset, **options) for offset in (0, 2, 4, 6)]
    whole = shotseek.open(archive.store).search("red", 7, **options)
    assert [hit for page in pages for hit in page] == whole.hits
    assert len(contrary.asked) == 6


def test_after_a_failed_first_page_later_ones_keep_the_first_order(store, contrary):
    options = {"rerank": contrary.model, **FEW}
    contrary.instead = lambda body: (500, b"")
    failed = store.search("red", 3, **options)
    contrary.instead = lambda body: None
    later = store.search("red", 4, offset=3, **options)
    assert [*failed, *later] == store.search("red", 7, **FEW).hits
    assert later.rerank == failed.rerank
    assert set(ids(store.search("red", 2, **options))) == BLUE
    assert BLUE.isdisjoint(ids(store.search("red", 5, offset=2, **options)))


def test_each_sentence_is_asked_about_alone(store, chat):
    found = store.search("red OR blue NOT green", 7, rerank=chat.model, **FEW)
    assert {each["sentence"] for each in chat.asked} == {"red", "blue", "green"}
    assert [hit.verdict for hit in found] == [0.99, 0.99, 0.98, 0.98, 0.01, 0.01, 0.01]


def test_both_shots_of_a_pair_are_judged(store, chat):
    found = store.search("red", then="green", within=0, rerank=chat.model, **FEW)
    verdicts = {hit.shot: hit.verdict for hit in found}
    assert (verdicts["trips/day one_1"], verdicts["late_1"]) == (0.99, 0.01)


@pytest.mark.parametrize("depth", [3, 6])
def test_a_videos_shots_stay_together(store, contrary, depth):
    contrary.chance = lambda sentence, colours: 0.01 if "red" in colours else 0.99
    first = store.search("red", per_video=2, **FEW)
    second = store.search("red", per_video=2, rerank=contrary.model, rerank_depth=depth, **FEW)
    assert sorted(ids(second)) == sorted(ids(first))
    assert second[0].verdict == 0.99
    assert ids(second)[0] != ids(first)[0]
    groups = [[*group] for _, group in itertools.groupby(second, lambda hit: hit.video)]
    assert len(groups) == 3
    for hits in [*groups, [group[0] for group in groups]]:
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_shot_that_was_found_by_its_words_is_not_overruled(store, contrary):
    found = store.search("hello", rerank=contrary.model, **FEW)
    assert ids(found)[0] == "late_1"
    assert set(ids(found)[1:3]) == BLUE


def test_more_pictures_come_from_the_video_if_it_is_there(store, archive, chat):
    options = {"rerank": chat.model, "rerank_pictures": 3, "rerank_depth": 1, "videos": "trips/sea"}
    away = archive.videos.rename(archive.videos.with_name("unplugged"))
    try:
        store.search("yellow", **options)
    finally:
        away.rename(archive.videos)
    store.search("yellow", **options)
    assert [len(each["jpegs"]) for each in chat.asked] == [1, 3]


def test_with_no_sentence_nothing_is_sent(store, chat):
    found = store.search(like="late_1", rerank=chat.model)
    assert found.hits == store.search(like="late_1").hits
    assert (chat.asked, "needs a sentence" in found.notes[-1]) == ([], True)
    assert not store.search("red", min_length=99, rerank=chat.model).rerank.problem


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((401, b"no such key: sesame"), f"error 401 (its key is read from {KEY})"),
        ((307, b""), "error 307"),
        ((200, b"<html>"), "no chat completion"),
        ((200, completion("Perhaps.")), "neither yes nor no"),
        ((200, b" " * 5_000_000), "more than 4 MB"),
    ],
    ids=["key", "redirect", "html", "unsure", "huge"],
)
def test_a_failing_model_leaves_the_first_order(archive, chat, cli, monkeypatch, answer, said):
    monkeypatch.setenv(KEY, "sesame")
    chat.instead = lambda body: answer
    search = ("search", "red", "--store", archive.store, "--json")
    result = cli(*search, "--rerank", chat.model, "--rerank-depth", 2)
    assert (result.code, result.json()["hits"]) == (0, cli(*search).json()["hits"])
    look = result.json()["rerank"]
    assert (look["judged"], said in look["problem"], look["problem"] in result.err) == (0, 1, 1)
    assert "sesame" not in result.out + result.err
    assert {(each["path"], each["key"]) for each in chat.asked} == {
        ("/v1/chat/completions", "Bearer sesame")
    }


def test_a_slow_or_absent_model_leaves_the_first_order(store, chat):
    chat.answering.clear()
    slow = store.search("red", rerank=chat.model, rerank_seconds=0.2)
    chat.shutdown()
    chat.server_close()
    absent = store.search("red", rerank=chat.model)
    assert slow.hits == absent.hits == store.search("red").hits
    assert "did not finish in 0.2 s" in slow.notes[-1]
    assert "could not be reached" in absent.notes[-1]


@pytest.mark.parametrize("answer", [(400, b"no logprobs"), (200, completion(None))], ids=str)
def test_a_server_that_refuses_or_thinks_first_is_asked_plainly(store, contrary, answer):
    contrary.instead = lambda body: answer if "logprobs" in body else None
    found = store.search("red", 3, rerank=contrary.model, **FEW)
    assert [hit.verdict for hit in found] == [1, 1, 0]


@pytest.mark.parametrize(
    ("text", "chances", "expected"),
    [
        ("Yes", {"Yes": 0.5, " yes": 0.1, "No": 0.2, "The": 0.2}, 0.75),
        ("No", {"ĠNo": 0.9, "▁Yes": 0.1}, 0.1),
        ("The answer is yes.", {"The": 0.9, "No": 0.1}, 1),
        ("**No**, nothing of the kind. Yes?", None, 0),
        ("<think>No, wait.</think> Yes", {"No": 1}, 1),
        ("<think>Yes, or", None, None),
        ("Nothing in their eyes", None, None),
    ],
)
def test_how_an_answer_is_read(text, chances, expected):
    assert probability_of_yes(completion(text, chances)) == pytest.approx(expected)


@pytest.mark.parametrize("body", [b"[]", b'{"choices": []}', b'{"choices": [{"message": 1}]}'])
def test_other_json_is_no_answer(body):
    with pytest.raises(JudgeFailed):
        probability_of_yes(body)


def test_names(store, tmp_path):
    address = "https://me:secret@models.example/v1"
    assert served(f"org/vl@2:7b@{address}") == ("org/vl@2:7b", address)
    assert (shown_name(f"vl@{address}"), shown_name(str(tmp_path))) == ("vl", tmp_path.name)
    for wrong, said in [(address, "before its address"), ("vl@http://", "look like"), ("x", "no")]:
        with pytest.raises(shotseek.InputError, match=said):
            store.search("red", rerank=wrong)


def test_a_run_is_evaluated_in_its_new_order(archive, contrary, cli, tmp_path):
    (topics := tmp_path / "topics").write_text("1 red\n")
    (qrels := tmp_path / "qrels").write_text("1 0 trips/day%20one_3 1\n1 0 trips/sea_1 1\n")
    run, means = ("run", topics, "--store", archive.store, "--folder", "trips"), []
    for more in ((), ("--rerank", contrary.model)):
        (tmp_path / "run").write_text(cli(*run, *more).out)
        means.append(shotseek.evaluate(qrels, tmp_path / "run").mean["AP"])
    assert means[0] < means[1] == 1


def test_a_visitor_chooses_only_among_what_is_offered(archive, api, contrary, tmp_path):
    assert api.get("judges").json() == []
    assert "no --rerank" in api.get("search?q=red&rerank=paints").json()["detail"]
    with (
        serving(archive.store, judges=Judges([contrary.model], rerank_depth=5)) as url,
        httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=120) as client,
        ThreadPoolExecutor() as pool,
    ):

        def search(**more):
            return client.get("search", params={"q": "red", "folder": "trips"} | more)

        assert client.get("judges").json() == [contrary.name]
        name = {"rerank": contrary.name}
        others = ({"rerank": each} for each in (contrary.model, str(tmp_path), "smolvlm2"))
        for wrong in (*others, name | {"rerank_depth": 6}, name | {"rerank_seconds": 999}):
            assert search(**wrong).status_code == 400
        assert contrary.asked == []

        contrary.answering.clear()
        slow = [pool.submit(search, **name) for _ in range(TURNS["searching"])]
        wait_for(lambda: contrary.asked, "the first question")
        assert search().is_success  # meanwhile
        contrary.answering.set()
        answer = slow[0].result()
        assert {hit["shot"] for hit in answer.json()["hits"][:2]} == BLUE
        assert "127.0.0.1" not in answer.text


def test_serve_refuses_a_mistyped_model_at_once(archive, cli):
    result = cli("serve", "--store", archive.store, "--port", 0, "--rerank", "smolvml2")
    assert (result.code, "smolvml2" in result.err) == (1, True)
