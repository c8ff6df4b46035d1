"""Each setting has its help in the API's description, which the manual repeats word for word."""

import json
import re

from support.client import refused
from support.description import DOCUMENT, ROOT
from support.pool import DEFAULT_POLICY

HELP = DOCUMENT["components"]["schemas"]["PolicyChange"]["x-settings"]


def names(group, above=""):
    return [name for key, value in group.items() for name in (
        names(value, f"{above}{key}.") if isinstance(value, dict) else [above + key])]


def test_every_setting_has_help_and_the_manual_has_the_same():
    assert set(HELP) == set(names(json.loads(DEFAULT_POLICY.read_bytes())))
    rows = re.findall(r"^\| `([\w.]+)` \|[^|\n]*\| ([^|\n]*) \|$",
                      (ROOT / "docs/reference/policy.md").read_text(), re.MULTILINE)
    assert {name: re.sub(r"\[(.*?)\]\(.*?\)", r"\1", text).replace("*", "")
            for name, text in rows} == {name: each["meaning"] for name, each in HELP.items()}


def test_the_command_line_explains_a_setting(pool):
    assert pool.cli("policy", "explain", "quorum").stdout == (
        "applications.quorum: 3\n    the votes that the committee needs\n")
    assert len(pool.cli_json("policy", "explain")["items"]) == len(HELP)


def test_a_rule_that_has_gained_a_member_was_not_seen(admin):
    def change(routes, seen):
        admin.patch("/v1/policy", applications={"routes": routes},
                    seen={"/v1/policy": {"applications": {"routes": seen}}})

    routes = admin.get("/v1/policy")["applications"]["routes"]
    change([*routes[:-1], {**routes[-1], "max_gpus": 512}], routes)
    with refused(409, "changed"):
        change(routes[1:], routes)
