"""gpupool simulate, which needs no pool: its figures, its tables of shares, and sacct's output."""

import csv
import json

import pytest

from support.client import pick
from support.pool import run_program

HEADER = "tenant,submit_seconds,run_seconds,gpus\n"
WAITS = ("total_wait_seconds", "mean_wait_seconds", "max_wait_seconds")
# Both tenants have used the node for as long when their next jobs compete for it, at 200.
RIVALS = HEADER + "a,0,200,4\nb,0,200,4\na,1,100,8\nb,2,100,8\n"
SACCT = "JobID|Account|State|Submit|Elapsed|AllocTRES\n"
NOON = "2025-09-12T12:00:00"


class Simulator:
    def __init__(self, home):
        self.home = home

    def run(self, trace, *options, nodes=1, gpus=8, status=0, **files):
        """`trace` is a file or the text of one. Each of `files` is the text of that option's."""
        for name, text in files.items():
            (self.home / name).write_text(text)
        if isinstance(trace, str):
            (self.home / "trace").write_text(trace)
            trace = "trace"
        return run_program("gpupool", "simulate", str(trace), f"--nodes={nodes}",
                           f"--gpus-per-node={gpus}", *options,
                           *[f"--{name}={name}" for name in files], home=self.home, status=status)

    def summary(self, trace, *options, **named):
        return json.loads(self.run(trace, "--json", *options, **named).stdout)

    def jobs(self, trace, *columns, **named):
        """These columns of the file of starts, in the order of the trace's lines."""
        self.run(trace, "--output=starts.csv", **named)
        with open(self.home / "starts.csv", newline="") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: int(row["line"]))
        return [tuple(int(cell) if cell.isdigit() else cell for cell in pick(row, *columns))
                for row in rows]

    def starts(self, trace, **named):
        return [start for _, start in self.jobs(trace, "line", "start_seconds", **named)]


@pytest.fixture
def simulator(tmp_path):
    return Simulator(tmp_path)


def noted(summary, kind):
    return {note["reason"]: note["lines"] for note in summary[kind]}


def test_the_figures_of_a_trace_worked_by_hand(simulator):
    # c's job ends, by its limit, before the start promised to a's second. First come, it waits.
    trace = HEADER + "a,0,3600,6\na,10,3600,8\nc,20,100,1\n"
    summary = simulator.summary(trace, "--price=₹153", "--subsidy=40")
    assert pick(summary, "jobs", "gpu_seconds", *WAITS) == (3, 50500, 3590, 1197, 3590)
    assert pick(summary, *[f"fifo_{wait}" for wait in WAITS]) == (10770, 3590, 7180)
    assert pick(summary, "utilisation_percent", "fifo_utilisation_percent") == (87.67, 86.47)
    assert pick(summary, "gross", "subsidy", "payable") == ("2146.25", "858.50", "1287.75")
    assert pick(summary["light_tenants"], "tenants", "mean_wait_seconds",
                "fifo_mean_wait_seconds") == (1, 0, 7180)
    assert [pick(tenant, "id", "jobs", "gpu_seconds", "total_wait_seconds")
            for tenant in summary["tenants"]] == [("a", 2, 50400, 3590), ("c", 1, 100, 0)]
    assert [pick(size, "min_gpus", "max_gpus", "jobs") for size in summary["sizes"]] == [
        (1, 1, 1), (5, 8, 2)]
    assert simulator.summary(trace, "--order=fifo", "--no-backfill")["total_wait_seconds"] == 10770

    lines = [line.split() for line in simulator.run(trace, "--price=153", "--subsidy=40")
             .stdout.splitlines()]
    assert "c 1 1 0.03 ₹1.70 0s 1h 59m 40s 0s 1h 59m 40s".split() in lines
    assert ["Utilisation", "87.67%", "86.47%"] in lines


def test_philly_first_come_and_by_the_default_policy(simulator, data):
    summary = simulator.summary(data / "traces/philly.csv", gpus=640)
    light = summary["light_tenants"]
    assert pick(summary, "jobs", "fifo_total_wait_seconds") == (82247, 2727864272)
    assert pick(light, "tenants", "fifo_mean_wait_seconds") == (8, 25523)
    assert summary["mean_wait_seconds"] <= 12000 and summary["max_wait_seconds"] <= 600000
    assert light["mean_wait_seconds"] <= 750


