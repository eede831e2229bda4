"""The recipe for TLS in packaging/nginx.conf, with only its port, upstream and certificate changed."""

import os
import socket
import ssl

from harness import ROOT, DaemonTest, Message
from websocket_client import UPGRADE, WebClient

NAME, TOKEN = "forest.example.com", "0123456789abcdef"


class Proxy(DaemonTest):
    def start_nginx(self, without: str = "") -> None:
        key, self.certificate = self.folder / "forest.key", self.folder / "forest.pem"
        request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={NAME}"]
        self.call("openssl", *request, "-keyout", key, "-out", self.certificate)
        # nginx cannot report a port that it picked, but it can inherit a socket.
        door = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(door.close)
        self.proxy_port = door.getsockname()[1]
        recipe = (ROOT / "packaging/nginx.conf").read_text().replace("/etc/ssl", str(self.folder))
        recipe = recipe.replace("listen 443", f"listen 127.0.0.1:{self.proxy_port}")
        recipe = recipe.replace(without, "")
        scratch = "".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid {self.proxy_port}.pid; events {{}}\n"
            f"http {{ access_log off; {scratch}\n{recipe.replace('127.0.0.1:7684', self.address)}}}"
        )
        door.setblocking(False)
        env = {**os.environ, "NGINX": f"{door.fileno()};"}
        call = ["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        with door:
            self.addCleanup(self.stop, self.start(*call, env=env, pass_fds=[door.fileno()]))

    def send(self, request: bytes) -> tuple[int, WebClient]:
        client = WebClient(self.proxy_port)
        self.addCleanup(client.close)
        client.stream.close()
        trust = ssl.create_default_context(cafile=self.certificate)
        client.socket = trust.wrap_socket(client.socket, server_hostname=NAME)
        client.stream = client.socket.makefile("rb")
        client.socket.sendall(request)
        return int(list(iter(client.stream.readline, b"\r\n"))[0].split()[1]), client

    def test_the_page_and_the_stream_come_over_tls_and_the_checks_still_hold(self) -> None:
        self.need("nginx", "openssl")
        self.serve("--allow-host", NAME, env={**os.environ, "SOUGH_TOKENS": f"view {TOKEN}"})
        self.start_nginx()
        for path, status in [("/", 200), ("/readyz", 200), ("/metrics", 404)]:
            self.assertEqual(self.send(f"GET {path} HTTP/1.1\r\nHost: {NAME}\r\n\r\n".encode())[0], status)
        own, stray = (
            UPGRADE.replace(b"localhost", f"{NAME}\r\nOrigin: https://{page}".encode())
            for page in (NAME, "a.example")
        )
        self.assertEqual(self.send(stray)[0], 403)
        self.assertEqual(self.send(own)[1].greet()["code"], "unauthorized")
        viewer = self.send(own)[1]
        self.assertEqual(viewer.greet(TOKEN)["type"], "welcome")
        viewer.look_from(30)
        while not viewer.follow(1)[0]["trees"]:
            pass

    def greet_as(self, host: str) -> Message:
        return self.send(UPGRADE.replace(b"localhost", host.encode()))[1].greet()

    def test_a_daemon_with_no_tokens_refuses_strangers_whatever_host_they_claim(self) -> None:
        self.need("nginx", "openssl")
        marker = "proxy_set_header X-Forwarded-For $remote_addr;"
        cases: list[tuple[list[str], str, list[str]]] = [
            ([], "", ["localhost", "127.0.0.1:7684", "192.0.2.1"]),
            (["--allow-host", NAME], marker, [NAME, "localhost"]),
            ([], marker, ["192.0.2.1"]),
        ]
        for options, without, hosts in cases:
            self.serve(*options)
            self.start_nginx(without)
            for host in hosts:
                answer = self.greet_as(host)
                self.assertEqual(answer.get("code"), "unauthorized", (options, host))
                self.assertIn("--tokens", answer["message"])
            self.assertEqual(self.http("/metrics", Via="1.1 proxy")[0], 401)
            self.assertEqual(self.join().ask("configure", lod_window=5)["type"], "reply")
        self.serve("--allow-host", NAME, "--insecure")
        self.start_nginx()
        self.assertEqual(self.greet_as(NAME)["type"], "welcome")
