"""Submitting to a stand-in for DRES, from Python, the command and the HTTP API."""

import json
import logging
import re
import socket

import httpx
import jsonschema
import pytest

import shotseek
from tests.support.dres import PASSWORD, USER, dres_server, evaluation, refusal
from tests.support.runs import run_index
from tests.support.videos import write_video
from tests.web.site import scenes, serving
from tests.web.test_collections import as_described


@pytest.fixture
def dres(monkeypatch):
    with dres_server(monkeypatch) as server:
        yield server


@pytest.fixture
def store(archive):
    with shotseek.open(archive.store) as opened:
        yield opened


def test_v3c_shots_go_by_their_videos_name_and_their_own_first_and_last_frame(
    dres, cli, tmp_path, weights
):
    root, store = tmp_path / "V3C1", tmp_path / "store"
    write_video(root / "videos/00042/00042.mp4", scenes("red", "blue", "green"), rate=30)
    (root / "msb").mkdir()
    rows = ["startframe\tstarttime\tendframe\tendtime", "0\t0.0\t24\t0.8"]
    rows += ["25\t0.8333333\t49\t1.6333333", "50\t1.6666667\t74\t2.4666667"]
    (root / "msb/00042.tsv").write_text("\n".join(rows))
    run_index(root, store, backbones=["colour"], weights=str(weights()))
    dres.target = "00042", 833, 1633

    def submit(*arguments):
        return cli("dres", "submit", *arguments, "--store", store).out

    assert submit("shot00042_2") == "Correct: 00042 from 833 to 1633 ms, in VBS.\n"
    assert submit("shot00042_3") == "Wrong: 00042 from 1667 to 2467 ms, in VBS.\n"
    assert submit("shot00042_2", "--at", 1.001) == "Correct: 00042 at 1001 ms, in VBS.\n"
    assert dres.submitted[0] == ("e/1", {"mediaItemName": "00042", "start": 833, "end": 1633})
    assert cli("dres", "answer", "two dogs", "--json").json()["verdict"] == "pending"
    assert cli("dres", "list").out == "VBS  (e/1)  task KIS 1\nLast year  (e0)  not active\n"


def test_every_request_is_as_the_openapi_file_of_dres_describes(dres, store, sample_data):
    text = (sample_data / "dres/oas-client.json").read_text()
    described = json.loads(text)

    def check(schema, value):
        whole = schema | {"components": described["components"]}
        jsonschema.Draft4Validator(whole).validate(value)

    client = shotseek.Dres()
    client.evaluations()
    client.submit(store, "late_1")
    dres.sessions.clear()
    dres.target = "late", 0, 1000
    client.submit(store, "late_1", 0.5)
    client.answer("two dogs")
    with pytest.raises(shotseek.DresError):
        client.answer("two dogs")
    assert {each.status for each in dres.exchanges} == {200, 202, 401, 412}
    for each in dres.exchanges:
        [operation] = (
            methods[each.method.lower()]
            for path, methods in described["paths"].items()
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), each.path)
        )
        queried = [p for p in operation.get("parameters", ()) if p["in"] == "query"]
        assert each.query.keys() == {parameter["name"] for parameter in queried}
        assert (each.body is not None) == ("requestBody" in operation)
        if each.body is not None:
            check(operation["requestBody"]["content"][each.type]["schema"], each.body)
        answers = operation["responses"][str(each.status)]["content"]  # the stand-in's own
        check(answers["application/json"]["schema"], each.content)


def test_an_expired_session_is_renewed_and_the_submission_counts_once(dres, store):
    client = shotseek.Dres()
    client.submit(store, "trips/day one_1", evaluation="e/1")
    dres.sessions.clear()
    assert client.submit(store, "trips/day one_2", evaluation="e/1").item == "day one"
    assert (len(dres.tokens), len(dres.submitted)) == (2, 2)
    with pytest.raises(shotseek.DresError, match="already submitted this"):
        client.submit(store, "trips/day one_2")


