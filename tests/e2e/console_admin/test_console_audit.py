"""The console for visitors, auditors and providers."""

from support.times import HOUR

HOSTILE = "<img src=x onerror=alert(1)>"


def test_a_visitor_sees_prices_capacity_awards_and_an_estimate(pool, admin, member, browser):
    admin.patch("/v1/tenants/lab", name=HOSTILE)
    admin.post("/v1/quotas", id="large", tenant="lab", gpu_hours=250000, subsidy_percent=40,
               subsidy_cap="12345678.90", fund="mission", ends_at="2027-03-31T19:00:00Z")
    member.submit(gpus=2)
    browser.open("/")
    browser.see("Free now\n6")
    browser.inspect("welcome")
    browser.click("Capacity")
    browser.inspect("capacity")
    browser.click("Prices")
    browser.see("₹1,224.00")
    browser.inspect("prices")
    browser.click("Awards")
    browser.see(HOSTILE, "₹1,23,45,678.90", "2,50,000", "1 Apr 2027")
    browser.inspect("awards")

    browser.click("Estimator")
    browser.fill({"Kind of run": "lora"})
    browser.click("Estimate")
    assert "“Tokens”" in browser.error_beside("Tokens")
    browser.fill({"Kind of run": "pretrain", "GPUs": 512})
    browser.click("Estimate")
    browser.driver.refresh()
    browser.see("4,587", "8 h 57 min")
    browser.inspect("estimate")


def test_an_auditor_follows_a_charge_to_its_signatures(pool, make_pool, cloud, member, browser):
    job = cloud.run(member.submit(gpus=2, name=HOSTILE), HOUR)
    [charge] = pool.entries("charge")
    browser.sign_in(pool.add_user("auditor", "auditor"))
    browser.click("Ledger")
    browser.inspect("ledger")
    browser.open(f"/ledger?type=charge&search={job['id']}")
    browser.click(f"Entry\u00a0{charge['entry']}")
    browser.see("₹122.40", "POST /v1/usage", "POST /v1/jobs", HOSTILE)
    browser.click("Check")
    browser.see("The proofs hold", cloud.key.public, member.key.public)
    browser.inspect("entry")

    name, id, _ = pool.ledger_key.split("+", 2)
    browser.fill({"Ledger key": f"{name}+{id}+{make_pool().ledger_key.split('+', 2)[2]}"})
    browser.click("Check")
    assert "not signed by this ledger key" in browser.error_beside("Ledger key")
    leaves = [leaf.decode() for leaf in pool.leaves()]
    script = """
        const [leaves, key, request, done] = arguments;
        import('/console/lib/proofs.js').then(({checkInclusion, checkSignature}) =>
          Promise.allSettled([...leaves.map((line, entry) => checkInclusion(entry, line, key)),
            checkInclusion(5, leaves[5] + ' ', key), checkInclusion(6, leaves[5], key),
            checkSignature({...request, body: '{}'})]))
          .then((all) => done(all.map(({status}) => status)))"""
    verdicts = browser.driver.execute_async_script(script, leaves, pool.ledger_key,
                                                   pool.entries("request")[0])
    assert verdicts == ["fulfilled"] * len(leaves) + ["rejected"] * 3

    browser.click("Exports")
    browser.inspect("exports")
    browser.fill({"Form": "csv"})
    browser.click("Download")
    assert browser.downloaded("2026-03-usage.csv") == pool.admin.read(
        "/v1/exports/usage", period="2026-03").body


def test_a_provider_sees_its_work_and_is_paid(pool, admin, cloud, member, browser):
    admin.patch("/v1/tenants/lab", name=HOSTILE)
    cloud.run(member.submit(gpus=8), HOUR)
    pool.move_to("2026-04-02T00:00:00Z")
    admin.post("/v1/months/2026-03/close")
    attempt = cloud.start(member.submit())

    browser.sign_in(admin)
    browser.click("Claims")
    browser.inspect("claims")
    browser.click("Jan\u00a02026")
    browser.click("Record a payment")
    browser.fill({"Amount paid": "489.61", "Bank reference": "UTR-1"})
    browser.click("Record a payment")
    assert "489.60" in browser.error_beside("Amount paid")
    browser.fill({"Amount paid": "489.60"})
    browser.click("Record a payment")
    browser.see(HOSTILE, "Outstanding\n₹0.00")
    browser.inspect("claim")

    browser.use(pool)
    browser.sign_in(cloud)
    browser.see("Paid", "₹489.60")
    browser.inspect("provider-home")
    browser.click("main")
    browser.see(attempt["id"], "n1")
    browser.inspect("cluster")
