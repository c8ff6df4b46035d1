"""Holds replies to api/openapi.json: the status, the media type and the schema must be in it."""

import functools
import json
import re
from pathlib import Path

from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parents[3]
FILE = ROOT / "api/openapi.json"
DOCUMENT = json.loads(FILE.read_bytes())
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in DOCUMENT["paths"].items()
    for method, operation in item.items() if method != "parameters"
}
PATH_PATTERNS = {route: re.compile(re.sub(r"{\w+}", "[^/]+", route[1])) for route in OPERATIONS}


def resolve(node):
    """The node with every reference in it replaced by what it refers to."""
    if isinstance(node, list):
        return [resolve(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return resolve(functools.reduce(dict.get, node["$ref"].split("/")[1:], DOCUMENT))
    return {name: resolve(value) for name, value in node.items()}


def closed(node):
    """The published replies allow further fields, for later versions. This one must send none."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    strict = {"additionalProperties": False} if "properties" in node else {}
    return {**strict, **{name: closed(value) for name, value in node.items()}}


def find_route(method, target):
    path = target.partition("?")[0]
    for route, pattern in PATH_PATTERNS.items():
        if route[0] == method and pattern.fullmatch(path):
            return route
    return None


@functools.cache
def described_content(route, status):
    """The media types of such a reply. What matches no route can only get a problem."""
    problem = {"$ref": "#/components/responses/Problem"}
    responses = OPERATIONS[route]["responses"] if route else {"4XX": problem, "5XX": problem}
    response = responses.get(str(status)) or responses.get(f"{status // 100}XX")
    assert response, f"{route} is not described as answering {status}"
    return closed(resolve(response)["content"])


def check_reply(method, target, reply):
    content = described_content(find_route(method, target), reply.status)
    media_type = reply.headers.get_content_type()
    assert media_type in content
    if media_type.endswith("json") and method != "HEAD":
        Draft202012Validator(content[media_type]["schema"]).validate(reply.json)
    if reply.status >= 400 and method != "HEAD":
        assert reply.json["status"] == reply.status


@functools.cache
def described_body(route):
    return resolve(OPERATIONS[route].get("requestBody"))


def check_accepted_body(method, target, body):
    """What the daemon accepts, the description must allow. A null stands for an absent field."""
    described = described_body(find_route(method, target))
    if described:
        given = json.loads(body, object_hook=lambda fields: {
            name: value for name, value in fields.items() if value is not None})
        Draft202012Validator(DOCUMENT["components"]["schemas"]["Seen"]).validate(
            given.pop("seen", {}))
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator(schema).validate(given)
