"""What is paid and deducted never exceeds a claim, and a mistake is mended by a further entry."""

import re

from support.billing import CLAIM, close_through, earn_claim
from support.client import pick, refused
from support.times import HOUR

PAYMENTS = f"{CLAIM}/payments"


def test_a_claim_is_paid_in_parts_and_never_beyond(pool, admin, cloud, member):
    earn_claim(pool, cloud, member)
    wrong = admin.post(PAYMENTS, amount="4000", reference="UTR 1", deductions="96",
                       deduction_reason="Tax at source")
    with pool.unchanged():
        for fields, refusal in [
            ({"amount": "800.01"}, (422, "claim_exceeded")),
            ({"amount": "800", "deductions": "0.01", "deduction_reason": "Late"},
             (422, "claim_exceeded")),
            ({"reference": "utr1"}, (409, "already_exists", "reference")),
            ({"deductions": "1"}, (400, "missing_field", "deduction_reason")),
            ({"deduction_reason": "Late"}, (400, "invalid_field", "deductions")),
            ({"amount": "0"}, (400, "invalid_field", "amount")),
            ({"paid_at": "2026-04-02T00:00:00Z"}, (400, "invalid_field", "paid_at")),
        ]:
            with refused(*refusal):
                admin.post(PAYMENTS, **{"amount": "1", "reference": "UTR 2", **fields})

    admin.post(f"/v1/payments/{wrong['id']}/reverse", reason="Mistyped")
    with refused(409, "already_reversed"):
        admin.post(f"/v1/payments/{wrong['id']}/reverse", reason="Again")
    assert cloud.get(CLAIM)["outstanding"] == "4896.00"
    admin.post(PAYMENTS, amount="400", reference="UTR 1", deductions="96", deduction_reason="Tax")
    admin.post(PAYMENTS, amount="4400", reference="UTR 2")

    claim = cloud.get(CLAIM)
    assert pick(claim, "subsidy", "paid", "deductions", "outstanding") == (
        "4896.00", "4800.00", "96.00", "0.00")
    assert [each["reversal_reason"] for each in claim["payments"]] == ["Mistyped", None, None]
    [listed] = cloud.list("/v1/claims")
    assert listed.items() <= claim.items()


def test_a_claim_that_could_fall_is_not_paid(pool, admin, cloud, member):
    job = cloud.run(member.submit(), HOUR)
    close_through(pool, "2026-04-01", "2026-03")
    admin.post(PAYMENTS, amount="61.20", reference="UTR 1")
    admin.post(f"/v1/jobs/{job['id']}/refund", whole=True, reason="A faulty node")
    assert pick(admin.get(CLAIM), "subsidy", "outstanding") == ("61.20", "0.00")

    following = "/v1/claims/cloud/2026-04"
    close_through(pool, "2026-07-01", "2026-04", "2026-05")
    with refused(422, "claim_open"):
        admin.post(f"{following}/payments", amount="1", reference="UTR 2")
    admin.post("/v1/months/2026-06/close")
    assert admin.get(following)["outstanding"] == "-61.20"
    with refused(422, "claim_exceeded"):
        admin.post(f"{following}/payments", amount="0.01", reference="UTR 2")


def test_quarters_follow_the_year_and_stay_under_their_claims(pool, admin, cloud, member):
    admin.patch("/v1/policy", documents={"year_first_month": 2})
    cloud.run(member.submit(), HOUR)
    assert admin.get("/v1/claims/cloud/2026-02")["last_period"] == "2026-04"
    with refused(400, "invalid_field", "quarter") as problem:
        admin.get("/v1/claims/cloud/2026-03")
    assert "say 2026-02" in problem["detail"]
    with refused(422, "policy_fixed"):
        admin.patch("/v1/policy", documents={"year_first_month": 4})
    admin.patch("/v1/policy", documents={"year_first_month": 11})
    assert pick(admin.get("/v1/funds/mission/years/2025"), "last_period", "subsidy") == (
        "2026-10", "61.20")


def test_a_payment_dated_before_its_claim_earns_a_warning(pool, admin, cloud, member):
    earn_claim(pool, cloud, member)
    pool.move_to("2026-04-10T00:00:00Z")

    def pay(**fields):
        return admin.post(f"{CLAIM}/payments?dry_run=true", amount="1", reference="UTR", **fields)

    with pool.unchanged():
        assert "fell due only" in pay(paid_at="2026-03-31T23:59:59+05:30")["warnings"][0]
        assert "warnings" not in pay(paid_at="2026-04-01T00:00:00+05:30")
    said = pool.cli("payment", "record", "cloud", "2026-01", "--amount", "1", "--reference", "UTR",
                    "--paid", "2025-04-05").stderr
    assert "Warning: --paid is 2025-04-05" in said
    with pool.unchanged(), refused(409, "changed"):
        admin.post(f"{CLAIM}/payments", amount="1", reference="Again",
                   seen={CLAIM: {"outstanding": "4896.00"}})


def test_a_claim_below_zero_is_owed_by_the_provider(pool, admin, cloud, member):
    earn_claim(pool, cloud, member)
    [job] = admin.ids("/v1/jobs")
    admin.post(f"/v1/jobs/{job}/refund", amount="1000", reason="A fault")

    def states():
        return [(state, claim["outstanding"]) for state in ("due", "open", "paid", "provider_owes")
                for claim in cloud.list("/v1/claims", state=state)]

    assert states() == [("due", "4896.00"), ("open", "-400.00")]
    admin.post(f"{CLAIM}/payments", amount="4896", reference="UTR")
    close_through(pool, "2026-07-01", "2026-04", "2026-05", "2026-06")
    assert states() == [("paid", "0.00"), ("provider_owes", "-400.00")]
    for command, owed in [("claim show cloud 2026-04", "₹400.00"), ("claim list", "₹400.00"),
                          ("statement show 2026-04 lab cloud", "₹708.00")]:
        assert re.search(f"provider owes.* {owed}", pool.cli(*command.split()).stdout, re.I | re.S)
    with refused(422, "claim_exceeded") as problem:
        admin.post("/v1/claims/cloud/2026-04/payments", amount="1", reference="UTR")
    assert "provider owes 400.00" in problem["detail"]
