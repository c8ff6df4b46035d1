"""Every place where a request can name something, found from the API's description. A route or a
field that this file does not account for is an error, so none escapes the test of isolation."""

import itertools
import json
import re
from collections import namedtuple
from urllib.parse import urlencode

from support.description import OPERATIONS, resolve
from support.parties import APPLICATION, BOOKING
from support.signing import Key

# The other roles reach every tenant and provider, and public routes answer everyone alike.
CONFINED_ROLES = {"manager", "member", "provider", "applicant", "invited", "stranger"}

# What a field names, where that is not the kind of Party.ids of the same name.
KINDS = {"parent": "tenant", "subject": "ended_job", "search": "tenant",
         "organisation": "tenant", "award": "quota", "entry": "charge"}

# Fields that name nothing of any party.
NEUTRAL = set("""
    from rate to unfunded used_in
    after allow_unsubsidised amount array awaiting_me busy_percent_seconds by category
    chooses_nodes command data description dry_run ends_at env exit_code expires_at extendable
    fabric facts features format fund gpu_hours gpus grounds hours idle_seconds image instance_type
    instances joules kind label limit max_gpus max_time_limit_seconds memory_peak_mib model months
    name note offset on_demand open order other_models outcome paused_seconds period preemptible
    priority purpose quarter reason region reserved_12m reserved_1m reserved_6m role salt
    sampled_seconds seal seconds shares since spreadsheet started_at starts_at state subsidy_cap
    subsidy_percent term through time_limit_seconds value version wait""".split())
NEUTRAL |= {"max_gross", "max_payable"}
NEUTRAL |= {"active", "with_enrolled", "with_last_use", "withdraw_earlier"}

# A tenant may ask for any provider's cluster.
CHOICES = {(route, field) for field in ("provider", "cluster") for route in (
    "POST /v1/jobs", "POST /v1/jobs/dry-run", "POST /v1/groups", "POST /v1/groups/dry-run",
    "POST /v1/reservations")}
# A provider may name what the pool no longer knows. test_after_restore.py has those refusals.
CHOICES |= {("POST /v1/usage/forgotten", field)
            for field in ("attempt", "job", "tenant", "cluster", "quota", "reservation", "rate")}

JOB = {"model": "h100-sxm", "gpus": 1, "time_limit_seconds": 60, "command": ["train"],
       "provider": "<provider:fixed>"}
JOBS = [{**JOB, "quota": "<quota>"}, {**JOB, "reservation": "<reservation>"},
        {**JOB, "secrets": ["<secret>"]}, {**JOB, "group": "<group:own>"}]
ARRAYS = [{**job, "array": 2} for job in JOBS]
LATER = "2027-06-01T00:00:00Z"
FOLLOWING = {"purpose": "More", "lines": APPLICATION["lines"], "gpus": 8}
NEW_USER = {"name": "New", "role": "member", "tenant": "<tenant>"}
NEW_AGENT = {"name": "New", "role": "provider", "provider": "<provider:admin>"}
NEW_KEY = {"public_key": "<key:new>"}
CLAIM = {"category": "academic", "grounds": "<grounds:fixed>"}
NODE = {"name": "n9", "model": "h100-sxm", "gpus": 8}

