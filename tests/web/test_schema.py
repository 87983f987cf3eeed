import httpx
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.web.site import HOSTILE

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


def test_no_request_gives_a_server_error_or_an_undescribed_answer(site, ffmpeg):
    description = httpx.get(f"{site}/api/openapi.json", trust_env=False, timeout=120).json()
    schema, succeeded = schemathesis.openapi.from_dict(description), set()
    operations = [found.ok() for found in schema.get_all_operations()]
    for operation in operations:
        cases = [operation.as_strategy(mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=25, suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases), st.booleans())
        def check(case, with_real_names):
            if with_real_names:
                case.query = {name: REAL.get(name, value) for name, value in case.query.items()}
                if isinstance(case.body, dict):
                    case.body["hits"] = [{"shot": REAL["shot"]}]
            if case.call_and_validate(base_url=site, checks=CHECKS, timeout=120).status_code < 300:
                succeeded.add(case.operation.label)

        check()
    # Not all: the cases drawn depend on which modules earlier tests have loaded.
    assert len(succeeded) > len(operations) / 2
