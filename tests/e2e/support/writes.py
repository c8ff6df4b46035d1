"""A body that is accepted, for every route that takes one."""

from support.client import Client
from support.registering import claim
from support.signing import Key

JOB = {"model": "h100-sxm", "gpus": 1, "time_limit_seconds": 3600, "command": ["train"]}
QUOTA = {"id": "second", "tenant": "lab", "gpu_hours": 1, "ends_at": "2027-01-01T00:00:00Z"}
RATE = {"instance_type": "L4.1x", "model": "l4", "gpus": 1, "on_demand": "44.86"}
BOOKING = {"id": "spring", "instance_type": "H100SXM.1x", "instances": 1, "months": 1}
NODE = {"name": "n1", "model": "h100-sxm", "gpus": 8}
REPORT = {"attempt": "a1", "started_at": "2026-03-02T00:00:00Z", "through": "2026-03-02T00:00:00Z"}
APPLICATION = {"purpose": "Speech", "ends_at": "2027-01-01T00:00:00Z", "subsidy_percent": 60,
               "lines": [{"instance_type": "H100SXM.1x", "instances": 1, "hours": 1}]}


def every_write(admin, member, cloud):
    """For each route that takes a body, in an order that works: (route, client, path, body)."""
    user = {"id": "second", "name": "Second", "role": "auditor", "public_key": Key().public}
    code = Key()
    firm, lab = Client(admin.pool, Key()), Client(admin.pool, Key())
    lab.post("/v1/registrations", id="other", name="Other", **claim(lab))
    ids = {"provider": "cloud", "cluster": "main", "fund": "mission", "tenant": "lab",
           "model": "l4",
           "user": member.id, "quota": "lab-grant", "job": member.submit()["id"]}
    ids["key"] = member.post("/v1/keys", public_key=Key().public)["public_key"]
    ids.update(secret="TOKEN", attempt=cloud.attempts()[0]["id"])
    applicant = admin.pool.add_user("applicant", "manager", tenant="lab")
    voter = admin.pool.add_user("voter", "reviewer")
    admin.patch("/v1/policy", applications={"routes": [{"id": "all", "decided_by": "verifier"}]})
    ids["application"] = applicant.post("/v1/applications", **APPLICATION)["id"]
    voter.post(f"/v1/applications/{ids['application']}/votes", verdict="changes", reason="Why?")
    admin.pool.add_tenant("part", parent="lab")
    admin.pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    ended = member.submit()
    cloud.report(cloud.start(ended), 7200, "timed_out")
    [ids["flag"]] = admin.ids("/v1/flags")
    ids["dispute"], rejected = (
        member.post("/v1/disputes", reason="It hung.", job=job["id"])["id"]
        for job in (ended, cloud.run(member.submit(), 60)))
    rows = [
        ("POST /v1/flags/{flag}/accept", admin, {"reason": "It ran.", "seconds": 1}),
        ("POST /v1/flags/{flag}/dismiss", admin, {"reason": "No more."}),
        ("POST /v1/disputes/{dispute}/uphold", admin, {"reason": "So it did.", "amount": "1"}),
        ("POST /v1/disputes/{dispute}/reject", admin, {"reason": "It did not."}),
        ("POST /v1/disputes", member, {"reason": "It hung again.", "job": ended["id"]}),
        ("POST /v1/jobs/{job}/refund", admin, {"reason": "A fault", "whole": True}),
        ("POST /v1/evidence", firm, {"category": "academic", "salt": code.public, "facts": {}}),
        ("POST /v1/registrations", firm, {"id": "firm", "name": "Firm", **claim(firm)}),
        ("POST /v1/registrations/{tenant}/refuse", admin, {"reason": "No such author."}),
        ("POST /v1/registrations/{tenant}/amend", lab, claim(lab)),
        ("POST /v1/registrations/{tenant}/verify", admin, {"evidence": None}),
        ("POST /v1/clock", admin, {"now": "2026-03-03T00:00:00Z"}),
        ("PATCH /v1/policy", admin, {"name": "Renamed"}),
        ("PUT /v1/providers/{provider}/bids", cloud, {"bids": []}),
        ("POST /v1/providers", admin, {"id": "second", "name": "Second"}),
        ("PATCH /v1/providers/{provider}", admin, {"name": "Renamed"}),
        ("PUT /v1/providers/{provider}/clusters/{cluster}", cloud,
         {"region": "west", "nodes": [NODE]}),
        ("POST /v1/rates", admin, {"rates": [RATE]}),
        ("POST /v1/sheets", admin, {"kind": "tenants", "name": "t.csv", "data": "aWQKbGFiCg=="}),
        ("POST /v1/imports/rates", admin, {"rows": [RATE]}),
        ("POST /v1/imports/inventory", cloud,
         {"rows": [{**NODE, "provider": "cloud", "cluster": "main"}]}),
        ("POST /v1/imports/tenants", admin, {"rows": [{"id": "lab", "shares": 7}]}),
        ("POST /v1/imports/quotas", admin, {"rows": [{**QUOTA, "id": "imported"}]}),
        ("POST /v1/funds", admin, {"id": "second", "budget": "1"}),
        ("PATCH /v1/funds/{fund}", admin, {"budget": "2000000.5"}),
        ("POST /v1/tenants", admin, {"id": "second", "name": "Second", "category": "msme"}),
        ("PATCH /v1/tenants/{tenant}", admin, {"name": "Renamed"}),
        ("POST /v1/users", admin, user),
        ("PATCH /v1/users/{user}", admin, {"name": "Renamed"}),
        ("POST /v1/keys", member, {"public_key": Key().public}),
        ("POST /v1/keys/{key}/revoke", member, {"with_enrolled": True}),
        ("POST /v1/invitations", admin, {"user": member.id, "public_key": code.public}),
        ("POST /v1/enrolments", Client(admin.pool, code), {"public_key": Key().public}),
        ("POST /v1/quotas", admin, QUOTA),
        ("POST /v1/applications", applicant, APPLICATION),
        ("PATCH /v1/applications/{application}", applicant, {"purpose": "Because"}),
        ("POST /v1/applications/{application}/votes", voter,
         {"verdict": "approve", "reason": "Sound"}),
        ("POST /v1/applications/{application}/exception", admin,
         {"subsidy_percent": 60, "reason": "Rare"}),
        ("POST /v1/applications/{application}/complete", admin, {"fund": "mission"}),
        ("POST /v1/interests", voter, {"tenant": "lab", "reason": "I advise it"}),
        ("POST /v1/quotas/{quota}/pass", admin, {"id": "part", "tenant": "part", "gpu_hours": 1}),
        ("POST /v1/quotas/{quota}/take-back", admin, {"gpu_hours": 1}),
        ("PATCH /v1/quotas/{quota}", admin, {"gpu_hours": 1000}),
        ("POST /v1/reservations", applicant, BOOKING),
        ("POST /v1/jobs", member, JOB),
        ("POST /v1/jobs/dry-run", member, JOB),
        ("POST /v1/groups/dry-run", member, {**JOB, "array": 2}),
        ("PUT /v1/accelerators/{model}", admin, {"watts": 72}),
        ("POST /v1/groups", member, {**JOB, "array": 2}),
        ("PATCH /v1/jobs/{job}", member, {"priority": 1}),
        ("POST /v1/jobs/{job}/extend", member, {"seconds": 60}),
        ("PUT /v1/secrets/{secret}", member, {"value": "x", "version": 0}),
        ("POST /v1/secrets/{secret}/remove", member, {"version": 1}),
        ("POST /v1/attempts/{attempt}/output", cloud, {"offset": 0, "data": ""}),
        ("POST /v1/attempts/{attempt}/telemetry", cloud,
         {"sampled_seconds": 1, "busy_percent_seconds": 0, "idle_seconds": 0}),
        ("POST /v1/usage", cloud, {"reports": [REPORT]}),
    ]
    return [(tuple(route.split()), client,
             route.split()[1].replace("registrations/{tenant}", "registrations/other")
             .replace("{job}/refund", f"{ended['id']}/refund")
             .replace("{dispute}/reject", f"{rejected}/reject")
             .replace("{quota}/take-back", "part/take-back").format(**ids), body)
            for route, client, body in rows]
