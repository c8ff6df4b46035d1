"""HTTP on bare sockets, for tests that must choose the bytes, the source or the moment."""

import contextlib
import http.client
import resource
import socket

from support.client import Reply, encode
from support.pool import PATIENCE_S


def connect(pool, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", pool.port), PATIENCE_S, (source, 0))


def head(method, target, headers=(), version="1.1"):
    pairs = headers.items() if isinstance(headers, dict) else headers
    lines = [f"{method} {target} HTTP/{version}", "Host: pool", *(f"{n}: {v}" for n, v in pairs)]
    return "\r\n".join([*lines, "", ""]).encode()


def begin_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response


def receive(connection):
    response = begin_reply(connection)
    return Reply(response.status, response.headers, response.read())


def exchange(pool, request, source="127.0.0.1"):
    with connect(pool, source) as connection:
        connection.sendall(request)
        return receive(connection)


def signed(client, method, target, body=None):
    headers = {**client.sign(method, target, body), "Content-Length": len(encode(body))}
    return head(method, target, headers) + encode(body)


@contextlib.contextmanager
def senders(pool):
    """Gives a function that sends bytes on a new connection, and returns it without waiting."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    with contextlib.ExitStack() as connections:
        def send(request, source="127.0.0.1"):
            connection = connections.enter_context(connect(pool, source))
            connection.sendall(request)
            return connection
        yield send
