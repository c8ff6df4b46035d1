"""The inputs that each fuzz target starts from."""

import base64
import hashlib
import json
from pathlib import Path

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

ROOT = Path(__file__).resolve().parents[2]
RECORDED = ROOT / "tests/fuzz/recorded"
HISTORY = (RECORDED / "history.jsonl").read_text().splitlines()
KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))  # the targets' fixed_key
PUBLIC = KEY.public_key().public_bytes(pem.Encoding.Raw, pem.PublicFormat.Raw)
KEY_ID = base64.urlsafe_b64encode(PUBLIC).decode().rstrip("=")
ORIGIN = "example.org/pool"


def b64(data):
    return base64.b64encode(data).decode()


def encoded(*texts):
    return [text.encode(encoding) for text in texts for encoding in ("utf-8-sig", "utf-16")]


def request(components, *headers, body=""):
    return "\n".join([
        "POST /v1/jobs?a=b%20c&d", *headers,
        f'Signature-Input:sig=("@method" "@path" "@query"{components});created=1772409600;'
        f'keyid="{KEY_ID}";nonce="0123456789abcdef";tag="pool";alg="ed25519";expires=1772409900',
        "", body])


def receipts():
    entries = [(json.loads(line), line) for line in HISTORY]
    for job in sorted({entry["job"] for entry, _ in entries if entry["type"] == "charge"}):
        yield "\n".join([job, *(
            line for entry, line in entries if entry.get("job") == job
            and entry["type"] in ("job", "placement", "job_extended", "charge", "job_ended"))])


def ledger():
    """The founding, and the first input of each other type, each with the entry that follows."""
    types = [json.loads(line)["type"] for line in HISTORY]
    for kind in ("pool", "request", "placement", "timer", "idleness", "preemption"):
        yield "\n".join(HISTORY[types.index(kind):][:2])


def policies():
    for file in sorted(ROOT.glob("policy/programmes/*.json")):
        for name, value in json.loads(file.read_bytes()).items():
            yield json.dumps({name: value}, separators=(",", ":"), ensure_ascii=False)


DIGEST = f"sha-256=:{b64(hashlib.sha256(b'{}').digest())}:"
NOTE = f"{ORIGIN}\n42\n{b64(bytes(32))}"
KEY_HASH = hashlib.sha256(ORIGIN.encode() + b"\n\1" + PUBLIC).hexdigest()[:8]
TABLES = ['id,name,gpu_hours\r\nlab,"Speech, ""and"" text",100\r\n\r\nb,विज्ञान,\r\n',
          'Quotas for 2026\n\nGPU hours;ID;Note\n"1,5";a;"two\nlines"\n',
          "sep=;\rid;name\ra;=1+1\r", "ID\tName\n a \t'b\n"]
SACCT = [
    "JobID|Account|State|Submit|Start|ElapsedRaw|TimelimitRaw|AllocTRES\n"
    "7|lab|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:01:00|60|10|cpu=8,gres/gpu=2\n"
    "7.batch|lab|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:01:00|60||cpu=8\n"
    "8_1|lab|CANCELLED by 1000|2026-03-02T00:00:00|None|0|UNLIMITED|\n",
    "JobIDRaw|JobName|User|Cluster|State|Submit|Start|End|Elapsed|Suspended|Timelimit|AllocGRES|\n"
    "9|a|b|u|c|RUNNING|1772409600|1772409660|Unknown|1-02:03:04|00:00:10|04:00:00|gpu:a100:2|\n",
    "JobID|Account|Submit|Start|End|AllocTRES\n1|a|1772409600|1772409660|1772409760|gres/gpu=1\n"]

