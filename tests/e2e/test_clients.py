"""A real-time daemon among slow and faulty clients."""

import random
import signal
import subprocess

import misfits
from harness import BIN, PATIENCE_S, DaemonTest, framed, wait_until

HELLO = framed({"type": "hello", "protocol": 1})
CAMERA = {"type": "camera", "eye": [0, 0, 0], "forward": [0, 0, -1]}


class Clients(DaemonTest):
    def test_a_slow_reader_is_skipped_and_holds_up_nobody(self) -> None:
        self.serve()
        slow, good = self.join(), self.join()
        slow.look_from(60)
        good.look_from(60)
        slow.follow(3)
        frames = good.follow(120)
        backlog = [message for message in slow.exchange("stats") if message["type"] == "frame"]
        self.assertLess(len(backlog), 40)
        slow.send("ack", frame=backlog[-1]["frame"])
        self.assertGreaterEqual(slow.follow(2)[-1]["tick"], frames[-1]["tick"])
        self.assertGreater(good.ask("stats")["frames_skipped"], 60)

    def test_a_faulty_client_is_told_why_and_touches_no_other(self) -> None:
        self.serve()
        good = self.join()
        good.look_from(60)
        faults = [
            ("too_large", b"\x00\x01\x00\x01"),
            ("too_large", HELLO + b"\xff\xff\xff\xff" + bytes(100_000)),
            ("malformed", b"\x00\x00\x00\x00"),
            ("malformed", HELLO + b"\x00\x00\x00\x05\xdd\xff\xff\xff\xff"),
            ("malformed", HELLO + framed([1, 2])),
            ("malformed", HELLO + framed({"type": 3})),
            ("protocol", framed(CAMERA)),
            ("protocol", HELLO + HELLO),
            ("protocol", framed({"type": "hello", "protocol": 1, "encodings": ["morse"]})),
            ("invalid", HELLO + framed({**CAMERA, "eye": [0, float("nan"), 0]})),
            ("invalid", HELLO + framed({**CAMERA, "view_distance_m": 1e9})),
        ]
        for code, data in faults:
            faulty = self.connect()
            faulty.socket.sendall(data)
            goodbye = faulty.until("goodbye")[-1]
            self.assertEqual(goodbye["code"], code, goodbye["message"])
            self.assertRaises(EOFError, faulty.next)
            good.follow(1)
        stats = good.ask("stats")
        self.assertEqual((stats["clients_dropped"], stats["connections"]), (len(faults), 1))

    def test_misfits_leave_nothing_behind(self) -> None:
        self.serve("--max-request-rate", 300, "--log-level", "error")
        good, dice = self.join(), random.Random(1)
        good.look_from(60)
        with misfits.stall(self.port):
            for misfit in misfits.MISFITS * 5:
                misfits.run(misfit, self.port, dice)
                good.follow(1)
        wait_until(lambda: self.metrics()["sough_sockets"] == 2)
        self.assertEqual(good.ask("stats")["viewers"], 1)

    def test_what_a_later_version_adds_is_skipped(self) -> None:
        self.serve()
        client = self.connect()
        client.send("hello", protocol=2, encodings=["morse", "plain"], mood={"a": [1]})
        welcome = client.next()
        self.assertEqual((welcome["protocol"], welcome["encoding"], welcome["trees"]), (1, "plain", 1))
        client.send("whistle", tune=b"abc")
        self.assertEqual(client.ask("configure", lod_window=20.0, colour=1)["type"], "reply")
        self.assertEqual(client.ask("stats")["lod_window"], 20)

    def test_a_refused_request_leaves_the_connection_open(self) -> None:
        self.serve()
        client = self.join()
        self.assertEqual(client.ask("pins", pins=[{"tree": 5}])["code"], "refused")
        self.assertEqual(client.ask("inspect", tree=5)["code"], "refused")
        self.assertEqual(client.ask("edit", edit_id=1, kind="wind", speed=500)["code"], "invalid")
        self.assertEqual(client.ask("pins", pins=[{"centre": [0, 5, 0], "radius_m": 3}])["type"], "reply")
        while not client.follow(1)[0]["trees"]:
            pass

    def test_a_signal_says_goodbye_and_exits_cleanly(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            self.serve()
            client = self.join()
            self.connect()
            client.look_from(20)
            client.follow(2)
            self.daemon.send_signal(number)
            self.assertEqual(client.until("goodbye")[-1]["code"], "shutdown")
            self.assertEqual(self.daemon.wait(PATIENCE_S), 0)

    def test_a_start_that_fails_says_why(self) -> None:
        self.serve()
        for status, words, call in [
            (1, "already in use", [str(self.scene), "--listen", self.address]),
            (1, "absent.yaml", [str(self.folder / "absent.yaml"), "--listen", "127.0.0.1:0"]),
            (2, "distance", [str(self.scene), "--listen", "127.0.0.1:0", "--policy", "distance"]),
        ]:
            done = subprocess.run([BIN / "soughd", *call], capture_output=True, text=True, timeout=PATIENCE_S)
            self.assertEqual((done.returncode, done.stdout), (status, ""))
            self.assertIn(words, done.stderr)
