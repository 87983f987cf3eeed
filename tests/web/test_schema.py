import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.released.interface import RELEASED, routes
from tests.web.site import HOSTILE
from tests.web.test_page import png

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
# Made-up names are refused at once, so some cases are given real ones.
REAL = {
    "q": "a red wall NOT blue",
    "shot": f"{HOSTILE}_1",
    "like": "late_1",
    "then": "green",
    "preset": "run1",
    "folder": ["trips"],
    "video": ["late"],
    "model": ["paints"],
    "name": ["red"],
}
SHOT, HITS = {"params": {"shot": REAL["shot"]}}, {"hits": [{"shot": REAL["shot"]}]}
# A request that must succeed, for each operation that needs more than its address.
GOOD = {
    "GET /api/search": {"params": {"q": REAL["q"]}},
    "GET /api/scores": {"params": {"video": "late", "q": REAL["q"]}},
    "POST /api/scores": {"params": {"video": "late"}, "content": png("red")},
    "GET /api/skim": SHOT,
    "GET /api/shots": {"params": {"video": "late"}},
    "GET /api/transcript": {"params": {"video": "late"}},
    "GET /api/subtitles": {"params": {"video": "late"}},
    "POST /api/search": {"content": png("red")},
    "POST /api/picture": {"content": png("red")},
    "PUT /api/saved-concepts/{name}": {"json": {"q": REAL["q"]}},
    "POST /api/picks": {"json": HITS},
    "GET /api/export/progress": {"params": {"ticket": "a"}},
    "POST /api/export": {"json": HITS | {"format": "csv"}},
    **{f"GET /api/{route}": SHOT for route in ("shot", "thumbnail", "video", "preview")},
}
# These need a state, so test_collections.py and test_dres.py check their answers.
IN_OWN_TESTS = ("/api/collections", "/api/dres/")


@pytest.fixture
def operations(api):
    schema = schemathesis.openapi.from_dict(api.get("openapi.json").json())
    return [found.ok() for found in schema.get_all_operations()]


def test_every_operation_succeeds_with_an_answer_as_described(api, site, operations, ffmpeg):
    assert GOOD.keys() < {operation.label for operation in operations}
    for operation in operations:
        if operation.path.startswith(IN_OWN_TESTS):
            continue
        good, names = GOOD.get(operation.label, {}), {"name": "our logo"}
        response = api.request(operation.method, site + operation.path.format(**names), **good)
        assert response.is_success, (operation.label, response.text)
        operation.Case(path_parameters=names).validate_response(response, checks=CHECKS)


def test_no_request_gives_a_server_error_or_an_undescribed_answer(site, operations, ffmpeg):
    for operation in operations:
        cases = [operation.as_strategy(mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=25, suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases), st.booleans())
        def check(case, with_real_names):
            if with_real_names:
                case.query = {name: REAL.get(name, value) for name, value in case.query.items()}
                if isinstance(case.body, dict):
                    case.body["hits"] = [{"shot": REAL["shot"]}]
            case.call_and_validate(base_url=site, checks=CHECKS, timeout=120)

        check()


def test_the_first_releases_routes_and_parameters_are_there(api):
    now = routes(api.get("openapi.json").json())
    for route, parameters in RELEASED["routes"].items():
        assert set(parameters) <= set(now[route]), route
