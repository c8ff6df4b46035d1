"""The benchmark still runs, on a pool far too small to say anything about speed."""

import sys

from support.description import ROOT
from support.pool import BIN

sys.path.append(str(ROOT / "tests/bench"))
import measures  # noqa: E402
import pools  # noqa: E402
import stalls  # noqa: E402
import table  # noqa: E402


def test_every_figure_is_measured_on_a_pool_that_verifies(tmp_path, monkeypatch):
    for name, value in dict(RUNS=1, SUBMISSIONS=120, REPORTS=500, TURNOVERS=20, IDLE_S=0.1).items():
        monkeypatch.setattr(measures, name, value)

    def pool(name, providers, nodes, finished):
        size = pools.Size(providers, nodes, tenants=20, queued=40, finished=finished)
        return pools.Pool(BIN, tmp_path / name, size)

    figures = {"machine": measures.measure_machine(pool("machine", 1, 1, 0)),
               "empty": measures.measure_empty(pool("empty", 1, 1, 0)),
               "wide": measures.measure_passes(pool("wide", 1, 10, 0)),
               "tenth": measures.measure_full(pool("tenth", 2, 20, 100))}

    assert figures["tenth"]["jobs"]["finished"] == 100
    assert figures["tenth"]["jobs"]["queued"] == 40
    unmeasured = [row for row in table.goals(figures) if row[-1] == "not measured"]
    assert [row[2].split("× ")[1] for row in unmeasured] == [
        "Slurm", "Slurm", "Slurm's main cycle", "a tenth", "`sacct`"]
    [verified] = [row for row in table.goals(figures) if row[0].startswith("verification")]
    assert verified[1] == table.number(figures["tenth"]["verification"]["requests_per_s"]) + "/s"
    assert "| jobs finished | 100 |" in table.report(figures)


def test_a_pool_is_built_with_more_placements_than_one_batch_makes(tmp_path):
    size = pools.Size(providers=1, nodes=200, tenants=100, queued=1, finished=300)
    jobs = pools.Pool(BIN, tmp_path / "pool", size).build()
    assert jobs["finished"] == 300 and jobs["running"] > 250


def test_every_heavy_case_is_measured_at_two_sizes(tmp_path):
    rows = table.stalls(stalls.measure(BIN, tmp_path, scale=0.002))
    assert [row[0] for row in rows] == list(stalls.CASES)
    assert rows[0][1] == "2 and 20"