def test_every_job_of_philly_runs_on_nodes_of_eight(simulator, data):
    summary = simulator.summary(data / "traces/philly.csv", nodes=80)
    assert pick(summary, "jobs", "left_out") == (82247, [])


def test_shares_come_from_the_table_or_from_the_policys_categories(simulator):
    policy = '{"categories": [{"id": "firm", "shares": 1}, {"id": "lab", "shares": 3}]}'
    assert simulator.starts(RIVALS) == [0, 0, 200, 300]
    assert simulator.starts(RIVALS, shares="tenant,shares\nb,3\n") == [0, 0, 300, 200]
    assert simulator.starts(RIVALS, shares="Tenant;Category\na;firm\nb;lab\n",
                            policy=policy) == [0, 0, 300, 200]
    told = simulator.run(RIVALS, shares="tenant,shares\na,1\nB,3\n").stderr
    assert "one share: b." in told and "no jobs: B." in told


def test_a_parent_caps_its_children_together_and_answers_for_their_use(simulator):
    capped = "tenant,shares,parent,max_gpus\na,1,institute,\nb,1,institute,\ninstitute,1,,4\n"
    assert simulator.starts(RIVALS, shares=capped) == [0, 200, "", ""]
    assert noted(simulator.summary(RIVALS, shares=capped), "left_out") == {"over_cap": [4, 5]}

    trace = HEADER + "a,0,200,8\nb,1,100,8\nc,2,100,8\n"
    assert simulator.starts(trace) == [0, 200, 300]
    assert simulator.starts(trace, shares="tenant,shares,parent\nb,1,a\n") == [0, 300, 200]


def test_a_job_that_could_never_run_is_named_and_holds_up_nothing(simulator):
    trace = HEADER + "a,0,60,16\n=b,0,60,8\n"
    assert "line 2" in simulator.run(trace).stderr
    summary = simulator.summary(trace)
    assert (summary["jobs"], noted(summary, "left_out")) == (1, {"too_large": [2]})
    assert simulator.jobs(trace, "tenant", "start_seconds") == [("a", ""), ("'=b", 0)]


def test_fox_reads_as_its_gpu_jobs_that_ran(simulator, data):
    summary = simulator.summary(data / "traces/fox-sacct.txt", nodes=4)
    assert pick(summary, "jobs", "gpu_seconds") == (65, 3360033)
    assert sum(note["rows"] for note in summary["left_out"]) == 301 - 65


@pytest.mark.parametrize("name", ["sacct-duplicates.txt", "sacct-X-duplicates-delimiter.txt"])
def test_slurms_records_agree_with_the_jobs_own_clocks(simulator, data, name):
    with open(data / "slurm-captures/truth.csv", newline="") as file:
        truth = [row for row in csv.DictReader(file) if float(row["gpu_s_running"]) > 0]
    expected = sorted((int(row["gpus"]), float(row["ran_s"])) for row in truth)
    read = sorted(simulator.jobs(data / "slurm-captures" / name, "gpus", "run_seconds"))
    assert [gpus for gpus, _ in read] == [gpus for gpus, _ in expected]
    # The job that still ran was captured up to two seconds after its clock was read.
    assert [run for _, run in read] == pytest.approx([run for _, run in expected], abs=2)


