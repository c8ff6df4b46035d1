"""A private certificate authority, made afresh for a test."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


def name_of(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


class Authority:
    """`file` is its own certificate."""

    def __init__(self, file):
        self.file, self.name = file, name_of(file.stem)
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.certificate = self.sign(self.name, self.key, x509.BasicConstraints(True, None))
        file.write_bytes(self.certificate.public_bytes(PEM))

    def sign(self, subject, key, extension, days_left=1):
        end = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days_left)
        return (x509.CertificateBuilder(self.name, subject, key.public_key(),
                                        x509.random_serial_number())
                .not_valid_before(end - datetime.timedelta(2)).not_valid_after(end)
                .add_extension(extension, critical=True).sign(self.key, hashes.SHA256()))

    def issue(self, folder, address="127.0.0.1", days_left=1):
        """Writes a server's fullchain.pem and privkey.pem."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        certificate = self.sign(name_of("pool"), key, names, days_left)
        (folder / "fullchain.pem").write_bytes(certificate.public_bytes(PEM))
        (folder / "privkey.pem").write_bytes(key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