@pytest.mark.parametrize(
    ("instead", "words"),
    [
        (refusal(400, "Run manager is in wrong state and cannot accept"), "No task is running in"),
        (refusal(412, "Submission 5f was rejected by filter: Too many."), "refused it: Too many.$"),
        (refusal(403, "Forbidden"), "must be a participant"),
        (refusal(500, f"We saw {PASSWORD}"), r"We saw \*\*\*\.$"),
        ((302, {}), "leads on to another address"),
        ((502, b"<html>"), r"did not answer as DRES 2 does \(status 502"),
        ((200, []), "did not answer as DRES 2 does"),
        ((None, None), "gave no answer. It may have counted the submission"),
    ],
)
def test_a_refusal_is_put_in_words_and_not_sent_again(dres, instead, words):
    dres.instead = instead
    with pytest.raises(shotseek.DresError, match=words):
        shotseek.Dres().answer("a dog")
    assert len(dres.exchanges) == 3


def test_the_evaluation_is_chosen_only_if_there_is_one(dres):
    dres.evaluations.append(evaluation("e2", "Novices"))
    client = shotseek.Dres()
    with pytest.raises(shotseek.InputError, match=r"^Choose an evaluation: VBS \(e/1\), Novices"):
        client.answer("a")
    with pytest.raises(shotseek.InputError, match="no evaluation 'VSB'"):
        client.answer("a", evaluation="VSB")
    assert client.answer("a", evaluation="Novices").evaluation == "Novices"
    assert dres.submitted == [("e2", {"text": "a"})]
    dres.evaluations = []
    with pytest.raises(shotseek.DresError, match="no active evaluation"):
        client.answer("a")


def test_wrong_settings_are_named(dres, cli, monkeypatch):
    with pytest.raises(shotseek.DresError, match="refused the login of team"):
        shotseek.Dres(password="wrong").evaluations()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(shotseek.DresError, match="cannot be reached"):
            shotseek.Dres(f"http://127.0.0.1:{unheard.getsockname()[1]}").evaluations()
    for url in (dres.url.removeprefix("http://"), dres.url.replace("//", "//me:secret@")):
        with pytest.raises(shotseek.InputError, match=r"should look like [^@]*$"):
            shotseek.Dres(url)
    assert len(shotseek.Dres(f"{dres.url}/api/v2/").evaluations()) == 2
    monkeypatch.delenv("SHOTSEEK_DRES_URL")
    assert "Set SHOTSEEK_DRES_URL" in cli("dres", "list").err


def test_a_server_with_no_address_submits_nothing(api):
    assert api.get("dres").json() == {"user": None}
    refused = api.post("dres/submit", json={"shot": "late_1"})
    assert (refused.status_code, "SHOTSEEK_DRES_URL" in refused.text) == (409, True)


def test_a_client_submits_but_neither_chooses_the_address_nor_sees_a_secret(dres, archive, caplog):
    caplog.set_level(logging.DEBUG)
    with serving(archive.store) as url, httpx.Client(base_url=url, trust_env=False) as api:
        ask, shot = as_described(api), {"shot": "late_2", "at": 1.52}
        dres.target = "late", 1000, 2000
        answers = [
            ask("GET", "/api/dres"),
            ask("GET", "/api/dres/evaluations"),
            ask("POST", "/api/dres/submit", json=shot),
            ask("POST", "/api/dres/answer", json={"text": "green"}),
            ask("POST", "/api/dres/submit", json=shot),
            ask("POST", "/api/dres/submit", json={"shot": "late_1", "url": dres.url}),
            ask("POST", "/api/dres/submit", json={"shot": "late_1", "at": 99}),
            ask("POST", "/api/dres/answer", json={"text": "a"}, headers={"origin": "null"}),
        ]
        dres.instead = refusal(400, f"Bad session {dres.tokens[0]}")
        answers.append(ask("POST", "/api/dres/answer", json={"text": "a"}))
    assert [each.status_code for each in answers] == [200, 200, 200, 200, 409, 400, 400, 403, 409]
    assert (answers[0].json(), answers[2].json()["verdict"]) == ({"user": USER}, "correct")
    assert len(dres.submitted) == 2
    stored = [path.read_bytes() for path in archive.store.rglob("*") if path.is_file()]
    seen = [caplog.text, *(f"{each.headers} {each.json()}" for each in answers)]
    for secret in (PASSWORD, *dres.tokens):
        assert not any(secret.encode() in each for each in [*stored, *map(str.encode, seen)])
