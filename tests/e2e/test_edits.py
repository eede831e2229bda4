"""An edit that is answered as done is done, and no client uses up the room for edits."""

import struct

from harness import THREE_TREES, Client, Message, sough, wait_until
from restarts import SAPLINGS, RestartTest, codes_of, edit_all

FAR_TICK = 10**12
GUST: Message = {"kind": "gust", "at": [0, 5, 0], "radius_m": 5, "speed": 9}
BLAST: Message = {**GUST, "kind": "blast"}
PLANT: Message = {"kind": "plant", "species": "birch", "at": [9, 0, 9]}
ONE_SAPLING = """sough: 1
species: {birch: {file: small.ls, height: 3, variants: 1}}
trees: [{species: birch}]
"""


class Answers(RestartTest):
    def test_of_two_edits_in_one_tick_that_cannot_both_apply_one_is_refused(self) -> None:
        self.resume()
        clients = [self.join(), self.join()]
        for edit in ({**PLANT, "tree": 777}, {"kind": "fell", "tree": 1}, {"kind": "remove", "tree": 2}):
            for client in clients:
                client.send("edit", id=1, edit_id=0, **edit)
            answers = [client.until("reply", "error")[-1] for client in clients]
            self.assertEqual(sorted(codes_of(answers)), ["done", "refused"])
        self.assertEqual(
            codes_of(edit_all(clients[0], [{"kind": "shed", "tree": 2, "share": 1}])), ["refused"]
        )
        self.assertEqual(set(self.changes()), {1, 2, 777})

    def test_an_edit_id_that_is_used_again_for_another_edit_is_refused(self) -> None:
        for _ in range(2):
            daemon = self.resume()
            client = self.join()
            self.assertEqual(client.ask("edit", edit_id=5, kind="shed", tree=0, share=1)["sequence"], 1)
            for other in (
                PLANT,
                {"kind": "shed", "tree": 1, "share": 1},
                {"kind": "shed", "tree": 0, "share": 1, "tick": 900},
            ):
                self.assertIn("edit_id", client.ask("edit", edit_id=5, **other).get("message", ""))
            self.assertEqual(set(self.changes()), {0})
            self.kill(daemon)

    def test_an_edit_that_is_due_soon_keeps_its_tree(self) -> None:
        self.resume()
        edits: list[Message] = [{"kind": "fell", "tree": 0, "tick": 30}, {"kind": "remove", "tree": 0}]
        self.assertEqual(codes_of(edit_all(self.join(), edits)), ["done", "refused"])
        self.ctl("step", "--ticks", 30)
        self.assertTrue(self.changes()[0]["pieces"])

    def test_the_sender_of_a_far_edit_is_told_when_another_overtakes_it(self) -> None:
        self.resume()
        sender, far = self.join(), {"edit_id": 4, "kind": "fell", "tree": 0, "tick": 2000}
        self.assertEqual(sender.ask("edit", **far)["type"], "reply")
        self.ctl("remove", "--tree", 0)
        told = [m["edit_id"] for m in sender.exchange("step", ticks=2000) if m["type"] == "cancelled"]
        self.assertEqual((told, sender.ask("edit", **far).get("code")), ([4], "refused"))


class Keys(RestartTest):
    def wind_m_s(self) -> tuple[float, ...]:
        return struct.unpack("<3f", self.join().ask("wind_at", points=struct.pack("<3f", 0, 5, 0))["winds"])

    def test_a_key_of_another_kind_is_refused_by_name_and_an_unknown_one_is_skipped(self) -> None:
        self.resume(ONE_SAPLING)
        for edit, cause in (
            ({"kind": "wind", "speed": 3, "radius_m": 4}, 'wind takes no "radius_m"'),
            ({**BLAST, "toward": [1, 0, 0]}, 'blast takes no "toward"'),
            ({**PLANT, "heading": 3, "rotation": [0, 0, 0, 1]}, "keep one"),
            ({**PLANT, "rotation": [0, 0, 0, 0]}, "unit quaternion"),
            ({**PLANT, "scale": 9}, '"scale" is 9'),
        ):
            self.assertIn(cause, edit_all(self.join(), [edit])[0]["message"])
        self.assertEqual(codes_of(edit_all(self.join(), [{**GUST, "colour": 3}])), ["done"])

    def test_a_slow_change_of_wind_and_a_cancel_of_a_running_field_outlast_restarts(self) -> None:
        daemon = self.resume(ONE_SAPLING)
        self.ctl("wind", "--speed", 0, "--turbulence", 0, "--duration", 0.1)
        self.ctl("step", "--ticks", 5)
        self.ctl("wind", "--speed", 8, "--direction", 270, "--duration", 20)
        blow = ("--at", "0,5,0", "--radius", 9, "--speed", 9, "--toward", "0,0,1", "--duration", 600)
        self.ctl("gust", *blow, "--edit-id", 7)
        self.ctl("step", "--ticks", 300)
        self.end(daemon)
        daemon = self.resume(ONE_SAPLING)
        half_m_s, up_m_s, south_m_s = self.wind_m_s()
        self.assertEqual((up_m_s, round(south_m_s)), (0, 9))
        self.ctl("cancel", "--edit", 7)
        self.kill(daemon)
        self.resume(ONE_SAPLING)
        self.ctl("step", "--ticks", 300)
        whole_m_s, _, south_m_s = self.wind_m_s()
        self.assertAlmostEqual(half_m_s / whole_m_s, 0.5, delta=0.01)
        self.assertAlmostEqual(south_m_s, 0, delta=0.001)

    def test_a_tree_is_planted_with_a_scale_and_a_rotation(self) -> None:
        self.resume(ONE_SAPLING)
        self.ctl("wind", "--speed", 0, "--duration", 0.1)
        plant = ("plant", "--species", "birch", "--at", "9,0,9")
        self.ctl(*plant, "--tree", 70)
        self.ctl(*plant, "--tree", 71, "--scale", 0.5, "--rotation", "0,0,0.1305,0.9914")
        self.ctl("step", "--ticks", 2)
        upright, leaning = (
            struct.unpack_from("<iII3f4f3f2f", self.join().ask("geometry", tree=tree)["segments"])
            for tree in (70, 71)
        )
        self.assertAlmostEqual(leaning[-2] / upright[-2], 0.5, places=4)
        self.assertAlmostEqual(leaning[8] - upright[8], 0.13, delta=0.01)

    def test_spring_brings_back_what_a_blast_tore_off_and_autumn_does_not(self) -> None:
        daemon = self.resume(ONE_SAPLING)
        blast = ("blast", "--at", "0,8,0", "--radius", 100, "--speed", 100)
        self.ctl(*blast)
        self.ctl("autumn", "--share", 0.1, "--duration", 0.1)
        self.ctl("step", "--ticks", 10)
        torn = self.changes()[0]["shed"]
        self.assertGreater(torn, 0.6)
        self.ctl("autumn", "--share", 0, "--duration", 2)
        self.ctl("step", "--ticks", 30)
        self.end(daemon)
        daemon = self.resume(ONE_SAPLING)
        self.assertAlmostEqual(self.changes()[0]["shed"], 0.5, delta=0.07)
        self.ctl("step", "--ticks", 30)
        self.assertEqual(self.changes().get(0, {}).get("shed", 0), 0)
        self.ctl(*blast)
        self.kill(daemon)
        self.resume(ONE_SAPLING)
        self.ctl("step", "--ticks", 2)
        self.assertEqual(self.changes()[0]["shed"], torn)


