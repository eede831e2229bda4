"""The step clock, edits and the commands that drive them."""

from harness import THREE_TREES, Client, DaemonTest, Message, framed, sough

SCRIPT: list[Message] = [
    {"type": "camera", "eye": [0, 5, 15], "forward": [0, 0, -1]},
    {"type": "edit", "id": 1, "edit_id": 1, "kind": "wind", "speed": 9, "tick": 20},
    {"type": "step", "id": 2, "ticks": 30},
    {"type": "camera", "eye": [0, 5, -30], "forward": [0, 0, -1], "fov_deg": 20},
    {"type": "step", "id": 3, "ticks": 30},
]


def poses(frames: list[Message]) -> list[object]:
    return [(frame["tick"], frame["trees"]) for frame in frames]


class StepClock(DaemonTest):
    def viewer(self) -> Client:
        self.serve("--clock", "step")
        client = self.join()
        client.look_from(15)
        return client

    def test_bytes_are_the_same_at_any_speed_and_thread_count(self) -> None:
        self.serve("--clock", "step", "--threads", 1, scene=THREE_TREES)
        hasty = self.join()
        hasty.socket.sendall(b"".join(framed(message) for message in SCRIPT))
        self.assertEqual([hasty.until("reply")[-1]["id"] for _ in range(3)], [1, 2, 3])
        self.assertGreater(len(hasty.received), 60)
        for threads in (2, 4):
            self.serve("--clock", "step", "--threads", threads, scene=THREE_TREES)
            slow = self.join(receive_bytes=4096)
            for message in SCRIPT:
                for byte in framed(message):
                    slow.socket.send(bytes([byte]))
                if "id" in message:
                    slow.until("reply")
            self.assertTrue(slow.received == hasty.received)

    def test_an_edit_waits_for_its_tick_and_applies_once(self) -> None:
        untouched = self.viewer().step(140)
        client = self.viewer()
        edit: Message = {"edit_id": 2**64 - 1, "kind": "wind", "speed": 15, "tick": 120}
        first = client.ask("edit", **edit)
        self.assertEqual((first["sequence"], first["tick"]), (1, 120))
        frames = client.step(140)
        self.assertEqual({frame["wind_speed"] for frame in frames[:119]}, {5})
        # Levels wake two seconds ahead of the wind that will need them.
        self.assertTrue(poses(frames[:55]) == poses(untouched[:55]))
        self.assertGreater(frames[-1]["wind_speed"], 5)
        self.assertFalse(poses(frames[-1:]) == poses(untouched[-1:]))
        self.assertEqual(self.join().ask("edit", **edit), first)
        self.assertEqual(client.ask("edit", **{**edit, "edit_id": 5})["code"], "refused")
        self.assertEqual(client.ask("stats")["edits"], 1)

    def test_a_reset_plays_the_same_forest_again(self) -> None:
        client = self.viewer()
        first = client.step(40)
        client.ask("edit", edit_id=1, kind="wind", direction=10, speed=20)
        client.step(20)
        self.assertEqual(client.ask("reset")["tick"], 0)
        self.assertTrue(poses(client.step(40)) == poses(first))

    def test_a_long_step_answers_stats_and_ends_with_its_client(self) -> None:
        self.serve("--clock", "step")
        stepper, other = self.join(), self.join()
        stepper.send("step", id=1, ticks=10**9)
        while other.ask("stats")["tick"] == 0:
            pass
        ticks = [other.ask("stats")["tick"] for _ in range(1000)]
        self.assertEqual(ticks, sorted(ticks))
        stepper.close()
        self.assertLess(other.ask("step", ticks=1)["tick"], 10**9)
        other.send("step", id=9, ticks=10**9)
        self.stop(self.daemon)
        self.assertEqual(other.next()["code"], "shutdown")

    def test_thousands_of_requests_are_answered_in_order(self) -> None:
        self.serve("--clock", "step")
        client = self.join()
        kinds: list[Message] = [
            {"type": "step", "ticks": 1},
            {"type": "stats"},
            {"type": "step"},
            {"type": "x"},
        ]
        client.socket.sendall(b"".join(framed({**kinds[i % 4], "id": i}) for i in range(4000)))
        answers = [client.next() for _ in range(4000)]
        self.assertEqual([answer["id"] for answer in answers], list(range(4000)))
        self.assertEqual([answer["tick"] for answer in answers[1::4]], list(range(1, 1001)))
        self.assertEqual([answer["code"] for answer in answers[2:4]], ["invalid", "unknown"])

    def test_the_clock_waits_for_a_reader_and_drops_a_stalled_one(self) -> None:
        self.serve("--clock", "step", "--stall-timeout", 1)
        stalled, other = self.join(receive_bytes=4096), self.join()
        stalled.look_from(8)
        stalled.ask("options", cut=7, leaves="articulated")
        self.assertEqual(other.ask("step", ticks=2000)["tick"], 2000)
        self.assertEqual(other.ask("stats")["clients_dropped"], 1)
        messages = stalled.until("goodbye")
        ticks = [message["tick"] for message in messages if message["type"] == "frame"]
        self.assertEqual(ticks, list(range(1, len(ticks) + 1)))
        self.assertLess(len(ticks), 2000)
        self.assertEqual(messages[-1]["code"], "stalled")


class Commands(DaemonTest):
    def test_ctl_steps_edits_and_resets(self) -> None:
        self.serve("--clock", "step", "--lod-window", 10)
        self.assertEqual(self.ctl("step", "--ticks", 12)["tick"], 12)
        self.assertEqual(self.ctl("wind", "--speed", 9), {"tick": 13, "sequence": 1})
        self.assertEqual(self.ctl("wind", "--direction=-90")["sequence"], 2)
        stats = self.ctl("stats")
        expected = {"tick": 12, "trees": 1, "viewers": 0, "edits": 2, "lod_window": 10, "late_ticks": 0}
        self.assertEqual({key: stats[key] for key in expected}, expected)
        self.assertLessEqual(
            {"joints_simulated", "leaves_articulated", "tick_ms_p99", "level_rms_m"}, set(stats)
        )
        self.assertEqual(self.ctl("reset")["tick"], 0)

    def test_failures_and_wrong_calls_have_their_statuses(self) -> None:
        self.serve()
        watch = ("watch", self.address, "--eye", "0,2,9", "--seconds", 60, "--look")
        for status, words, call in [
            (1, "--clock step", ("ctl", self.address, "step", "--ticks", 1)),
            (1, "77", (*watch, "0,0,0", "--pin", 77)),
            (2, "same point", (*watch, "0,2,9")),
            (2, "--speed", ("ctl", self.address, "wind", "--sped", 1)),
            (2, "0 to 100", ("ctl", self.address, "wind", "--speed", -1)),
            (2, "watch", ("wach",)),
        ]:
            done = sough(*call)
            self.assertEqual((done.returncode, done.stdout), (status, ""), call)
            self.assertIn(words, done.stderr)
