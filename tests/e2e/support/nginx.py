"""Real nginx on loopback, running deploy/nginx.conf with only its ports and paths changed."""

import http.client
import json
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.certificates import Authority
from support.client import Client, Reply
from support.description import ROOT, check_reply
from support.pool import PATIENCE_S

PROGRAM = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")

# What Debian's own nginx.conf puts around a site, in one folder.
MAIN = """
daemon off; pid nginx.pid; error_log error.log info;
events { worker_connections 768; }
http {
    sendfile on; tcp_nopush on; gzip on; default_type application/octet-stream;
    ssl_protocols TLSv1 TLSv1.1 TLSv1.2 TLSv1.3; access_log access.log;
    client_body_temp_path spill; proxy_temp_path spill;
    fastcgi_temp_path spill; scgi_temp_path spill; uwsgi_temp_path spill;
    include site.conf;
}
"""


def write_site(folder, upstream_port, listeners):
    text = (ROOT / "deploy/nginx.conf").read_text()
    changes = {"127.0.0.1:8470": f"127.0.0.1:{upstream_port}",
               "/etc/ssl/gpupool": str(folder), "/var/log/nginx": str(folder)}
    for address, listener in listeners.items():
        changes[f"listen {address}"] = "listen {}:{}".format(*listener.getsockname())
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    assert text.count("listen ") == text.count("listen 127.0.0.1:")
    (folder / "site.conf").write_text(text)
    (folder / "nginx.conf").write_text(("user root;" if os.geteuid() == 0 else "") + MAIN)


class Nginx:
    """Stands in for the pool, in a Client or a Browser. Use it with `with`. The options are those
    of Authority.issue."""

    def __init__(self, pool, upstream_port=None, **options):
        if not PROGRAM:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("install nginx")
        self.pool, self.id, self.scratch = pool, pool.id, pool.scratch
        self.folder = Path(tempfile.mkdtemp(prefix="nginx-", dir=pool.scratch))
        self.authority = Authority(self.folder / "ca.pem")
        self.authority.issue(self.folder, **options)
        self.trust = ssl.create_default_context(cafile=self.authority.file)

        listeners = {address: socket.create_server(("127.0.0.1", 0))
                     for address in ("80", "[::]:80", "443", "[::]:443")}
        self.plain_port, self.port = (listeners[port].getsockname()[1] for port in ("80", "443"))
        self.url = f"https://127.0.0.1:{self.port}"
        write_site(self.folder, upstream_port or pool.port, listeners)
        # It inherits sockets that listen already, so no port is raced for and no start awaited.
        descriptors = [listener.fileno() for listener in listeners.values()]
        self.process = subprocess.Popen(
            [PROGRAM, "-p", self.folder, "-c", "nginx.conf"], pass_fds=descriptors,
            env={"NGINX": "".join(f"{descriptor};" for descriptor in descriptors)})
        for listener in listeners.values():
            listener.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.logs
        assert "temporary file" not in self.logs

    @property
    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*.log"))

    @property
    def requests(self):
        return list(map(json.loads, (self.folder / "gpupool.log").read_text().splitlines()))

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.trust,
                                           timeout=PATIENCE_S)

    def open_socket(self):
        connection = self.connect()
        connection.connect()
        return connection.sock

    def begin(self, method, target, body=b"", headers=None):
        """Sends a request, and returns the connection on which to `receive` its reply."""
        connection = self.connect()
        connection.request(method, target, body or None, headers or {})
        return connection

    def send(self, method, target, body=b"", headers=None):
        reply = receive(self.begin(method, target, body, headers))
        check_reply(method, target, reply)
        return reply

    def client(self, user):
        return Client(self, user.key, user.id)

    def cli(self, *arguments, **options):
        return self.pool.cli("--url", self.url, "--ca-file", self.authority.file, *arguments,
                             **options)

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli("--json", *arguments, **options).stdout)


def receive(connection):
    try:
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()