def test_sacct_as_a_site_saves_it(simulator):
    header = "JobID|JobName|User|Account|State|Submit|Start|Elapsed|Timelimit|AllocTRES|Comment|\n"
    rows = """\
1_0|a|b|u|lab|COMPLETED|@00|@01|1-00:00:00|2-00:00:00|gres/gpu:a100=2,gres/gpu=2|x|y|
1_0.batch|batch||lab|COMPLETED|@01|@01|1-00:00:00||gres/gpu=2||
1_[1-9%2]|"a|u|lab|PENDING|@00|Unknown|00:00:00|Partition_Limit|||
2+0|het|u|lab|FAILED|@10|@10|00:01:00|UNLIMITED|gres/gpu:t4=1||
2+1|het|u|lab|FAILED|@10|@10|00:01:00|UNLIMITED|cpu=4,gres/gpumem=0||
3|again|u||REQUEUED|@20|@20|00:00:05|01:00|gres/gpu=4||
3|again|u||TIMEOUT|@25|@30|00:01:24|01:00|gres/gpu=4||
4|gone|u|lab|CANCELLED by 9|@30|@40|00:00:00|01:00|gres/gpu=8||
5|long|u|lab|RUNNING|@40|@40|00:10:00|01:00:00|gres/gpu=1||
""".replace("@", "2025-09-12T12:00:")
    later = rows.splitlines()[-1].replace("RUNNING", "COMPLETED").replace("00:10:00", "00:20:00")
    trace = "$ sacct -p -o JobID,Account,Submit\n" + header + rows + header + later + "\n"
    assert simulator.jobs(trace, "line", "tenant", "submit_seconds", "run_seconds", "gpus",
                          "time_limit_seconds") == [
        (3, "lab", 0, 86400, 2, 172800), (6, "lab", 10, 60, 1, 120), (8, "u", 20, 5, 4, 60),
        (9, "u", 25, 84, 4, 84), (11, "lab", 40, 1200, 1, 3600)]
    summary = simulator.summary(trace)
    assert noted(summary, "left_out") == {
        "step": [4], "never_ran": [5, 10], "no_gpus": [7], "repeated": [13]}
    assert noted(summary, "adjusted") == {"no_limit": [6], "overran": [9], "still_running": [11]}


@pytest.mark.parametrize("header", ["JobID|JobName|{}", "JobID|{}|JobName", "JobName|JobID|{}",
                                    "JobID|{}|JobName|"])
@pytest.mark.parametrize("name", [b"r\xe9sum\xe9", b"two\nlines", b"a|b\r\n\nc", b"ends\n"])
def test_whatever_a_job_is_called_it_is_read(simulator, header, name):
    row = header.format(f"lab|{NOON}|3600|gres/gpu=2").encode() + b"\n"
    (simulator.home / "jobs").write_bytes(
        header.format("Account|Submit|ElapsedRaw|AllocTRES").encode() + b"\n" +
        b"".join(row.replace(b"JobID", b"%d" % id).replace(b"JobName", called)
                 for id, called in enumerate([b"first", name, b"last"])))
    assert pick(simulator.summary(simulator.home / "jobs"), "jobs", "gpu_seconds") == (3, 21600)


def test_an_account_in_another_encoding_needs_it_named(simulator):
    trace = simulator.home / "jobs"
    trace.write_bytes((SACCT + f"1|café|FAILED|{NOON}|01:00|gres/gpu=1\n").encode("latin-1"))
    assert "--encoding" in simulator.run(trace, status=1).stderr
    assert simulator.summary(trace, "--encoding=latin1")["tenants"][0]["id"] == "café"


def test_a_dependency_is_no_wait_and_a_slice_is_no_gpu(simulator):
    trace = "JobID|Account|Submit|Eligible|Start|ElapsedRaw|TimelimitRaw|AllocTRES\n" + """\
1|lab|@00|@00|@00|30|1|gres/gpu=8
2|lab|@00|@30|@31|30|1|gres/gpu=8
3|lab|@00|@00|@00|30|1|gres/gpu:1g.10gb=2,gres/gpu=2
4|lab|@00|@00|@00|30|1|cpu=1,gres/shard:a100=4,gres/shard=4
5|lab|@59|Unknown|@59|30|1|gres/gpu:a100=1,gres/gpu:nvidia_a100_3g.39gb=1,gres/gpu=2
""".replace("@", "2025-09-12T12:00:")
    assert simulator.jobs(trace, "submit_seconds", "start_seconds", "gpus") == [
        (0, 0, 8), (30, 30, 8), (59, 60, 1)]
    summary = simulator.summary(trace)
    assert noted(summary, "left_out") == {"slices": [4, 5]}
    assert noted(summary, "adjusted") == {"held": [3], "some_slices": [6]}


