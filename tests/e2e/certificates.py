"""A certificate authority for a test, and clients that speak TLS to a daemon."""

import ssl
import subprocess
from pathlib import Path

from harness import Client

NAME = "forest.example.com"


class Authority:
    def __init__(self, folder: Path, name: str = "ca", parent: "Authority | None" = None) -> None:
        self.folder, self.path = folder, folder / f"{name}.crt"
        if parent:
            parent.sign(name, "basicConstraints=critical,CA:TRUE")
        else:
            self.request(name, "-x509", "-out", self.path)
        self.chain = self.path.read_text() if parent else ""

    def openssl(self, *words: object) -> None:
        subprocess.run(["openssl", *map(str, words)], cwd=self.folder, check=True, capture_output=True)

    def request(self, name: str, *words: object) -> None:
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        self.openssl("req", *key, "-subj", f"/CN={name}", *words)

    def sign(self, name: str, extension: str, *dates: str) -> None:
        self.request(name, "-addext", extension, "-out", f"{name}.csr")
        (self.folder / "index").write_text("")
        (self.folder / "ca.conf").write_text(
            "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\ndefault_md=sha256\n"
            "default_days=2\ncopy_extensions=copy\npolicy=any\n[any]\ncommonName=supplied\n"
        )
        signer = ["-config", "ca.conf", "-cert", self.path, "-keyfile", self.path.with_suffix(".key")]
        self.openssl("ca", "-batch", "-notext", *signer, *dates, "-in", f"{name}.csr", "-out", f"{name}.crt")

    def issue(self, hosts: str = f"DNS:{NAME}", *dates: str, name: str = "daemon") -> list[object]:
        """Returns the options with which soughd shows it."""
        self.sign(name, f"subjectAltName={hosts}", *dates)
        path = self.folder / f"{name}.crt"
        path.write_text(path.read_text() + self.chain)
        return ["--tls-cert", path, "--tls-key", path.with_suffix(".key")]


def secure(client: Client, ca_path: Path) -> None:
    """Has a client that has yet to speak go on over TLS. An end without TLS's own goodbye is an error."""
    client.stream.close()
    trust = ssl.create_default_context(cafile=ca_path)
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    client.socket = trust.wrap_socket(client.socket, server_hostname=NAME, suppress_ragged_eofs=False)
    client.stream = client.socket.makefile("rb")
