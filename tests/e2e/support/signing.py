"""Ed25519 keys and RFC 9421 signatures, written from the RFC so that they check the daemon's."""

import base64
import hashlib
import json
import os
import tempfile
import time

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class Key:
    """A new key, or the one in a PEM file. `public` is its keyid."""

    def __init__(self, path=None):
        if path:
            self.private = serialization.load_pem_private_key(path.read_bytes(), None)
        else:
            self.private = Ed25519PrivateKey.generate()
        raw = self.private.public_key().public_bytes(
            serialization.Encoding.Raw, serialization.PublicFormat.Raw)
        self.public = base64.urlsafe_b64encode(raw).decode().rstrip("=")

    @property
    def code(self):
        """Its seed, as an invitation gives it."""
        seed = self.private.private_bytes(serialization.Encoding.Raw,
                                          serialization.PrivateFormat.Raw,
                                          serialization.NoEncryption())
        return base64.urlsafe_b64encode(seed).decode().rstrip("=")

    def save(self, path):
        """Whole or not at all, since a program that another thread started may be reading it."""
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(self.private.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                serialization.NoEncryption()))
        os.replace(draft.name, path)
        return path


def content_digest(body):
    return f"sha-256=:{base64.b64encode(hashlib.sha256(body).digest()).decode()}:"


def sign(key, method, target, body=b"", *, headers=None, components=None, label="sig",
         derived=None, **parameters):
    """Returns the headers of a signed request.

    `parameters` (tag, nonce, created, ...) are signed in the order given; None leaves one out.
    `derived` gives the values of further components, such as @authority.
    """
    headers = dict(headers or {})
    if body:
        headers.setdefault("Content-Type", "application/json")
        headers.setdefault("Content-Digest", content_digest(body))
    if components is None:
        components = ["@method", "@path", "@query"] + (["content-digest"] if body else [])
    parameters.setdefault("created", int(time.time()))
    parameters.setdefault("keyid", key.public)

    path, _, query = target.partition("?")
    values = {"@method": method, "@path": path, "@query": f"?{query}", **(derived or {})}
    values.update((name.lower(), value) for name, value in headers.items())
    covered = "(" + " ".join(f'"{name}"' for name in components) + ")" + "".join(
        f";{name}={json.dumps(value)}" for name, value in parameters.items() if value is not None)
    lines = [f'"{name}": {values[name]}' for name in components]
    base = "\n".join([*lines, f'"@signature-params": {covered}'])

    headers["Signature-Input"] = f"{label}={covered}"
    headers["Signature"] = f"{label}=:{base64.b64encode(key.private.sign(base.encode())).decode()}:"
    return headers
