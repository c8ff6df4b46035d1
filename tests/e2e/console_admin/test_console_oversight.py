"""What an administrator decides on, types and is told, across the pages."""

import re

from support.description import ROOT
from support.registering import register


def test_new_evidence_is_shown_before_it_is_verified(pool, admin, browser):
    founder = register(pool, "speech")
    browser.sign_in(admin)
    browser.open("/registrations/speech")
    browser.click("Verify")
    pool.cli_json("registration", "amend", "speech", "--category", "academic",
                  "--fact", "h-index=77", user=founder)
    with pool.unchanged():
        browser.click("Verify")
        browser.see("This has changed since you looked")
        assert browser.find("dd", "77")
    browser.inspect("evidence-changed")
    browser.click("Go ahead")
    browser.see("is verified")
    assert admin.get("/v1/registrations/speech")["eligible"]


def test_figures_and_refusals_say_what_they_mean(pool, admin, cloud, member, browser):
    job = member.submit(gpus=1)
    cloud.run(job, 9)
    member.post("/v1/disputes", job=job["id"], reason="It never ran.")
    admin.post("/v1/tenants", id="institute", name="Institute", category="academic")
    browser.sign_in(admin)

    browser.open(f"/quotas/{job['quota']}")
    browser.see("Used 0.0025")
    browser.click("Change")
    browser.fill({"Subsidy, in percent": "0.4"})
    browser.click("Change")
    assert "could be 40% or 0.4%" in browser.error_beside("Subsidy, in percent")
    browser.fill({"Subsidy, in percent": "0.4%"})
    browser.click("Change")
    browser.see("0.4% subsidy")
    browser.click("Change")
    browser.click("Change")
    browser.see("Nothing was changed")

    browser.open("/rates")
    browser.click("Add a rate")
    browser.fill({"Instance type": "H100SXM.8X", "Model": "h100-sxm", "GPUs": 8, "On demand": 900})
    browser.click("Add a rate")
    assert browser.error_beside("Instance type").startswith("H100SXM.8X differs")

    browser.open("/statements?tenant=institute")
    browser.see("No statements match")
    browser.open("/tenants/lab")
    browser.find("main a", "Charges").click()
    browser.see("Tenant, with those below it", job["id"])

    browser.open("/notices")
    assert browser.find("td", "Administrators", "disputes")
    assert browser.find("a", "cloud", "disputes")

    browser.open("/ledger")
    format_ = (ROOT / "docs/reference/ledger.md").read_text()
    rows = format_[format_.index("| `pool` |"):format_.index("| `dispute_decided` |")]
    types = re.findall(r"^\| `(\w+)`", rows, re.M)
    offered = browser.driver.execute_script(
        "return [...arguments[0].options].map(({value}) => value)", browser.control("Type"))
    assert types and set(types) <= set(offered)