SEEDS = {
    "structured": [DIGEST, 'a=(1 -2.5 "x\\"y";k);p=?0, b=:AAE=:, c', 'tok/en:1;q=@17, %"%c3%a9"',
                   "999999999999.999", f"sha-512=:{b64(hashlib.sha512(b'{}').digest())}:"],
    "signature": [
        request(""), request(' "content-digest"', f"Content-Digest:{DIGEST}", body="{}"),
        request(' "content-digest";key="sha-256" "x";bs "@authority" "@request-target"',
                f"Content-Digest:{DIGEST}", "X: a ", "x:b", "Host:Pool:443", body="{}"),
        request(' "content-digest";sf "@query-param";name="a" "@target-uri" "@scheme"',
                f"Content-Digest:{DIGEST}", "Host:pool", body="{}"),
        request("", f"Signature:sig=:{b64(bytes(64))}:"),
        '"@method": GET\n"@signature-params": ("@method");created=1'],
    "times": ["2026-03-31T17:30:00Z", "2028-02-29t23:59:59.5-05:30", "1970-01-01T00:00:00+00:00",
              "9999-12-31T23:59:59Z", "+05:30", "2026-03", "Mar-26", "31-03-2027 17:30", "now",
              "31 Mar 2027 24:00 +05:30", "1/4/2027 5:30 PM", "+30d", "1d12h", "1.5h", "04:00:00"],
    "amounts": ["305982.80", "-2.5", "9999999999999999.99", "9223372036854775807", "12,34,567",
                "₹1,23,456.50", "1.234,50 EUR", "Rs. 5", "१२", "1.6920E+02", "12.5%", "1.5T",
                "70e9", "0000-0002-1825-0097", "00AAAAA0000A1Z5", "dipp 007", "j17"],
    "csv": TABLES + encoded(*TABLES[:2]) + [TABLES[0].encode("utf-16-be"), b"id\ncaf\xe9\n"],
    "sheets": [file.read_bytes() for file in [*sorted(ROOT.glob("deploy/examples/*.csv")),
                                              RECORDED / "statement.csv"]],
    "traces": SACCT + encoded(SACCT[2]) + [
        "tenant,submit_seconds,run_seconds,gpus,time_limit_seconds\na,0,60,1,\nb,5,60,8,30\n"],
    "slurm": ["CANCELLED by 1000", "2026-03-31T17:30:00", "1772409600", "1-02:03:04", "UNLIMITED",
              "cpu=8,gres/gpu:a100=2,gres/gpu=2", "gpu:a100:3(IDX:0-1,5),nic:1", "idle+drain*",
              "NodeName=n1 CPUTot=64 CPUEfctv=60\n RealMemory=512000 MemSpecLimit=10 Gres=gpu:8\n",
              "JobIDRaw|State|Start|End|ElapsedRaw|Suspended|AllocTRES|ExitCode\n"
              "7|REQUEUED|100|160|60|00:00:00|gres/gpu=1|0:0\n"
              "7|FAILED|200|290|80|00:00:10|gres/gpu=1|1:9\n"],
    "prometheus": ['DCGM_FI_DEV_GPU_UTIL{gpu="0",pod="a\\"b\\n\\\\",} 97.5 1772409600', "up +Inf",
                   "# TYPE up gauge", 'a { b = "c" } NaN'],
    "checkpoints": [NOTE, f"{NOTE}\nextension\1— witness {b64(bytes(68))}\r\n\n"],
    "keys": [KEY_ID, PUBLIC.hex(), b64(PUBLIC), f"{ORIGIN}+{KEY_HASH}+{b64(bytes([1]) + PUBLIC)}",
             KEY.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()),
             KEY.public_key().public_bytes(pem.Encoding.PEM,
                                           pem.PublicFormat.SubjectPublicKeyInfo)],
    "receipts": list(receipts()),
    "policy": [*policies(), *encoded('{"name": "पूल"}')],
    "ledger": list(ledger()),
    "requests": (RECORDED / "requests.txt").read_text().strip().split("\n\n"),
}

# Values at the edges, which bytes changed at random seldom spell.
WORDS = ["0", "-1", "null", "true", "[]", "{}", '""', "1e308", "0.001", "1000000", "2147483648",
         "9223372036854775807", "-9223372036854775808", "999999999999999999", "9999999999999999.99",
         "9999-12-31T23:59:59Z", "1970-01-01T00:00:00Z", "9999-12", "0000-01", "\\u0000", "%00",
         "%ff", "\ufeff", "\u00a0", "\r\n"]
