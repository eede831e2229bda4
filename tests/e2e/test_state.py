"""The one file that the user names holds every answered edit."""

import random
import resource
import shutil
import sqlite3

from harness import PATIENCE_S, ROOT, THREE_TREES, Client, Message, sough, wait_until
from restarts import SAPLINGS, RestartTest, codes_of, edit_all, mesh_over, triangle_over

SAMPLES = ROOT / "tests/samples"


def changed_at(data: bytes, at: int) -> bytes:
    return data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :]


class State(RestartTest):
    def test_a_restart_and_a_backup_hold_the_same_forest(self) -> None:
        daemon = self.resume()
        self.ctl("fell", "--tree", 0, "--edit-id", 5)
        planted = self.ctl("plant", "--species", "birch", "--at", "3,0,9", "--height", 8)["tree"]
        self.ctl("blast", "--at", "6,6,-4", "--radius", 12, "--speed", 80)
        self.ctl("wind", "--speed", 7)
        self.ctl("step", "--ticks", 500)
        self.ctl("backup", self.folder / "copy.db")
        self.assertEqual(sough("ctl", self.address, "backup", self.folder / "copy.db").returncode, 1)
        before, events = self.changes(), self.ctl("events")
        self.assertEqual(set(before), {0, 1, planted})
        self.end(daemon)
        for state in (self.state, self.folder / "copy.db"):
            daemon = self.resume(state=state)
            self.assertEqual((self.changes(), self.ctl("events")), (before, events))
            self.assertEqual(self.ctl("fell", "--tree", 0, "--edit-id", 5)["sequence"], 1)
            stats = self.ctl("stats")
            self.assertEqual((stats["edits"], stats["wind_speed"], stats["trees"]), (4, 7, 4))
            self.assertGreater(stats["tick"], 400)
            self.end(daemon)

    def test_a_fall_cut_short_is_replayed(self) -> None:
        daemon = self.resume()
        self.ctl("fell", "--tree", 0)
        self.ctl("step", "--ticks", 10)
        daemon.kill()
        daemon.wait()
        self.resume()
        self.ctl("step", "--ticks", 600)
        self.assertEqual(self.ctl("events")["events"][-1]["kind"], "rest")

    def test_a_file_that_cannot_be_used_is_refused_and_left_alone(self) -> None:
        daemon = self.resume()
        self.ctl("fell", "--tree", 0)
        self.end(daemon)
        whole = self.state.read_bytes()
        with sqlite3.connect(self.folder / "other.db") as other:
            other.execute("create table notes(text)")
        other.close()
        for scene, content, words in (
            (THREE_TREES.replace("seed: 3", "seed: 4"), whole, "world"),
            (THREE_TREES + "world: north\n", whole, "world"),
            (THREE_TREES, whole[:-1], "cut off"),
            *((THREE_TREES, changed_at(whole, at), "damaged") for at in range(0, len(whole), 37)),
            (THREE_TREES, whole[:16] + b"\3" + whole[17:], "later sough"),
            (THREE_TREES, (self.folder / "other.db").read_bytes(), "state file"),
        ):
            self.state.write_bytes(content)
            daemon = self.resume(scene)
            self.assertRegex(daemon.communicate(timeout=PATIENCE_S)[1], f"state.db.*{words}")
            self.assertEqual((daemon.returncode, self.state.read_bytes()), (1, content))

    def test_a_hundred_kills_lose_no_acknowledged_edit(self) -> None:
        self.scene.write_text(SAPLINGS)
        chance = random.Random(6)
        receipts: dict[int, int] = {}
        sent = 0
        last_round: list[int] = []
        for _ in range(101):
            daemon = self.launch("--state", self.state, "--threads", 1)
            client = Client(self.port)
            client.greet()
            self.assertGreaterEqual(client.ask("stats")["edits"], len(receipts))
            # The last round's edits again: each that was answered must be known, with the same answer.
            fresh = list(range(sent + 1, sent + 21))
            for number in last_round + fresh:
                kind: Message = {"kind": "remove"} if number % 2 else {"kind": "shed", "share": 1}
                client.send("edit", id=number, edit_id=number, tree=number, **kind)
            for _ in range(len(last_round) + chance.randint(1, 15)):
                reply = client.until("reply", "error")[-1]
                self.assertEqual(receipts.setdefault(reply["id"], reply["sequence"]), reply["sequence"])
            daemon.kill()
            daemon.wait()
            client.close()
            sent, last_round = sent + 20, fresh
        self.assertEqual(len(set(receipts.values())), len(receipts))
        self.resume(SAPLINGS)
        self.ctl("step", "--ticks", 100)
        stats = self.ctl("stats")
        self.assertTrue(len(receipts) <= stats["edits"] <= sent)
        self.assertEqual(4000 - stats["trees"], (stats["edits"] + 1) // 2)


class OneFile(RestartTest):
    def remove(self, trees: range) -> None:
        client = self.join()
        for tree in trees:
            self.assertEqual(client.ask("edit", edit_id=1 + tree, kind="remove", tree=tree)["type"], "reply")

    def removed(self) -> int:
        client = self.join()
        client.step(1)
        return int(4000 - client.ask("stats")["trees"])

    def test_a_copy_of_the_file_alone_holds_every_answered_edit_after_a_kill(self) -> None:
        daemon = self.resume(SAPLINGS)
        self.remove(range(200))
        self.kill(daemon)
        self.assertEqual(list(self.folder.glob("state.db*")), [self.state])
        self.resume(SAPLINGS, shutil.copy(self.state, self.folder / "elsewhere.db"))
        self.assertEqual(self.removed(), 200)

    def test_a_backup_copied_over_the_file_is_restored(self) -> None:
        daemon = self.resume(SAPLINGS)
        self.remove(range(50))
        self.ctl("backup", self.folder / "copy.db")
        self.remove(range(50, 200))
        self.kill(daemon)
        shutil.copy(self.folder / "copy.db", self.state)
        self.resume(SAPLINGS)
        self.assertEqual(self.removed(), 50)

    def test_a_file_that_is_changed_under_a_daemon_is_not_written_to(self) -> None:
        for change in (lambda: shutil.copy(self.folder / "copy.db", self.state), self.state.unlink):
            (self.folder / "copy.db").unlink(missing_ok=True)
            daemon = self.resume(SAPLINGS)
            self.ctl("backup", self.folder / "copy.db")
            self.remove(range(3))
            change()
            answer = self.join().ask("edit", edit_id=9, kind="remove", tree=8)
            self.assertEqual(answer.get("code"), "not_stored")
            self.assertIn("another program", answer["message"])
            self.end(daemon)
            daemon = self.resume(SAPLINGS)
            self.assertEqual(self.removed(), 0)
            self.end(daemon)

    def test_a_link_to_the_file_stays_a_link_and_a_second_daemon_is_refused(self) -> None:
        self.state.symlink_to("real.db")
        for trees in (range(3), range(3, 5)):
            daemon = self.resume(SAPLINGS)
            self.remove(trees)
            self.assertIn("another process holds", self.refusal(SAPLINGS))
            self.end(daemon)
        self.assertTrue(self.state.is_symlink())
        self.resume(SAPLINGS, self.folder / "real.db")
        self.assertEqual(self.removed(), 5)

    def test_a_full_disk_shows_in_the_log_and_the_probe_until_there_is_room(self) -> None:
        daemon = self.resume(SAPLINGS)
        self.remove(range(3))
        limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (self.state.stat().st_size + 9, limits[1]))
        answers = edit_all(self.join(), [{"kind": "remove", "tree": tree} for tree in range(3, 30)])
        self.assertEqual(set(codes_of(answers)), {"not_stored"})
        wait_until(lambda: self.http("/readyz") == (503, "not_stored\n"))
        self.assertEqual((self.metrics()["sough_state_unwritable"], self.removed()), (1, 3))
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
        wait_until(lambda: self.http("/readyz")[0] == 200)
        self.remove(range(3, 5))
        self.kill(daemon)
        self.assertRegex(daemon.communicate()[1], "(?s)not_stored.*state.db.*storing")
        self.resume(SAPLINGS)
        self.assertEqual(self.removed(), 5)

    def test_a_reset_happens_only_if_it_is_stored_and_takes_the_files_tick_back(self) -> None:
        daemon = self.resume(SAPLINGS)
        self.remove(range(3))
        self.ctl("step", "--ticks", 500)
        (self.folder / "state.db.draft").mkdir()
        self.assertEqual((self.join().ask("reset").get("code"), self.removed()), ("not_stored", 3))
        (self.folder / "state.db.draft").rmdir()
        self.ctl("reset")
        self.remove(range(1))
        self.kill(daemon)
        self.resume(SAPLINGS)
        self.assertEqual((self.removed(), self.ctl("stats")["tick"]), (1, 1))

    def test_the_file_follows_the_forest_and_not_its_history(self) -> None:
        daemon = self.resume(SAPLINGS)
        client, largest = self.join(), 0
        for height_m in range(10, 40):
            mesh = {"kind": "add_mesh", "mesh": 5, **triangle_over(0, 0, height_m)}
            mesh["positions"] += random.Random(height_m).randbytes(3000).translate(bytes(range(64)) * 4)
            self.assertEqual(set(codes_of(edit_all(client, [mesh] * 50))), {"done"})
            client.step(1)
            largest = max(largest, self.state.stat().st_size)
        self.kill(daemon)
        self.assertLess(largest, 30 * 50 * 3000 / 5)
        self.resume(SAPLINGS)
        client = self.join()
        client.step(1)
        self.assertEqual((mesh_over(client, 0, 0), client.ask("stats")["edits"]), ((5, 39), 1500))
        self.assertLess(sum(path.stat().st_size for path in self.folder.glob("state.db*")), 20_000)


