"""Estimates of training runs, with a pool and without, and the catalogue behind them."""

import csv
import json
import re

import pytest

from support.client import pick, refused
from support.description import ROOT
from support.pool import run_program
from support.times import DAY, stamp

SEVEN = "--params 7B --model h100-sxm --price 2.50"


@pytest.fixture
def offline(tmp_path):
    """Runs `gpupool estimate` with no pool and no key."""
    return lambda line, status=0: run_program("gpupool", "estimate", *line.split(), home=tmp_path,
                                              status=status)


@pytest.fixture
def figures(offline):
    return lambda line: json.loads(offline(f"--json {line}").stdout)


def ask(pool, query):
    return pool.send("GET", f"/v1/estimate?{query}")


@pytest.mark.parametrize(("options", "gpu_hours", "wall_hours", "gross"), [
    ("--gpus 512", 4587.5, 8.96, "11468.75"), ("--gpus 256 --mfu 0.25", 7340, 28.67, "18350.00")])
def test_the_worked_cases(figures, options, gpu_hours, wall_hours, gross):
    got = figures(f"{SEVEN} {options}")
    assert pick(got, "flops", "tokens", "gross") == (5.88e21, 140e9, gross)
    assert (round(got["gpu_hours"], 2), round(got["wall_hours"], 2)) == (gpu_hours, wall_hours)
    assert got["energy_kwh"] == pytest.approx(gpu_hours * 0.7)


def test_people_are_told_the_figures_and_the_assumptions(offline):
    text = offline(f"{SEVEN} --gpus 512").stdout
    for expected in ("7B parameters on 140B tokens", "4,587.50", "8.96", "11,468.75",
                     "20 tokens for each parameter", "40% of its dense BF16 peak"):
        assert expected in text


def test_every_spelling_of_a_number_gives_the_same(figures):
    rest = "--model l4 --price ₹45 --gpus 8"
    plain = figures(f"--params 8200000000 --tokens 1500000000000 --mfu 0.35 {rest}")
    for params, tokens, mfu in [("8.2B", "1.5T", "35%"), ("82e8", "1500b", ".35"),
                                ("8,200,000,000", "1.5e+12", "0.350")]:
        assert figures(f"--params {params} --tokens {tokens} --mfu {mfu} {rest}") == plain


def test_one_gpu_loses_nothing_to_scaling_and_failures_multiply_the_rest(figures):
    one, failing = figures(f"{SEVEN} --gpus 1"), figures(f"{SEVEN} --gpus 1 --failure-factor 1.5")
    assert pick(one, "scaling", "gross", "fits_in_memory", "fewest_gpus") == (
        1, "10321.87", False, 2)
    assert pick(failing, "flops", "gross") == (one["flops"], "15482.81")
    for name in ("gpu_hours", "wall_hours", "energy_kwh"):
        assert failing[name] == pytest.approx(one[name] * 1.5)


def test_lora_needs_less_than_full_fine_tuning(figures):
    full, lora = (figures(f"{SEVEN} --gpus 1 --tokens 100M --mode {mode}")
                  for mode in ("full", "lora"))
    assert pick(full, "flops", "state_gb", "fits_in_memory") == (4.2e18, 112, False)
    assert pick(lora, "flops", "state_gb", "fits_in_memory") == (2.842e18, 15.12, True)


def test_wrong_usage_names_the_option(offline):
    good = {"--params": "7B", "--gpus": "8", "--model": "l4", "--price": "1"}
    for option, value in [("--params", "7X"), ("--params", "7.5"), ("--params", "1,5B"),
                          ("--params", "inf"), ("--params", "1e300"), ("--tokens", "-1T"),
                          ("--mfu", "40"), ("--mfu", "nan"), ("--scaling", "0"), ("--gpus", "0"),
                          ("--failure-factor", "30%"), ("--mode", "qlora"), ("--price", "-1")]:
        line = " ".join(f"{name}={text}" for name, text in {**good, option: value}.items())
        assert option in offline(line, status=2).stderr.splitlines()[0]
    assert "needs --tokens" in offline(f"{SEVEN} --gpus 8 --mode lora", status=2).stderr
    assert "Add --model" in offline("--params 7B --gpus 8 --price 1", status=2).stderr
    assert "Without --price" in offline("--params 7B --gpus 8", status=2).stderr
    assert "h100-sxm" in offline("--params 7B --gpus 8 --price 1 --model h100", status=1).stderr


def test_a_run_too_large_for_money_has_no_price(figures):
    got = figures("--params 100T --tokens 1000T --gpus 1 --model l4 --price 9999999 --mfu 1%")
    assert got["gross"] is None and "The run is too large to price." in got["notes"]


