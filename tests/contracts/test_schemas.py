from functools import reduce

import pytest

from agentic.contracts.schemas import schema_issues, template_violations, violations

WAYS_TO_THE_ROOT = [
    ({"$ref": "#"}, {}),
    ({"$ref": "#tree"}, {"$anchor": "tree"}),
    ({"$dynamicRef": "#tree"}, {"$dynamicAnchor": "tree"}),
    ({"$ref": "tree.json"}, {"$id": "https://example.com/tree.json"}),
]


def nested(levels, leaf):
    return reduce(lambda inner, _: {"a": [inner]}, range(levels), leaf)


@pytest.mark.parametrize(("ref", "name"), WAYS_TO_THE_ROOT)
def test_a_tree_whose_checks_double_at_each_level_is_judged_at_any_depth(ref, name):
    branch = {"properties": {"a": {"items": ref}}}
    schema = {"type": "object", "allOf": [branch, {**branch, "maxProperties": 1}], **name}
    assert not any(schema_issues(schema, ""))
    assert violations(schema, nested(30, {}), "input") == []
    assert {issue.path for issue in violations(schema, nested(2, 1), "input")} == {"input.a.0.a.0"}
    # Just deep enough, so that without the limit this fails, and does not fill the memory.
    [issue] = violations(schema, nested(14, 1), "input")
    assert (issue.path, "checks to say where" in issue.message) == ("input", True)
    assert list(template_violations(schema, nested(14, 1), "input")) == []


@pytest.mark.parametrize(("ref", "name"), WAYS_TO_THE_ROOT)
def test_a_circle_is_refused_however_it_is_spelled(ref, name):
    [issue] = schema_issues({"type": "object", "allOf": [ref], **name}, "")
    assert "circle" in issue.message


def test_the_one_fault_of_a_long_list_is_found():
    row = {"properties": {"name": {"type": "string"}, "size": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}}
    rows = [{"name": "Acme", "size": 3}] * 5000
    [issue] = violations({"properties": {"rows": {"items": row}}}, {"rows": [*rows, {"name": 1}]}, "")
    assert issue.path == "rows.5000.name"