class Samples(RestartTest):
    """killed-1 is what format 1 left: three plantings and a backup, nine more, and a kill."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copy(SAMPLES / "1/fork.ls", self.folder)
        self.text = (SAMPLES / "1/scene.yaml").read_text()
        self.wal = self.folder / "state.db-wal"
        self.whole = [(SAMPLES / "killed-1" / path.name).read_bytes() for path in (self.state, self.wal)]

    def put(self, state: bytes, wal: bytes) -> None:
        self.state.write_bytes(state)
        self.wal.write_bytes(wal)

    def planted(self) -> int:
        daemon = self.resume(self.text)
        count = len(self.changes())
        self.kill(daemon)
        return count

    def test_format_1_opens_whole_and_becomes_one_file(self) -> None:
        self.put(*self.whole)
        self.assertEqual(self.planted(), 12)
        self.assertEqual(list(self.folder.glob("state.db*")), [self.state])
        self.assertEqual(self.planted(), 12)

    def test_a_backup_is_restored_beside_the_wal_file_of_format_1(self) -> None:
        for backup, count in (("killed-1/backup.db", 3), ("state-2/state.db", 5)):
            self.put((SAMPLES / backup).read_bytes(), self.whole[1])
            self.assertEqual((self.planted(), self.planted()), (count, count))

    def test_format_1_with_edits_missing_is_refused_and_left_alone(self) -> None:
        state, wal = self.whole
        for files, words in (
            ((state, wal[: len(wal) // 2]), "cut short or changed"),
            ((state, changed_at(wal, len(wal) // 2)), "cut short or changed"),
            ((b"", wal), "is empty"),
        ):
            self.put(*files)
            self.assertIn(words, self.refusal(self.text))
            self.assertEqual((self.state.read_bytes(), self.wal.read_bytes()), files)

    def test_format_2_opens_whole(self) -> None:
        shutil.copy(SAMPLES / "state-2/state.db", self.state)
        self.resume(self.text)
        changes, client = self.changes(), self.join()
        self.assertEqual(set(changes), {1, 3, 500, 501, 90017})
        self.assertTrue(changes[1]["removed"] and changes[90017]["pieces"] and changes[3]["shed"] > 0.6)
        self.assertEqual((mesh_over(client, 52, 2), client.ask("stats")["wind_speed"]), ((3, 9), 9))
        self.assertEqual(
            client.ask("edit", edit_id=8, kind="fell", tree=90017, toward=[1, 0, 0])["sequence"], 8
        )
        self.assertEqual(client.ask("edit", edit_id=99, kind="cancel", edit=7)["type"], "reply")