@pytest.mark.parametrize("trace", [
    "JobIDRaw;User;Submit;ElapsedRaw;TimelimitRaw;AllocGRES\n1;u;1757678400;90;3;gpu:a100:2\n",
    f"JobID|User|Submit|Start|End|Suspended|AllocTRES\n1|u|{NOON}|{NOON}|2025-09-12T12:02:00|"
    "00:00:30|gres/gpu=2\n",
    f"WorkDir|JobID|User|Submit|ElapsedRaw|AllocTRES\n/cluster/user/start|1|u|{NOON}|90|"
    "gres/gpu=2\n",
    f'JobID,User,Submit,Elapsed,AllocTRES\r\n1,u,{NOON},00:01:30,"cpu=1,gres/gpu=2"\r\n',
])
def test_other_columns_and_delimiters_give_the_same_job(simulator, trace):
    assert simulator.jobs(trace, "tenant", "run_seconds", "gpus", "time_limit_seconds") == [
        ("u", 90, 2, 180)]


@pytest.mark.parametrize("trace, words", [
    (SACCT + f"1|a|FAILED|{NOON}|00:01:00|gres/gpu=1\n2|a|FAILED|{NOON}|00:0", ["line 3", "cut"]),
    (SACCT + "1|a|FAILED|Ystday 12:00|00:01:00|gres/gpu=1\n", ["line 2", "SLURM_TIME_FORMAT"]),
    (SACCT + f"1|a|FAILED|{NOON}|soon|gres/gpu=1\n", ["line 2", "Elapsed", "soon"]),
    (SACCT + f"1|a|b|FAILED|{NOON}|00:01:00|gres/gpu=1\n", ["line 2", "7 cells"]),
    (SACCT + f"1|a|FAILED|{NOON}|00:01:00|cpu=1\n", ["no GPUs", "AccountingStorageTRES"]),
    (f"JobID|JobName|Account|Comment|Submit|Elapsed|AllocTRES\n1|w|x|y|z|{NOON}|01:00|gres/gpu=1\n",
     ["line 2", "not clear"]),
    ("JobID|Account|State|Elapsed|AllocTRES\n", ["line 1", "lacks Submit"]),
    ("JobID     Account   State\n--------- --------- -----\n", ["line 1", "--parsable2"]),
    (f"1|a|FAILED|{NOON}|00:01:00|gres/gpu=1\n", ["no header", "--parsable2"]),
    (f"1|gpus|FAILED|{NOON}|00:01:00|gpu:1\n", ["no header", "--parsable2"]),
    ('{\n "jobs": [\n  {"account": "a", "user": "u", "state": {}}]}', ["JSON", "--parsable2"]),
    (HEADER + "a,0,60,1\nTotal,,60,1\n", ["line 3", "totals"]),
    (f"{SACCT.strip()}|JobName\n1|a|FAILED|{NOON}|01:00|gres/gpu=1|x\n2|a", ["line 3", "cut"]),
    (HEADER + "a,0,60,9\n", ["line 2", "--nodes"]),
])
def test_a_bad_trace_is_refused_with_its_line_and_the_cure(simulator, trace, words):
    complaint = simulator.run(trace, status=1).stderr
    assert all(word in complaint for word in words), complaint


@pytest.mark.parametrize("shares, words", [
    ("tenant,shares\na,1\na,2\n", ["line 3", "line 2"]),
    ("tenant,shares\na,1\nb,2\nTotal,3\n", ["line 4", "totals"]),
    ("tenant,shares\na,-1\n", ["line 2", "shares"]),
    ("tenant,shares,category\na,,\n", ["line 2", "neither"]),
    ("tenant,shares,parent\na,1,institute\n", ["line 2", "institute has no row"]),
    ("tenant,shares,parent\na,1,b\nb,1,a\n", ["line 2", "circle"]),
    ("tenant,category\na,lab\n", ["line 2", "no category"]),
])
def test_a_bad_table_of_shares_is_refused(simulator, shares, words):
    complaint = simulator.run(RIVALS, shares=shares, status=1).stderr
    assert all(word in complaint for word in words), complaint


@pytest.mark.parametrize("option", ["--order=random", "--subsidy=40", "--price=$5", "--price=-1",
                                    "--output=./trace"])
def test_wrong_usage_names_the_option_and_harms_no_file(simulator, option):
    assert option.split("=")[0] in simulator.run(RIVALS, option, status=2).stderr.splitlines()[0]
    assert (simulator.home / "trace").read_text() == RIVALS