def test_a_pool_prices_the_instance_type_that_a_job_would_get(pool, cloud, figures):
    cloud.put_cluster(nodes=2)
    pool.add_rate("H100SXM.8x", "h100-sxm", 8, "1000.00")
    got = ask(pool, "parameters=7B&gpus=16&model=h100-sxm").ok().json
    assert pick(got, "instance_type", "instances", "hours_per_instance") == ("H100SXM.8x", 2, 287)
    assert pick(got, "gross", "subsidy", "payable") == ("573437.43", "229374.97", "344062.46")
    assert figures("--params 7B --gpus 16 --model h100-sxm --price 125") == {
        **got, "instance_type": None, "instances": 16, "rate": "125.00"}
    assert ask(pool, "parameters=7B&gpus=8&model=l4").refusal == (422, "unknown_model")
    assert ask(pool, "parameters=7B&gpus=8&mode=full").refusal == (400, "missing_field")


def test_a_comparison_has_every_priced_model_and_no_invented_figure(pool, cloud):
    pool.add_rate("L4.1x", "l4", 1, "1.00")
    pool.add_rate("A100.1x", "a100-40gb", 1, "136.00")
    pool.add_rate("B200.8x", "b200-sxm", 8, "1.00")
    pool.add_rate("New.1x", "new", 1, "1.00")
    pool.add_rate("L40S.1x", "l40s", 1, "1.00", effective_from=pool.now + DAY)
    rows = {row["model"]: row for row in ask(pool, "parameters=7B&gpus=4").ok().json["models"]}
    assert list(rows) == ["h100-sxm", "a100-40gb", "l4", "b200-sxm", "new"]
    assert pick(rows["l4"], "fits_in_memory", "fewest_gpus") == (False, 5)
    assert rows["a100-40gb"]["energy_kwh"] is None and rows["a100-40gb"]["gross"]
    assert rows["b200-sxm"]["gross"] is None and "instances of 8" in rows["b200-sxm"]["notes"][0]
    assert pick(rows["new"], "gpu_hours", "fits_in_memory", "gross") == (None, None, None)

    text = pool.cli("--url", pool.url, "estimate", "--params", "7B", "--gpus", 4, user=None).stdout
    assert re.search(r"^new +New.1x( +unknown){6}$", text, re.MULTILINE)
    assert "l4: The training state would not fit in memory" in text
    assert "l4: Its peak rate is unconfirmed" in text


def test_the_subsidy_is_the_callers_own_or_else_the_policys(pool, admin, member):
    def percent(user, *options):
        return pool.cli_json("estimate", "--params", "7B", "--gpus", 8, *options,
                             user=user)["subsidy_percent"]

    admin.patch("/v1/policy", estimates={"subsidy_percent": 50, "tokens_per_parameter": 10})
    pool.add_quota("soon", "lab", subsidy_percent=12.34, ends_at=stamp(pool.now + 9 * DAY))
    pool.add_quota("pending", "lab", starts_at=stamp(pool.now + DAY),
                   ends_at=stamp(pool.now + 2 * DAY))
    assert (percent(member), percent(admin)) == (12.34, 50)
    assert percent(member, "--subsidy", "7.5%") == 7.5
    assert ask(pool, "parameters=7B&gpus=8").json["tokens"] == 70e9
    admin.patch(f"/v1/users/{member.id}", state="suspended")
    assert percent(member) == 50
    with refused(400, field="estimates.mfu_percent"):
        admin.patch("/v1/policy", estimates={"mfu_percent": 0})


def test_an_administrator_corrects_and_extends_the_catalogue(pool, admin):
    assert re.search(r"^a100-40gb +312 +40 +unknown", pool.cli("accelerator", "list").stdout, re.M)
    corrected = pool.cli_json("accelerator", "set", "a100-40gb", "--watts=400", "--memory-gb=none")
    assert pick(corrected, "dense_bf16_tflops", "watts", "memory_gb") == (312, 400, None)
    assert corrected in admin.list("/v1/accelerators")
    with refused(400, field="model"):
        admin.put("/v1/accelerators/A100", watts=400)

    pool.add_rate("Slice", "h200-4g.71gb", 1, "10.00")
    pool.cli("accelerator", "set", "h200-4g.71gb", "--tflops", 500)
    got = ask(pool, "parameters=1B&tokens=840M&gpus=1&model=h200-4g.71gb").ok().json
    assert pick(got, "wall_hours", "gpu_hours", "gross") == (7, 4, "70.00")


def test_the_catalogue_has_the_published_figures(admin, data):
    catalogue = {row["model"]: row for row in admin.list("/v1/accelerators")}
    with (data / "accelerators.csv").open() as file:
        for row in csv.DictReader(file):
            ours = catalogue.pop(row.pop("model"))
            assert bool(row.pop("note")) == bool(ours["note"])
            assert pick(ours, *row) == tuple(int(cell) if cell else None for cell in row.values())
    assert not catalogue


def test_a_policy_file_gives_the_assumptions_with_no_pool(figures):
    policy = ROOT / "policy/programmes/eurohpc.json"
    got = figures(f"--params 7B --gpus 512 --model h100-sxm --price €2,50 --policy {policy}")
    assert pick(got, "gross", "payable") == ("11468.75", "0.00")