# Bodies that pass for the owner, in an order that works. <KIND> is an id of that kind, and
#   <KIND:new>    one that must not be taken yet;
#   <KIND:own>    one that each party chooses for itself, so that two may choose alike;
#   <KIND:admin>  one that only an administrator may give;
#   <KIND:fixed>  no id, but a value that Party knows.
# A path is filled likewise. Where its fields' names do not give the places, they follow it.
WRITES = {
    "PUT /v1/providers/{provider}/bids": [{"bids": []}],
    "POST /v1/imports/inventory": [
        {"rows": [{**NODE, "provider": "<provider>", "cluster": "<cluster:own>", "region": "x"}]}],
    "POST /v1/tenants": [{"id": "<tenant:new>", "name": "New", "parent": "<tenant>"}],
    "PATCH /v1/tenants/{tenant} <child>": [{"name": "Renamed"}],
    "POST /v1/users": [{"id": "<user:new>", **user, **NEW_KEY} for user in (NEW_USER, NEW_AGENT)],
    "PATCH /v1/users/{user}": [{"name": "Renamed"}, {"tenant": "<tenant>"}],
    "POST /v1/keys": [{**NEW_KEY, "user": "<user>"}, {**NEW_KEY, "replaces": "<spare_key>"}],
    "POST /v1/keys/{key}/revoke": [None, {"with_enrolled": True}],
    "POST /v1/invitations": [{**NEW_KEY, "user": "<user>"}, *(
        {**NEW_KEY, "user": "<user:new>", **user} for user in (NEW_USER, NEW_AGENT))],
    "POST /v1/enrolments": [NEW_KEY],
    "POST /v1/evidence": [],
    "POST /v1/registrations": [
        {"id": "<tenant:new>", "name": "New", "evidence": "<first_evidence>", **CLAIM}],
    "POST /v1/registrations/{tenant}/amend": [{"evidence": "<evidence>", **CLAIM}],
    "POST /v1/registrations/{tenant}/evidence/erase": [None],
    "POST /v1/quotas/{quota}/pass": [{"id": "<quota:new>", "tenant": "<child>", "gpu_hours": 1}],
    "POST /v1/quotas/{quota}/take-back <part>": [{"gpu_hours": 1}],
    "PATCH /v1/applications/{application}": [
        {"tenant": "<tenant>"}, {"renews": "<quota>", "ends_at": LATER},
        {"tops_up": "<quota>", "renews": None, "ends_at": None}],
    "POST /v1/applications/{application}/withdraw": [None],
    "POST /v1/applications": [{**APPLICATION, "tenant": "<tenant>"},
                              {**FOLLOWING, "renews": "<quota>", "ends_at": LATER},
                              {**FOLLOWING, "tops_up": "<quota>"}],
    "POST /v1/jobs": JOBS,
    "POST /v1/jobs/dry-run": JOBS,
    "POST /v1/groups": ARRAYS,
    "POST /v1/groups/dry-run": ARRAYS,
    "PATCH /v1/jobs/{job} <queued_job>": [{"priority": 1}],
    "POST /v1/jobs/{job}/extend": [{"seconds": 60}],
    "POST /v1/reservations": [{"id": "<reservation:new>", **BOOKING, "quota": "<quota>"}],
    "POST /v1/reservations/{reservation}/cancel <booking>": [None],
    "POST /v1/attempts/{attempt}/output": [{"offset": 0, "data": "aGkK"}],
    "POST /v1/attempts/{attempt}/telemetry": [
        {"sampled_seconds": 1, "busy_percent_seconds": 0, "idle_seconds": 0}],
    "POST /v1/usage": [{"reports": [
        {"attempt": "<attempt>", "started_at": "<started_at:fixed>", "through": "<now:fixed>"}]}],
    "POST /v1/disputes": [{"job": "<ended_job>", "reason": "It hung."},
                          {"charge": "<charge>", "reason": "It hung."}],
    "POST /v1/jobs/{job}/cancel": [None],
    "POST /v1/groups/{group}/cancel": [None],
    "POST /v1/users/{user}/cancel-jobs": [None],
    "POST /v1/users/{user}/confirm-jobs": [None],
    "POST /v1/jobs/{job}/confirm": [None],
    "POST /v1/usage/forgotten": [],
    "POST /v1/secrets/{secret}/remove": [{"version": "<secrets_version:fixed>"}],
    "PUT /v1/secrets/{secret} <secret:own>": [{"value": "x", "version": "<secrets_version:fixed>"}],
    "PUT /v1/providers/{provider}/clusters/{cluster} <provider> <cluster:own>": [
        {"region": "south", "nodes": [NODE]}],
}
FIXED_PARAMETERS = {"period": "2026-03", "quarter": "2026-01"}
PLACE = re.compile(r"<(\w+):?(\w*)>")
serial = itertools.count()


