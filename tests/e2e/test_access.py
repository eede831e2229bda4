"""Tokens, roles, signed tokens, and which pages may connect."""

import base64
import hmac
import json
import os
import signal
import struct
import subprocess
import time
from typing import Any

from harness import BIN, ONE_TREE, PATIENCE_S, Client, DaemonTest, wait_until
from websocket_client import UPGRADE

VIEW, INTERACT, ADMIN = "view-0123456789abcdef", "interact-0123456789abcdef", "admin-0123456789abcdef"
TOUCH = "touch-0123456789abcdef"
KEY = "key-0123456789abcdef0123456789abcdef"
TOKENS = f"# ours\nview {VIEW} lobby\ninteract {INTERACT}\n\nadmin\t{ADMIN} ops # on call\nsign {KEY}\n"


def signed(key: str = KEY, alg: str = "HS256", **claims: Any) -> str:
    def encode(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    parts = [{"alg": alg, "typ": "JWT"}, {"sub": "ada", "exp": time.time() + 3600, **claims}]
    body = ".".join(encode(json.dumps(part).encode()) for part in parts)
    return body + "." + encode(hmac.digest(key.encode(), body.encode(), "sha256"))


class Access(DaemonTest):
    def guard(self, *options: object, more: str = "") -> None:
        self.tokens = self.folder / "tokens"
        self.tokens.write_text(TOKENS + more)
        self.serve_logged("--tokens", self.tokens, *options)

    def test_each_role_may_do_its_own_and_no_more(self) -> None:
        self.guard("--clock", "step", more=f"touch {TOUCH}\n")
        asks: list[tuple[int, str, dict[str, Any]]] = [
            (0, "stats", {}),
            (0, "pins", {"pins": [{"tree": 0}]}),
            (0, "inspect", {"tree": 0}),
            (0, "visibility", {}),
            (0, "events", {}),
            (0, "overlap", {"centre": [0, 1, 0], "radius_m": 1}),
            (1, "colliders", {"colliders": b""}),
            (1, "grabs", {"grabs": b""}),
            (2, "edit", {"edit_id": 2, "kind": "shed", "tree": 0, "share": 0.1}),
            (3, "edit", {"edit_id": 3, "kind": "autumn", "share": 0.1}),
            (3, "edit", {"edit_id": 1, "kind": "wind", "speed": 9}),
            (3, "configure", {"lod_window": 5}),
            (3, "step", {"ticks": 1}),
            (3, "reset", {}),
        ]
        for rank, token in [
            (0, VIEW),
            (0, signed()),
            (1, TOUCH),
            (1, signed(role="touch")),
            (2, INTERACT),
            (2, signed(role="interact")),
            (3, ADMIN),
        ]:
            client = self.join(token=token)
            for needed, kind, keys in asks:
                expected = None if rank >= needed else "forbidden"
                self.assertEqual(client.ask(kind, **keys).get("code"), expected, (rank, kind, keys))
        self.assertEqual(
            self.join(token=INTERACT).ask("backup", path=str(self.folder / "b"))["code"], "forbidden"
        )
        silent = self.join(token=VIEW)
        silent.send("reset")
        self.assertEqual(silent.until("goodbye")[-1]["code"], "forbidden")

        admin, toucher, feller = (self.join(token=token) for token in (ADMIN, TOUCH, INTERACT))

        def pull(client: Client, most_n: float) -> int:
            """Returns how many events there have been."""
            client.ask("grabs", grabs=struct.pack("<Q2I5fI", 0, 1, 3, 1, 20, 2, 0, most_n, 0))
            admin.ask("step", ticks=15)
            return int(admin.ask("events")["sequence"])

        self.assertEqual(pull(toucher, 1e6), 0)
        self.assertEqual(pull(feller, 1), 0)
        toucher.ask("grabs", grabs=b"")
        self.assertGreater(pull(feller, 1e6), 0)

    def test_a_wrong_token_is_turned_away_and_no_secret_is_logged(self) -> None:
        self.guard()
        head, _, signature = signed().split(".")
        forged = ".".join([head, signed(role="interact").split(".")[1], signature])
        wrong = [None, "", ADMIN[:-1], ADMIN + "x", KEY, forged, signed()[:-43], signed(key=ADMIN)]
        wrong += [signed(alg="none"), signed(role="admin"), signed(exp=time.time() - 2), signed(exp=None)]
        wrong += [signed(sub=""), signed(nbf=time.time() + 999), signed(aud="shop")]
        for token in wrong:
            self.assertEqual(self.connect().greet(token).get("code"), "unauthorized", token)
        self.join(token=ADMIN)
        self.assertEqual(self.await_log("joined")["name"], "ops")
        self.assertEqual(len(self.logged("disconnected")), len(wrong))
        for secret in ("0123456789", signature):
            self.assertNotIn(secret, self.log.read_text())
        for token, status in [("", 401), (signed(), 401), (VIEW, 200)]:
            self.assertEqual(self.http("/metrics", Authorization=f"Bearer {token}")[0], status)
        self.assertEqual(self.http("/readyz"), (200, "ok\n"))

    def test_claims_are_read_in_every_form_that_libraries_write(self) -> None:
        self.guard()
        now = time.time()
        sound: list[dict[str, Any]] = [{"aud": "sough"}, {"aud": ["sough"]}, {"aud": ["shop", "sough"]}]
        sound += [{"nbf": now + 30, "iat": now + 30}, {"aud": None, "nbf": None, "role": None}]
        sound += [{"account": 2**64 - 1}, {"exp": 253402300799}]
        for claims in sound:
            self.assertEqual(self.connect().greet(signed(**claims))["type"], "welcome", claims)
        faulty: list[tuple[dict[str, Any], str]] = [
            ({"aud": ["shop"]}, "another service"),
            ({"aud": []}, "another service"),
            ({"aud": [["sough"]]}, "another service"),
            ({"nbf": now + 999}, "clocks"),
            ({"nbf": str(int(now + 999))}, '"nbf" must be a number'),
            ({"nbf": True}, '"nbf" must be a number'),
            ({"exp": str(int(now + 999))}, '"exp" must be a number'),
            ({"exp": int(1000 * now)}, '"exp" is in milliseconds'),
            ({"sub": 7}, '"sub" must be a string'),
            ({"role": ["interact"]}, '"role"'),
        ]
        for claims, words in faulty:
            answer = self.connect().greet(signed(**claims))
            self.assertEqual(answer.get("code"), "unauthorized", claims)
            self.assertIn(words, answer["message"])

    def test_a_player_has_few_connections_and_each_ends_with_its_token(self) -> None:
        self.guard("--max-player-connections", 1)
        self.join(token=signed())
        self.assertEqual(self.connect().greet(signed())["code"], "full")
        brief = self.join(token=signed(sub="bo", exp=time.time() + 3))
        self.assertEqual(brief.next()["code"], "expired")

    def test_a_hang_up_reloads_and_withdraws(self) -> None:
        self.guard()
        kept, demoted, withdrawn, player = (self.join(token=t) for t in (VIEW, ADMIN, INTERACT, signed()))
        self.tokens.write_text("admin short\n")
        self.daemon.send_signal(signal.SIGHUP)
        self.assertRegex(self.await_log("reload")["message"], "tokens:1: .*old tokens stay")
        self.join(token=INTERACT)
        self.tokens.write_text(f"view {VIEW}\nview {ADMIN}\nadmin new-{ADMIN}\n")
        self.daemon.send_signal(signal.SIGHUP)
        self.assertEqual([c.next()["code"] for c in (withdrawn, player)], ["unauthorized"] * 2)
        self.assertEqual(kept.ask("stats")["type"], "reply")
        self.assertEqual(demoted.ask("configure", lod_window=5)["code"], "forbidden")
        self.assertEqual(self.join(token=f"new-{ADMIN}").ask("configure", lod_window=5)["type"], "reply")

    def test_tokens_come_from_the_environment_for_both_programs(self) -> None:
        self.serve(env={**os.environ, "SOUGH_TOKENS": f"view {VIEW}; admin {ADMIN}"})
        for token, status, words in [("", 1, "SOUGH_TOKEN"), (VIEW, 1, "admin"), (ADMIN, 0, "")]:
            call = [str(BIN / "sough"), "ctl", self.address, "wind", "--speed", "3"]
            done = subprocess.run(
                call, env={**os.environ, "SOUGH_TOKEN": token}, capture_output=True, text=True
            )
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn(words, done.stderr)

    def test_it_will_not_start_exposed_or_with_faulty_tokens(self) -> None:
        self.scene.write_text(ONE_TREE)
        for listen, tokens, words in [
            ("0.0.0.0:0", None, "--insecure"),
            ("0.0.0.0:0", f"admin {ADMIN}", "--tls-cert FILE and --tls-key FILE, or --trusted-network"),
            ("127.0.0.1:0", "", "holds no token"),
            ("127.0.0.1:0", f"{ADMIN} admin", "SOUGH_TOKENS:1: write view"),
            ("127.0.0.1:0", f"view {ADMIN};admin {ADMIN}", "SOUGH_TOKENS:2: this secret is listed twice"),
        ]:
            env = {**os.environ, **({} if tokens is None else {"SOUGH_TOKENS": tokens})}
            call = [str(BIN / "soughd"), str(self.scene), "--listen", listen]
            done = subprocess.run(call, env=env, capture_output=True, text=True, timeout=PATIENCE_S)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(words, done.stderr)
            self.assertNotIn(ADMIN, done.stderr)

    def test_a_stray_page_cannot_connect(self) -> None:
        self.serve(
            "--allow-host", "forest.example", "--allow-origin", "https://game.example/,http://b.example"
        )
        for host, origin, status in [
            (self.address, f"http://{self.address}", 101),
            ("[::1]:80", "http://[::1]:80", 101),
            ("Forest.example", "https://forest.example", 101),
            ("localhost", "https://game.example", 101),
            ("localhost", "http://game.example", 403),
            ("localhost", "https://game.example.stray.example", 403),
            (self.address, "http://127.0.0.1:1", 403),
            ("localhost", "null", 403),
            ("localhost", "", 403),
            ("rebound.example", "http://rebound.example", 403),
            ("127.0.0.1.rebound.example", "http://127.0.0.1.rebound.example", 403),
            ("localhost\r\nHost: localhost", "http://localhost", 400),
        ]:
            client = self.connect()
            client.socket.sendall(UPGRADE.replace(b"localhost", f"{host}\r\nOrigin: {origin}".encode()))
            self.assertEqual(int(client.stream.readline().split()[1]), status, (host, origin))
        statuses = [self.http(path, Host="rebound.example")[0] for path in ("/", "/metrics", "/healthz")]
        self.assertEqual(statuses, [403, 403, 200])

    def test_a_players_name_stays_text_in_the_log(self) -> None:
        name = 'a"\n\x1b[2J\x9b<b>'
        self.guard()
        self.join(token=signed(sub=name))
        self.assertEqual(self.await_log("joined")["name"], name)
        self.guard("--log-format", "text")
        self.join(token=signed(sub=name))
        wait_until(lambda: " joined: " in self.log.read_text())
        lines = self.log.read_text().split("\n")[:-1]
        self.assertTrue(all(line.isprintable() for line in lines))
        self.assertRegex(lines[-1], r'^\S+Z debug joined: view client=1 peer="127.0.0.1" name="a\\"\\n')
