"""GitHub's own OpenAPI and GraphQL schemas, where .ci/install-schemas has put them."""

import functools
import json

import graphql
from openapi_schema_validator import OAS30Validator, oas30_format_checker

from tests.corpus import CACHE

OPENAPI = CACHE / "schemas" / "api.github.com.json"
GRAPHQL = CACHE / "schemas" / "schema.graphql"


def installed():
    return OPENAPI.exists() and GRAPHQL.exists()


@functools.cache
def graphql_schema():
    return graphql.build_schema(GRAPHQL.read_text("utf-8"), assume_valid=True, no_location=True)


@functools.cache
def _description():
    return json.loads(OPENAPI.read_bytes())


def operation(route):
    return _description()["paths"][route.template][route.method.lower()]


def request_faults(route, query, body):
    described = operation(route)
    parameters = [_resolved(parameter) for parameter in described.get("parameters", [])]
    known = {
        each["name"]: _resolved(each["schema"]) for each in parameters if each["in"] == "query"
    }
    for name, value in query.items():
        if name not in known:
            yield f"unknown query parameter {name}"
        else:
            typed = value if known[name].get("type") == "string" else _literal(value)
            # `created` is described as a date-time, but takes ranges too.
            yield from _mismatches(known[name] | {"format": "any"}, typed)
    if schema := _json_schema(described.get("requestBody", {})):
        yield from _mismatches(schema, body)
        yield from _unknown_keys(schema, body)
    elif body:
        yield "takes no body"


def response_faults(route, status, body):
    """The fake may leave fields out, but a bot must not come to rely on an invented one."""
    responses = operation(route)["responses"]
    if str(status) not in responses:
        yield f"never answers {status}"
    elif schema := _json_schema(_resolved(responses[str(status)])):
        yield from _unknown_keys(schema, body)


def _literal(text):
    try:
        return json.loads(text.lower())
    except ValueError:
        return text


def _json_schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema")


def _resolved(node):
    while "$ref" in node:
        node = functools.reduce(dict.get, node["$ref"].split("/")[1:], _description())
    return node


def _mismatches(schema, value):
    rooted = schema | {"components": _description()["components"]}
    for error in OAS30Validator(rooted, format_checker=oas30_format_checker).iter_errors(value):
        yield f"{error.json_path} breaks {error.validator}: {error.message[-200:]}"


def _alternatives(schema):
    schema = _resolved(schema)
    yield schema
    for keyword in ("allOf", "anyOf", "oneOf"):
        for part in schema.get(keyword, []):
            yield from _alternatives(part)


def _unknown_keys(schema, value, where="$"):
    """GitHub ignores a misspelt key, and so does its schema."""
    shapes = list(_alternatives(schema))
    if isinstance(value, list):
        items = {"anyOf": [shape["items"] for shape in shapes if "items" in shape]}
        for item in value:
            yield from _unknown_keys(items, item, f"{where}[]")
    elif isinstance(value, dict):
        declared = [shape["properties"] for shape in shapes if shape.get("properties")]
        is_map = any(isinstance(shape.get("additionalProperties"), dict) for shape in shapes)
        for key, member in value.items() if declared and not is_map else ():
            if options := [properties[key] for properties in declared if key in properties]:
                yield from _unknown_keys({"anyOf": options}, member, f"{where}.{key}")
            else:
                yield f"unknown key {where}.{key}"
