"""The command line itself: help, wrong usage and exit status."""

import json
import re
import shlex

import pytest

from support.description import OPERATIONS, resolve
from support.pool import run_program

SUBMIT = "submit --model m --gpus 1 --time 1h"


@pytest.fixture
def gpupool(tmp_path):
    """Runs with no pool, key or profile."""
    return lambda *words, **options: run_program("gpupool", *words, home=tmp_path, **options)


@pytest.fixture
def commands(gpupool):
    return json.loads(gpupool("help", "--json").stdout)["commands"]


def test_every_command_has_an_example_that_parses(pool, commands):
    for number, command in enumerate(commands):
        home = pool.scratch / f"home-{number}"
        home.mkdir()
        assert command["example"] in pool.cli(*command["name"].split(), "--help").stdout
        assert command["example"].startswith(f"gpupool {command['name']}")

        words = shlex.split(re.sub(r"https?://\S+", pool.url, command["example"]))[1:]
        user = pool.add_user(f"admin-for-{number}", "admin")
        done = pool.cli(*words, user=user, home=home, status=None)
        assert done.returncode in (0, 1), done.stderr


def test_every_route_has_a_command(commands):
    routes = {tuple(route.split()) for command in commands for name in ("route", "other_routes")
              if command[name] for route in command[name].split(",")}
    assert routes == set(OPERATIONS)


def test_every_query_parameter_has_an_option(commands):
    for (method, path), operation in OPERATIONS.items():
        # The commands send these by themselves.
        described = {parameter["name"] for parameter in resolve(operation.get("parameters", []))
                     if parameter["in"] == "query"} - {"limit", "after", "with_last_use"}
        # A command that takes --yes makes a dry run to learn what to ask about.
        filled = {"dry_run" if option["name"] == "--yes" else option["field"]
                  for command in commands if command["route"] == f"{method} {path}"
                  for option in command["options"]}
        assert described <= filled, path


def test_an_option_takes_a_value_in_every_command_or_in_none(commands):
    """Otherwise it could not stand before the command."""
    kinds = {(option["name"], option["takes_value"])
             for command in commands for option in command["options"]}
    assert len(kinds) == len({name for name, _ in kinds})


@pytest.mark.parametrize(("line", "said"), [
    ("jbo list", "`gpupool job list`"),
    ("job lst", "`gpupool job list`"),
    ("list jobs", "`gpupool job list`"),
    ("cancel j1", "`gpupool job cancel`"),
    ("sumbit", "`gpupool submit`"),
    ("xyzzy", "`gpupool help`"),
    ("quota", "list, show, add"),
    ("job show", "needs JOB"),
    ("job show ''", "JOB: it is empty"),
    ("job show j1 j2", '"j2"'),
    ("job list --stat queued", "Did you mean --state?"),
    ("job list --state", "--state needs a value"),
    ("job list --state --tenant lab", "--state needs a value"),
    ("job list --state a --state b", "--state is given twice"),
    ("submit -- train", "--model, --gpus, --time"),
    (f"{SUBMIT} python train.py", "Put -- before"),
    (f"{SUBMIT} --preemptible=no -- train", "takes no value"),
    (f"{SUBMIT} --cpus 4 -- train", "share of the node's CPUs and memory"),
    (f"{SUBMIT} --mem=64G -- train", "share of the node's CPUs and memory"),
    (f"{SUBMIT} --nodes 2 -- train", "--gpus for the whole job"),
    (f"{SUBMIT} --env A -- train", "NAME=VALUE"),
    (f"{SUBMIT} --name \udcff -- train", "not UTF-8"),
    ("submit --model m --gpus many --time 1h -- train", '--gpus: "many"'),
    ("submit --model m --gpus 1 --time 4 -- train", '--time: "4"'),
    ("key revoke abc", "not a public key"),
    ("whoami", "gpupool join URL CODE"),
    ("info --url pool", "not a pool's URL"),
])
def test_wrong_usage_says_what_to_do(gpupool, line, said):
    done = gpupool(*shlex.split(line), status=2)
    assert said in done.stderr
    assert done.stdout == ""
    assert said in json.loads(gpupool("--json", *shlex.split(line), status=2).stdout)["detail"]


def test_help_on_a_noun_lists_its_verbs(gpupool):
    assert "quota show" in gpupool("quota", "--help").stdout
    assert gpupool("help", "quota").stdout == gpupool("quota", "-h").stdout


def test_options_may_stand_anywhere(pool, member):
    done = pool.cli("--model", "h100-sxm", "--json", "--name", "job", "submit", "--gpus=2",
                    "--time", "1d12h", "--env", "A=b=c", "--", "train", "--help", "", user=member)
    job = json.loads(done.stdout)
    assert (job["name"], job["gpus"], job["time_limit_seconds"]) == ("job", 2, 36 * 3600)
    assert (job["command"], job["env"]) == (["train", "--help", ""], {"A": "b=c"})
    assert done.stderr == ""


@pytest.mark.parametrize("program", ["gpupool", "gpupoold", "gpupool-agent"])
def test_every_program_takes_h_for_help(tmp_path, program):
    short, long = (run_program(program, word, home=tmp_path).stdout for word in ("-h", "--help"))
    assert short == long and f"Usage: {program}" in long


AGENT = "gpupool-agent --url http://127.0.0.1:1 --key absent --provider p --cluster c --state s"


@pytest.mark.parametrize(("line", "said"), [
    ("gpupool-agent --chek", "Did you mean --check?"),
    ("gpupool-agent --partition gpu", "needs --url, --key, --provider, --cluster, --backend"),
    (f"{AGENT} --backend pbs", "local, slurm or kubernetes"),
    (f"{AGENT} --backend local --che", "Did you mean --check?"),
    (f"{AGENT} --backend local --qos pool", "--backend local` has no option --qos"),
    (f"{AGENT} --backend local --pace", "--pace needs a value"),
    (f"{AGENT} --backend local --pace -1", "whole number of seconds"),
    (f"{AGENT} --backend local --feature A --feature a", "--feature must be an id"),
    (f"{AGENT} --backend local --json", "only with --help"),
    ("gpupoold --dta pool check", "Did you mean --data?"),
    ("gpupoold backup --data pool -- backups", "no option --."),
    ("gpupoold restore --data pool backups --replace=no", "--replace takes no value"),
])
def test_a_services_wrong_usage_says_what_to_do(tmp_path, line, said):
    assert said in run_program(*line.split(), home=tmp_path, status=2).stderr


@pytest.mark.parametrize(("line", "said"), [
    (f"{AGENT} --backend local --key --other", "Cannot read --other"),
    (f"{AGENT} --backend local --check=true", "Cannot read absent"),
    ("gpupoold check --data first --data --second", "--second"),
])
def test_a_service_takes_the_last_value_of_an_option_whatever_it_looks_like(tmp_path, line, said):
    assert said in run_program(*line.split(), home=tmp_path, status=1).stderr
