"""A throwaway authority, and its certificate for 127.0.0.1."""

import ssl
from dataclasses import dataclass
from pathlib import Path

import trustme


@dataclass(frozen=True)
class Certificates:
    authority: Path
    chain: Path
    key: Path

    def trusting(self):
        return ssl.create_default_context(cafile=self.authority)


def make_certificates(folder, host="127.0.0.1"):
    authority = trustme.CA()
    issued = authority.issue_cert(host)
    folder.mkdir(parents=True, exist_ok=True)
    files = Certificates(folder / "ca.crt", folder / "tls.crt", folder / "tls.key")
    authority.cert_pem.write_to_path(files.authority)
    issued.cert_chain_pems[0].write_to_path(files.chain)
    issued.private_key_pem.write_to_path(files.key)
    return files
