"""A party: a tenant, a provider that runs only its jobs and an applicant, with one of everything
that a request can name."""

import re

from support.client import Client
from support.registering import claim, register
from support.signing import Key
from support.times import DAY, stamp

BOOKING = {"instance_type": "H100SXM.1x", "instances": 1, "months": 1}
APPLICATION = {"purpose": "Speech", "ends_at": "2027-01-01T00:00:00Z", "subsidy_percent": 40,
               "lines": [{"instance_type": "H100SXM.1x", "instances": 1, "hours": 1}]}


class Party:
    """`callers` are its clients by role, and `ids` what it owns by kind. Its name is in every id
    and text that it chose."""

    def __init__(self, pool, name, parent=None):
        self.pool, self.name, self.parent_id = pool, name, parent and parent.name
        pool.add_tenant(name, **({"parent": parent.name} if parent else {}))
        self.callers = {
            "manager": pool.add_user(f"{name}-manager", "manager", tenant=name),
            "member": pool.add_user(f"{name}-member", "member", tenant=name),
            "provider": pool.add_provider(f"{name}-cloud"),
            "applicant": register(pool, f"{name}-firm"),
            "stranger": Client(pool, Key()),
            "invited": Client(pool, Key()),
        }
        self.ids = {"tenant": name, "user": f"{name}-member", "provider": f"{name}-cloud",
                    "registration": f"{name}-firm"}
        self.add_keys()
        self.add_quotas()
        self.add_work()

    def ids_of(self, kind):
        """Users and keys are a provider's as well as a tenant's."""
        agent = self.callers["provider"]
        return [self.ids[kind], *{"user": [agent.id], "key": [agent.key.public]}.get(kind, [])]

    def value(self, name):
        """What a body needs beside the ids under test."""
        if name == "secrets_version":
            return self.callers["manager"].get("/v1/secrets")["version"]
        return {"grounds": self.grounds, "started_at": self.attempt["assigned_at"],
                "now": stamp(self.pool.now), **self.ids}[name]

    def traces_in(self, text, reader):
        """The words of the text that tell another party of this one. A tenant knows the id of the
        one above it."""
        ids = {id for id in self.ids.values() if isinstance(id, str)}
        return {word for word in re.findall(r"[\w-]+", text)
                if (word in ids or self.name in word.lower()) and word != reader.parent_id}

    def add_keys(self):
        manager = self.callers["manager"]
        for kind in "key", "spare_key":
            self.ids[kind] = manager.post("/v1/keys", public_key=Key().public)["public_key"]
        manager.post("/v1/invitations", user=manager.id,
                     public_key=self.callers["invited"].key.public)
        claimed = claim(self.callers["applicant"])
        self.ids["evidence"], self.grounds = claimed["evidence"], claimed["grounds"]
        self.ids["first_evidence"] = claim(self.callers["stranger"])["evidence"]

    def add_quotas(self):
        name, manager, ids = self.name, self.callers["manager"], self.ids
        ids["child"] = manager.post("/v1/tenants", id=f"{name}-unit", name=name, parent=name)["id"]
        ids["quota"] = self.pool.add_quota(f"{name}-grant", name, 5000, subsidy_percent=40)["id"]
        ids["part"] = f"{name}-part"
        manager.post(f"/v1/quotas/{ids['quota']}/pass", id=ids["part"], tenant=ids["child"],
                     gpu_hours=10)
        ids["application"] = manager.post(
            "/v1/applications", **{**APPLICATION, "purpose": name, "gpus": 8})["id"]

    def ask_for_changes(self, reviewer):
        """Lets the application be revised, unless it can be already."""
        reviewer.send("POST", f"/v1/applications/{self.ids['application']}/votes",
                      {"verdict": "changes", "reason": self.name})

    def add_work(self):
        name, manager, agent, ids = (
            self.name, self.callers["manager"], self.callers["provider"], self.ids)
        ids.update(cluster=f"{name}-main", group=f"{name}-sweep", secret=f"{name.upper()}_TOKEN")
        agent.put_cluster(ids["cluster"], nodes=2, extendable=True)
        agent.put(f"{agent.path}/bids", bids=[{"instance_type": "H100SXM.1x", "on_demand": "150"}])
        manager.set_secret(ids["secret"], name)
        own = {"provider": ids["provider"], "quota": ids["quota"]}

        overrun = agent.start(manager.submit(seconds=60, command=[name], **own), ids["cluster"])
        assert agent.report(overrun, 200, "timed_out") == "flagged"
        ids["flag"] = agent.ids("/v1/flags")[0]
        ids["charge"] = int(manager.export(tenant=name)[0]["entry"])
        ids["ended_job"] = agent.run(manager.submit(**own), 60, cluster=ids["cluster"])["id"]

        job = manager.submit(seconds=DAY, group=ids["group"], secrets=[ids["secret"]], **own)
        self.attempt = agent.start(job, ids["cluster"])
        ids.update(job=job["id"], attempt=self.attempt["id"])
        ids["queued_job"] = self.callers["member"].submit(gpus=16, **own)["id"]
        for kind, delay_s in ("reservation", 0), ("booking", 2 * DAY):
            ids[kind] = manager.post("/v1/reservations", id=f"{name}-{kind}", **BOOKING, **own,
                                     starts_at=stamp(self.pool.now + delay_s))["id"]
        bound = manager.submit(reservation=ids["reservation"])
        ids["disputed_job"] = agent.run(bound, 60, cluster=ids["cluster"])["id"]
        ids["dispute"] = manager.post("/v1/disputes", job=bound["id"], reason=name)["id"]