class Shares(RestartTest):
    def serve_with_roles(self) -> tuple[Client, Client, Client]:
        (self.folder / "tokens").write_text(f"admin {'a' * 32}\ninteract {'e' * 32}\ninteract {'f' * 32}\n")
        self.scene.write_text(SAPLINGS)
        self.daemon = self.launch(
            "--state", self.state, "--tokens", self.folder / "tokens", "--max-request-rate", 10**6
        )
        return self.join(token="e" * 32), self.join(token="e" * 32), self.join(token="a" * 32)

    def test_gusts_for_a_far_tick_take_no_room_from_others(self) -> None:
        greedy, player, admin = self.serve_with_roles()
        answers = edit_all(greedy, [{**GUST, "tick": FAR_TICK + 1000 * i} for i in range(300)])
        self.assertEqual(codes_of(answers), ["done"] * 256 + ["refused"] * 44)
        self.assertIn("cancel some", answers[-1]["message"])
        for client in (greedy, player, admin):
            self.assertEqual(codes_of(edit_all(client, [BLAST])), ["done"])
        for client in (player, admin):
            self.assertEqual(codes_of(edit_all(client, [{**GUST, "tick": FAR_TICK}])), ["done"])

    def test_connecting_again_and_again_leaves_room_for_another_token(self) -> None:
        self.serve_with_roles()
        for gust in (GUST, {**GUST, "tick": FAR_TICK}):
            for _ in range(10):
                edit_all(self.join(token="e" * 32), [{**gust, "duration_s": 600}] * 256)
            self.assertEqual(codes_of(edit_all(self.join(token="f" * 32), [gust])), ["done"])

    def test_a_full_share_of_waiting_edits_stops_no_other_and_can_be_cancelled_after_a_restart(self) -> None:
        greedy, player, admin = self.serve_with_roles()
        sheds = [{"kind": "shed", "tree": i % 4000, "share": 1, "tick": FAR_TICK + i} for i in range(65537)]
        self.assertEqual(codes_of(edit_all(greedy, sheds)), ["done"] * 65536 + ["refused"])
        self.kill(self.daemon)
        _, player, admin = self.serve_with_roles()
        others: list[Message] = [BLAST, {"kind": "remove", "tree": 9}, sheds[0], {"kind": "cancel"}]
        self.assertEqual(set(codes_of(edit_all(player, others))), {"done"})
        self.assertGreater(admin.ask("stats")["edits_waiting"], 65000)
        self.assertEqual(codes_of(edit_all(admin, [{"kind": "cancel"}])), ["done"])
        wait_until(lambda: admin.ask("stats")["edits_waiting"] == 0)

    def test_the_command_cancels_one_edit(self) -> None:
        self.resume(THREE_TREES)
        for tree in (0, 1):
            self.ctl("remove", "--tree", tree, "--tick", 20, "--edit-id", 10 + tree)
        self.assertEqual(codes_of(edit_all(self.join(), [{"kind": "cancel", "edit": 0}])), ["refused"])
        self.ctl("cancel", "--edit", 10)
        self.ctl("step", "--ticks", 30)
        self.assertEqual(set(self.changes()), {1})
        self.assertIn("11", sough("ctl", self.address, "cancel", "--edit", 11).stderr)
