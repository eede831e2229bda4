"""An edit follows the tree or the mesh that it was made on through a patch to the scene."""

import struct

from harness import ROOT, THREE_TREES, Message
from restarts import SAPLINGS, RestartTest, codes_of, edit_all, mesh_over, triangle_over

Place = tuple[int, int]


class Patches(RestartTest):
    def test_edits_of_a_tree_that_a_patch_has_changed_are_kept_but_not_applied(self) -> None:
        daemon = self.resume()
        for tree in range(3):
            self.ctl("shed", "--tree", tree, "--share", 0.5)
        self.ctl("step", "--ticks", 1)
        self.end(daemon)
        moved = THREE_TREES.replace("at: [6, -4]", "at: [7, -4]") + "  - {species: birch, at: [9, 9]}\n"
        for scene, cause, applied in (
            (moved, "tree 1 is kept but not applied, since its place", {0, 2}),
            (
                THREE_TREES.replace("birch, at: [0", "pine, at: [0"),
                "tree 0 is kept but not applied, since its model",
                None,
            ),
            (THREE_TREES, "", {0, 1, 2}),
        ):
            daemon = self.resume(scene)
            changed = set(self.changes())
            self.assertTrue(changed == applied if applied else 0 not in changed)
            self.assertEqual(self.ctl("stats")["edits_unapplied"], 3 - len(changed))
            self.assertIn(cause, self.end(daemon))

    def standing(self) -> dict[Place, int]:
        """The id of the tree at each place, in centimetres, near the origin."""
        viewer = self.join()
        viewer.look_from(0, tolerance_px=1000, view_distance_m=300)
        messages = viewer.exchange("step", ticks=1)
        removed = {m["tree"] for m in messages if m["type"] == "tree" and m.get("removed")}
        trees = [t for m in messages if m["type"] == "tile" for t in struct.iter_unpack("<QI9f", m["trees"])]
        return {(round(100 * t[2]), round(100 * t[4])): t[0] for t in trees if t[0] not in removed}

    def test_removals_stay_when_a_tree_with_no_id_shifts_the_stands_ids(self) -> None:
        grove = (ROOT / "scenes/grove.yaml").read_text()
        daemon = self.resume(grove)
        whole = self.standing()
        removals = [{"kind": "remove", "tree": tree} for tree in range(50, 250, 2)]
        self.assertEqual(set(codes_of(edit_all(self.join(), removals))), {"done"})
        left = self.standing()
        self.assertEqual(len(whole) - len(left), 100)
        self.kill(daemon)
        daemon = self.resume(grove.replace("\nstands:", "  - {species: birch, at: [600, 0]}\n\nstands:"))
        shifted = self.standing()
        self.assertEqual((set(shifted), self.ctl("stats")["edits_unapplied"]), (set(left), 0))
        self.assertNotEqual(shifted, left)

    def test_edits_from_before_and_after_a_patch_and_those_that_wait_all_follow(self) -> None:
        patched = SAPLINGS + "trees: [{species: small, at: [600, 0]}]\n"
        places: list[Place] = []
        for scene, edit in ((SAPLINGS, {"tick": 50}), (patched, {}), (SAPLINGS, {})):
            daemon = self.resume(scene)
            places.append(place := sorted(trees := self.standing())[len(places) * 700])
            self.assertEqual(
                self.join().ask("edit", edit_id=0, kind="remove", tree=trees[place], **edit)["type"], "reply"
            )
            self.kill(daemon)
        self.resume(patched)
        self.ctl("step", "--ticks", 60)
        trees = self.standing()
        self.assertEqual((len(trees), set(places) & set(trees)), (3997, set()))

    def test_a_removed_mesh_stays_removed_when_another_is_listed_before_it(self) -> None:
        (self.folder / "roof.obj").write_text("v -2 3 -2\nv 4 3 -2\nv -2 3 4\nf 1 2 3\n")
        old, new = "{file: roof.obj, at: [30, 0]}", "{file: roof.obj, at: [60, 0]}"
        daemon = self.resume(THREE_TREES + f"meshes: [{old}]\n")
        edits: list[Message] = [
            {"kind": "remove_mesh", "mesh": 0},
            {"kind": "add_mesh", "mesh": 1, **triangle_over(90, 0)},
        ]
        self.assertEqual(codes_of(edit_all(self.join(), edits)), ["done", "done"])
        self.kill(daemon)
        self.resume(THREE_TREES + f"meshes: [{new}, {old}]\n")
        client = self.join()
        client.step(1)
        self.assertEqual([bool(mesh_over(client, x_m, 0)) for x_m in (30, 60, 90)], [False, True, True])

    def test_edits_outlast_a_change_of_terrain_however_the_daemon_stopped(self) -> None:
        hilly = SAPLINGS + "terrain: {relief: 7, spacing: 90}\n"
        plant: Message = {"kind": "plant", "species": "small", "at": [3, 0, 9]}
        edits = [{**plant, "tree": 5000}, {**plant, "tree": 5001}, {"kind": "remove", "tree": 5000}]
        edits += [{"kind": "fell", "tree": 5001}, {"kind": "remove", "tree": 7}]
        for stop in (self.kill, self.end):
            self.state.unlink(missing_ok=True)
            daemon = self.resume(hilly)
            for edit in edits:
                self.assertEqual(codes_of(edit_all(self.join(), [edit])), ["done"])
                self.ctl("step", "--ticks", 1)
            stop(daemon)
            daemon = self.resume(hilly.replace("relief: 7", "relief: 9"))
            self.assertTrue(self.changes()[5001]["pieces"])
            self.assertEqual([self.ctl("stats")[key] for key in ("trees", "edits_unapplied")], [4000, 0])
            self.kill(daemon)

    def test_an_edit_that_was_refused_or_cancelled_does_not_come_back_with_its_tree(self) -> None:
        daemon = self.resume()
        edits: list[Message] = [
            {"kind": "shed", "tree": 1, "share": 1, "tick": 20},
            {"kind": "remove", "tree": 1},
        ]
        edits += [{"kind": "remove", "tree": 1, "tick": 30, "edit_id": 5}]
        edits += [{"kind": "cancel", "edit": 5}, {"kind": "remove", "tree": 1, "tick": 40, "edit_id": 6}]
        self.assertEqual(codes_of(edit_all(self.join(), edits)), ["done", "refused", "done", "done", "done"])
        self.kill(daemon)
        daemon = self.resume(THREE_TREES.replace("at: [6, -4]", "at: [7, -4]"))
        self.ctl("cancel", "--edit", 6)
        self.kill(daemon)
        self.resume()
        self.ctl("step", "--ticks", 50)
        self.assertEqual((self.changes()[1]["shed"], self.ctl("stats")["trees"]), (1, 3))

    def test_the_id_of_a_planting_that_is_not_applied_stays_taken(self) -> None:
        plant: Message = {"kind": "plant", "tree": 777, "at": [9, 0, 9]}
        with_small = THREE_TREES + "  - {species: small, at: [9, 0]}\nspecies: {small: {file: small.ls}}\n"
        for scene, species, code in ((with_small, "small", "done"), (THREE_TREES, "birch", "refused")):
            daemon = self.resume(scene)
            self.assertEqual(codes_of(edit_all(self.join(), [{**plant, "species": species}])), [code])
            self.kill(daemon)
        self.resume(with_small)
        self.assertEqual(set(self.changes()), {777})

    def test_a_scene_may_take_the_same_id_from_a_client_twice(self) -> None:
        (self.folder / "roof.obj").write_text("v -2 3 -2\nv 4 3 -2\nv -2 3 4\nf 1 2 3\n")
        patched = THREE_TREES + "  - {species: birch, at: [9, 9]}\nmeshes: [{file: roof.obj, at: [30, 0]}]\n"
        for x_m in (60, 90):
            daemon = self.resume()
            edits: list[Message] = [{"kind": "plant", "species": "birch", "tree": 3, "at": [x_m, 0, 9]}]
            edits += [{"kind": "add_mesh", "mesh": 0, **triangle_over(x_m, 0)}]
            self.assertEqual(codes_of(edit_all(self.join(), edits)), ["done", "done"])
            self.kill(daemon)
            self.kill(self.resume(patched))
        self.resume(patched)
        client = self.join()
        client.step(1)
        self.assertEqual(client.ask("stats")["trees"], 6)
        self.assertTrue(all(mesh_over(client, x_m, 0) for x_m in (30, 60, 90)))