def unused_id(kind):
    """Well formed, and nobody's."""
    number = 900000 + next(serial)
    if kind.endswith("key"):
        return Key().public
    forms = {"job": f"j{number}", "attempt": f"a{number}", "application": f"p{number}",
             "dispute": f"d{number}", "charge": number, "secret": f"NONE_{number}",
             "flag": f"f{number}", "evidence": f"{number:064}"}
    return forms.get(kind.rpartition("_")[2], f"none-{number}")


Place = namedtuple("Place", "position kind manner")


class Form(namedtuple("Form", "method roles text")):
    """A request with places to fill. `text` is the JSON of its target and its body."""

    def __str__(self):
        return f"{self.method} {self.text}"

    @property
    def places(self):
        return [Place(place.start(), *place.groups()) for place in PLACE.finditer(self.text)
                if place[2] != "fixed"]

    def fill(self, party, swaps):
        """The arguments of Client.send, with the party's own ids but for {place: id}."""
        def value(place):
            kind, manner = place.groups()
            if (place.start(), kind, manner) in swaps:
                return str(swaps[place.start(), kind, manner])
            if manner == "fixed":
                return str(party.value(kind))
            return str(unused_id(kind) if manner == "new" else party.ids[kind])

        text = re.sub(r'("(?:charge|version)": )"(\d+)"', r"\1\2", PLACE.sub(value, self.text))
        return self.method, *json.loads(text)


def fields_of(schema, name=None):
    """The names of a body's fields, at any depth."""
    inner = [*schema.get("properties", {}).items(),
             *((name, each) for each in schema.get("oneOf", []) + schema.get("anyOf", [])),
             *([(name, schema["items"])] if "items" in schema else [])]
    return {field for key, each in inner for field in fields_of(each, key)} if inner else {name}


def place_for(path, field):
    if field == "job" and path in ("/v1/charges", "/v1/disputes"):
        return "<disputed_job>"
    is_registration = field == "tenant" and path.startswith("/v1/registrations")
    return "<registration>" if is_registration else f"<{KINDS.get(field, field)}>"


def with_places(path, given=()):
    given = list(given)
    return re.sub(r"{(\w+)}", lambda field: FIXED_PARAMETERS.get(field[1]) or (
        given.pop(0) if given else place_for(path, field[1])), path)


def read_forms(path, roles):
    parameters = {each["name"]: each["schema"]
                  for each in resolve(OPERATIONS["GET", path].get("parameters", []))}
    queries = [{}, *({name: place_for(path, name)} for name in parameters if name not in NEUTRAL)]
    queries += [{name: choice} for name in ("format", "by", "state")
                for choice in parameters.get(name, {}).get("enum", [])]
    for query in queries:
        target = f"{with_places(path)}?{urlencode(query, safe='<>')}"
        yield Form("GET", roles, json.dumps([target]))


def write_forms(row, bodies, roles):
    method, path, *given = row.split()
    operation = resolve({**OPERATIONS[method, path], "responses": None})
    content = operation.get("requestBody", {}).get("content", {})
    fields = {field for each in content.values() for field in fields_of(each["schema"])}
    fields |= {parameter["name"] for parameter in operation.get("parameters", [])}
    for field in fields - NEUTRAL:
        is_tried = re.search(f'"{field}": \\[?"<', json.dumps(bodies))
        assert is_tried or (f"{method} {path}", field) in CHOICES, f"{row}: what is `{field}`?"
    assert bodies or "{" not in path
    return [Form(method, roles, json.dumps([with_places(path, given), body])) for body in bodies]


def all_forms(table):
    """Reads and then writes, for each route of {(method, path): roles} that needs them."""
    confined = {route: roles for route, roles in table.items() if roles & CONFINED_ROLES}
    rows = {tuple(row.split()[:2]): row for row in WRITES}
    assert set(rows) == {route for route in confined if route[0] != "GET"}
    return [*(form for (method, path), roles in confined.items() if method == "GET"
              for form in read_forms(path, roles)),
            *(form for route, row in rows.items()
              for form in write_forms(row, WRITES[row], confined[route]))]
