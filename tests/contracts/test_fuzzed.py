"""The small languages that we parse ourselves, on seeded input: well-formed, nearly so, and not at all."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentic.contracts.bindings import Reference, repoint, resolve, scan
from agentic.contracts.conditions import OPERATORS, condition_issues, holds
from agentic.contracts.paths import MissingValue, exists, is_path, lookup
from agentic.contracts.schemas import allows_path, schema_issues, violations
from agentic.contracts.yaml_text import Parsed, YamlFault

NAMES = ["a", "b", "0", "1", "é", "٣", "²", "-1", "a b", "a.b", "default", "9" * 400]


def made_of(*pieces, most=8):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


names = st.sampled_from(NAMES)
paths = st.lists(st.sampled_from("ab0") | names, min_size=1, max_size=2).map(".".join)
near_paths = made_of(*NAMES, ".", ".", " ", "\n", "{", "}", "")
texts = made_of(*NAMES[:4], "{{", "}}", "{{ a }}", "{{b.0}}", "{", "}", ".", " ", "\n", "\\1")
scalars = st.sampled_from([None, True, False, 0, 1, 1.0, -2.5, 2**63, "", "[redacted]"]) | names | texts


def json_of(leaves, keys):
    return st.recursive(leaves, lambda x: st.lists(x, max_size=3) | st.dictionaries(keys, x, max_size=3), max_leaves=6)


values = json_of(scalars, names)
facts = st.fixed_dictionaries({"a": values, "b": values})


@given(near_paths)
def test_a_path_is_trimmed_names_joined_by_dots(text):
    is_name = [name and name == name.strip() and not set(name) & set("{}\n") for name in text.split(".")]
    assert is_path(text) == (all(is_name) and len(text) <= 500)


@given(values, st.lists(st.sampled_from(["a", "é", "a b", 0, 1]), min_size=1, max_size=4))
def test_a_path_finds_what_was_put_there(value, steps):
    whole = value
    for step in reversed(steps):
        whole = {step: whole} if isinstance(step, str) else [None] * step + [whole]
    path = ".".join(map(str, steps))
    assert exists(whole, path) == (value not in (None, "[redacted]"))
    if '"[redacted]"' in json.dumps(value):
        with pytest.raises(MissingValue):
            lookup(whole, path)
    else:
        assert lookup(whole, path) is value


@given(facts, near_paths.filter(is_path))
def test_any_path_gives_a_value_or_is_missing(known, path):
    is_there = exists(known, path)
    with suppress(MissingValue):
        assert is_there == (lookup(known, path) is not None)


def filled(template, known):
    with suppress(MissingValue):
        return [resolve(template, known)]


templates = json_of(texts | scalars | st.fixed_dictionaries({"$from": paths | values}), names | st.just("$from"))


@given(templates, facts)
def test_a_template_that_passes_reads_the_same_after_its_facts_are_moved(template, known):
    found = list(scan(template, ""))
    moved = repoint(template, "in.{}".format)
    if all(isinstance(one, Reference) for one in found):
        assert [one.path for one in scan(moved, "")] == [f"in.{one.path}" for one in found]
        assert filled(moved, {"in": known}) == filled(template, known)
        assert found or filled(template, known) == [template]


@given(texts, values)
def test_what_is_filled_in_is_never_read_as_a_template(text, value):
    known = {"a": text, "b": {"$from": "a", "default": value}}
    assert resolve("<{{ a }}>", known) == f"<{text}>"
    assert filled({"$from": "b"}, known) in (None, [known["b"]])


def answer(condition, known):
    with suppress(MissingValue):
        return holds(condition, known)


def is_sound(condition):
    return not any(condition_issues(condition, "", lambda leaf, at: iter(())))


leaves = st.fixed_dictionaries({"op": st.sampled_from(OPERATORS), "path": paths, "value": values}).filter(is_sound)


@given(leaves, leaves, facts)
def test_conditions_follow_three_valued_logic(one, other, known):
    answers = [answer(one, known), answer(other, known)]
    both = False if False in answers else None if None in answers else True
    assert answer({"all": [one, other]}, known) is both
    assert answer({"not": {"any": [{"not": other}, {"not": one}]}}, known) is both


@given(st.sampled_from(NAMES[:2]), st.lists(scalars, min_size=1, max_size=3), st.fixed_dictionaries({"a": scalars}))
def test_in_is_any_of_its_equals(path, options, known):
    equals = [{"op": "eq", "path": path, "value": option} for option in options]
    assert answer({"op": "in", "path": path, "value": options}, known) is answer({"any": equals}, known)


TYPES = st.sampled_from(["object", "array", "string", ["object", "null"]])
REFS = st.sampled_from(["#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/$defs/a/anyOf/0", "#/$defs/%61"])
schemas = st.recursive(
    st.booleans() | st.fixed_dictionaries({"type": TYPES}) | st.fixed_dictionaries({"$ref": REFS}),
    lambda x: (
        st.dictionaries(st.sampled_from(["items", "not", "additionalProperties"]), x, max_size=2)
        | st.dictionaries(st.sampled_from(["anyOf", "allOf", "oneOf"]), st.lists(x, min_size=1, max_size=2), max_size=1)
        | st.fixed_dictionaries({"properties": st.fixed_dictionaries({"a": x})})
    ),
    max_leaves=4,
)


@given(schemas, schemas, schemas, paths, facts)
def test_a_schema_that_passes_can_be_used(field, one, other, path, known):
    schema = {"type": "object", "properties": {"a": field}, "$defs": {"a": one, "b": other}}
    if not any(schema_issues(schema, "")):
        assert allows_path(schema, path.split(".")) in (True, False)
        assert all(issue.path.startswith("x.a") for issue in violations(schema, known, "x"))


def test_a_schema_may_describe_a_tree():
    assert not any(schema_issues({"type": "object", "properties": {"parts": {"items": {"$ref": "#"}}}}, ""))


@given(made_of("a", "1e999", ": ", "- ", "? ", "\n", "  ", "\t", *"[]{},'\"|>&*!#%\\\x85\ufeff", "---", most=12))
def test_any_text_is_yaml_or_has_a_fault_on_a_line(text):
    try:
        line = Parsed(text).line_of("a.0")
    except YamlFault as fault:
        line = fault.line
    assert 1 <= line <= len(text.splitlines()) + 1
