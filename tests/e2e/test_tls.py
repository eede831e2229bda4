"""TLS in the daemon, and in the SDK by way of the command."""

import json
import os
import signal
import ssl
import subprocess
from typing import TypeVar

from certificates import NAME, Authority, secure
from harness import BIN, ONE_TREE, PATIENCE_S, Client, DaemonTest, framed
from websocket_client import UPGRADE, WebClient

TOKEN = "0123456789abcdef"
EXPIRED = ["-startdate", "20200101000000Z", "-enddate", "20200102000000Z"]
EARLY = ["-startdate", "20900101000000Z", "-enddate", "20900102000000Z"]
AnyClient = TypeVar("AnyClient", bound=Client)


class Tls(DaemonTest):
    def setUp(self) -> None:
        super().setUp()
        self.need("openssl")
        self.ca = Authority(self.folder)

    def guard(self, *options: object) -> None:
        self.serve_logged(*options, env={**os.environ, "SOUGH_TOKENS": f"admin {TOKEN}"})

    def secured(self, kind: type[AnyClient]) -> AnyClient:
        client = kind(self.port)
        self.addCleanup(client.close)
        secure(client, self.ca.path)
        return client

    def command(self, *words: object, **variables: object) -> subprocess.CompletedProcess[str]:
        given = {"SOUGH_TOKEN": TOKEN, "SOUGH_CA": self.ca.path, "SOUGH_SERVER_NAME": NAME, **variables}
        env = {**os.environ, **{name: str(value) for name, value in given.items()}}
        call = [str(word) for word in (BIN / "sough", *words)]
        return subprocess.run(call, env=env, capture_output=True, text=True, timeout=PATIENCE_S)

    def complaint(self, place: str = "tls://127.0.0.1", **variables: object) -> str:
        """Empty if the command was served."""
        done = self.command("ctl", f"{place}:{self.port}", "stats", **variables)
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr

    def reload(self) -> str:
        count = len(self.logged("certificate"))
        self.daemon.send_signal(signal.SIGHUP)
        return str(self.await_log("certificate", count + 1)["message"])

    def test_one_port_serves_tcp_https_and_wss_and_only_probes_in_the_clear(self) -> None:
        self.guard(*self.ca.issue())
        page, web, direct = self.secured(Client), self.secured(WebClient), self.secured(Client)
        page.socket.sendall(
            f"GET /metrics HTTP/1.1\r\nHost: {NAME}\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode()
        )
        self.assertRegex(page.stream.read(), rb"(?s)^HTTP/1.1 200 .*sough_")
        web.socket.sendall(UPGRADE.replace(b"localhost", f"{NAME}\r\nOrigin: https://{NAME}".encode()))
        self.assertIn(b" 101 ", list(iter(web.stream.readline, b"\r\n"))[0])
        for client in (web, direct):
            self.assertEqual(client.greet(TOKEN)["type"], "welcome")
            client.look_from(30)
            while not client.follow(1)[0]["trees"]:
                pass
        # Both are longer than a record.
        self.assertEqual(len(direct.ask("ground", points=bytes(8 * 4096))["heights"]), 4 * 4096)
        self.assertEqual(self.secured(Client).greet("wrong")["code"], "unauthorized")

        self.assertEqual([self.http(path) for path in ("/healthz", "/readyz")], [(200, "ok\n")] * 2)
        for path in ("/", "/metrics"):
            status, text = self.http(path, Authorization=f"Bearer {TOKEN}")
            self.assertEqual((status, "https://" in text), (426, True))
        plain = self.connect()
        plain.socket.sendall(UPGRADE)
        self.assertIn(b" 426 ", plain.stream.readline())
        self.assertIn("needs TLS", self.connect().greet(TOKEN)["message"])

    def test_a_trusted_network_takes_both(self) -> None:
        self.guard(*self.ca.issue(), "--trusted-network")
        # To the SDK this address is another machine's, and to Linux it is loopback.
        self.assertEqual([self.complaint(place) for place in ("tls://127.0.0.1", "0.0.0.0")], ["", ""])

    def test_the_client_checks_the_name_the_chain_and_the_dates(self) -> None:
        middle = Authority(self.folder, "middle", self.ca)
        self.guard(*middle.issue(f"DNS:{NAME},DNS:localhost"))
        self.assertEqual(self.complaint(), "")
        self.assertEqual(self.complaint("tls://localhost", SOUGH_SERVER_NAME=""), "")
        self.assertEqual(self.complaint(SOUGH_CA=middle.path), "")
        self.assertIn("is not for a.example", self.complaint(SOUGH_SERVER_NAME="a.example"))
        self.assertIn("is not for 127.0.0.1", self.complaint(SOUGH_SERVER_NAME=""))
        self.assertIn("is not trusted", self.complaint(SOUGH_CA=Authority(self.folder, "other").path))
        self.assertIn("unknown ca", self.await_log("tls", 3)["message"])
        self.assertIn("is not certificates in PEM", self.complaint(SOUGH_CA=self.scene))

        self.assertIn("is not trusted", self.complaint(SOUGH_CA=""))
        self.assertEqual(self.complaint(SOUGH_CA="", SSL_CERT_FILE=self.ca.path), "")
        (roots := self.folder / "roots").mkdir()
        (roots / "ca.crt").symlink_to(self.ca.path)
        self.call("openssl", "rehash", roots)
        self.assertEqual(self.complaint(SOUGH_CA="", SSL_CERT_DIR=roots), "")

        for dates, logged, told in [
            (EXPIRED, "expired on 2020", "has expired"),
            (EARLY, "until 2090", "yet"),
        ]:
            self.ca.issue(f"DNS:{NAME}", *dates)
            self.assertIn(logged, self.reload())
            self.assertIn(told, self.complaint())
        self.ca.issue("IP:127.0.0.1")
        self.reload()
        self.assertEqual(self.complaint(SOUGH_SERVER_NAME=""), "")
        self.assertEqual(len(self.logged("joined")), 6)

    def test_a_mismatch_is_named_and_costs_no_token(self) -> None:
        self.guard()
        self.assertIn("does not speak TLS", self.complaint())
        self.assertIn("--tls-cert", self.await_log("disconnected")["message"])
        self.guard(*self.ca.issue())
        self.assertRegex(self.complaint("127.0.0.1"), "needs TLS.*tls://")

        def bytes_received() -> float:
            page = self.secured(Client)
            page.socket.sendall(f"GET /metrics HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode())
            rows = page.stream.read().decode().splitlines()
            return next(float(row.split()[1]) for row in rows if row.startswith("sough_received_bytes"))

        counts = [bytes_received(), bytes_received()]
        self.assertRegex(self.complaint("0.0.0.0"), "needs TLS.*tls://")
        counts.append(bytes_received())
        from_command = (counts[2] - counts[1]) - (counts[1] - counts[0])
        self.assertTrue(0 < from_command < len(framed({"token": TOKEN})), counts)

    def test_a_hang_up_renews_the_certificate_and_keeps_connections(self) -> None:
        self.guard(*self.ca.issue())
        kept = self.secured(Client)
        kept.greet(TOKEN)
        (self.folder / "daemon.crt").write_text("half written")
        self.assertRegex(self.reload(), r"daemon\.crt: .*old certificate stays")
        self.assertEqual(self.complaint(), "")
        self.ca.issue("DNS:a.example")
        self.assertIn("is in force", self.reload())
        self.assertEqual(self.complaint(SOUGH_SERVER_NAME="a.example"), "")
        self.assertRaises(ssl.SSLCertVerificationError, self.secured, Client)
        self.assertEqual(kept.ask("stats")["type"], "reply")

    def test_faulty_files_stop_the_daemon_with_a_cure(self) -> None:
        self.scene.write_text(ONE_TREE)
        self.ca.issue()
        self.ca.openssl("pkey", "-in", "daemon.key", "-aes128", "-passout", "pass:word", "-out", "locked.key")
        for options, words in [
            ("--tls-cert absent.crt --tls-key daemon.key", "absent.crt: .*No such file"),
            ("--tls-cert daemon.key", "daemon.key: cannot use it as a certificate"),
            ("--tls-cert daemon.crt", "daemon.crt: cannot read a private key.*--tls-key"),
            ("--tls-cert daemon.crt --tls-key locked.key", "locked.key: .*no password"),
            ("--tls-cert daemon.crt --tls-key ca.key", "ca.key: this key is not that of"),
            ("--tls-key daemon.key", "needs --tls-cert"),
        ]:
            call = [str(BIN / "soughd"), str(self.scene), "--listen", "127.0.0.1:0", *options.split()]
            done = subprocess.run(call, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_S)
            self.assertEqual((done.returncode > 0, done.stdout), (True, ""))
            self.assertRegex(done.stderr, words)

    def test_broken_and_unfinished_handshakes_end_only_themselves(self) -> None:
        self.guard(*self.ca.issue(), "--hello-timeout", 2)
        viewer = self.secured(Client)
        viewer.greet(TOKEN)
        outgoing = ssl.MemoryBIO()
        opener = ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=NAME)
        self.assertRaises(ssl.SSLWantReadError, opener.do_handshake)
        hello = outgoing.read()
        strangers = [self.connect() for _ in range(40)]
        for number, stranger in enumerate(strangers):
            stranger.socket.sendall([hello, hello[:40], hello[:9] + bytes(600), hello + hello][number % 4])
            if number % 5 == 0:
                stranger.close()
        for stranger in strangers:
            if not stranger.stream.closed:
                self.assertIn(stranger.stream.read()[:1], (b"", b"\x15", b"\x16"))
        self.assertEqual(viewer.ask("stats")["connections"], 1)

    def test_a_crowd_of_sdk_viewers_follows_a_redirect_under_the_same_name(self) -> None:
        self.guard(*self.ca.issue())
        roomy_log = self.log.rename(self.folder / "roomy.log")
        # The command's own connection fills this one.
        self.guard(*self.ca.issue(), "--max-connections", 1, "--redirect", self.address)
        done = self.command(
            "load", f"tls://{self.address}", "--viewers", 8, "--seconds", 2, "--settle", 0, "--roam", "--json"
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        figures = json.loads(done.stdout)
        self.assertEqual([figures[key] for key in ("viewers", "viewers_dropped", "errors")], [8, 0, 0])
        self.assertGreater(figures["kbit_s_mean"], 0)
        self.assertEqual(roomy_log.read_text().count('"joined"'), 8)
