"""Schemathesis against every route. FUZZ_EXAMPLES sets how hard it tries."""

import os
import re
from collections import Counter
from enum import Enum
from inspect import isclass
from typing import Annotated, get_args, get_origin

import jsonschema_rs
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from agentic.api.routers import MOUNTS
from agentic.api.shapes import Input, Shape
from tests.api.calling import PREFIX, access_token
from tests.api.matrix import OPEN_ROUTES, ROUTES, STOPS_SHORT, general, request_for
from tests.areas import FILE

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "6"))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# A stream does not end by itself.
FUZZED = sorted(route for route in (*ROUTES, *OPEN_ROUTES) if not route.endswith(("/stream", "/docs", "/openapi.json")))


@pytest.fixture(scope="module")
def operations(live_url):
    schema = schemathesis.openapi.from_url(f"{live_url}{PREFIX}/openapi.json")
    found = (result.ok() for result in schema.get_all_operations())
    return {general(f"{one.method.upper()} {one.path.removeprefix(PREFIX)}"): one for one in found}


@pytest.mark.parametrize("route", FUZZED)
def test_no_request_gets_a_fault_or_an_undescribed_answer(route, operations, live_url, admin, offline):
    operation = operations[general(route)]
    headers = {"Authorization": f"Bearer {access_token(admin)}", "Idempotency-Key": "key"}
    ours = {}

    def send(case):
        response = case.call(base_url=live_url, headers=headers)
        # The one 5xx that is an answer: this deployment does not offer what was asked for.
        not_offered = response.status_code == 503 and response.json()["context"]["code"] == "unavailable"
        case.validate_response(response, checks=CHECKS[1:] if not_offered else CHECKS)
        return response

    if route in ROUTES:
        _, path, body = request_for(route, ROUTES[route].owned(admin))
        path, _, query = path.partition("?")
        pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", operation.path.removeprefix(PREFIX))
        ours = re.fullmatch(pattern, path).groupdict()
        good = operation.Case(path_parameters=ours, query=query, **({} if body is None else {"body": body}))
        assert body == FILE or route in STOPS_SHORT or send(good).status_code < 300

    modes = schemathesis.GenerationMode
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in (modes.POSITIVE, modes.NEGATIVE))

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases, st.booleans())
    def fuzz(case, on_a_made_up_row):
        if ours and not on_a_made_up_row:
            case.path_parameters = ours
        send(case)

    fuzz()


def test_every_json_body_has_an_example_that_its_schema_accepts(api):
    document = api.get("/openapi.json").json()
    faults = {}
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            schema = jsonschema_rs.validator_for({**body["schema"], "components": document["components"]})
            faults[operation["operationId"]] = [error.message for error in schema.iter_errors(body.get("example", 0))]
    assert {name: found for name, found in faults.items() if found} == {}


def is_a_type(value):
    return isclass(value) or get_origin(value) not in (None, Annotated)


def test_no_two_shapes_have_one_name(api):
    """The document has one schema for each name, so one of the two would be described as the other."""
    names = api.get("/openapi.json").json()["components"]["schemas"]
    views = [view for mount in MOUNTS for view in mount.router.path_operations.values()]
    replies = [reply for view in views for operation in view.operations for reply in operation.response_models.values()]
    found = [Input, Shape, *filter(isclass, replies)]
    for shape in found:
        fields = getattr(shape, "model_fields", {}).values()
        inner = [*get_args(shape), *(field.annotation for field in fields)]
        subclasses = shape.__subclasses__() if isclass(shape) and issubclass(shape, Input | Shape) else []
        found += [other for other in dict.fromkeys([*filter(is_a_type, inner), *subclasses]) if other not in found]
    classes = Counter(shape.__name__ for shape in found if isclass(shape) and not issubclass(shape, Enum))
    assert not [shape for shape in found if isclass(shape) and shape.__name__ in names and classes[shape.__name__] > 1]
