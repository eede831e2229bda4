"""Models saved by one watch are not sent to the next, which draws the same."""

from harness import DaemonTest, sough


class CacheTest(DaemonTest):
    def look(self, *options: object) -> tuple[float, list[str]]:
        stepper = self.join()
        while stepper.ask("stats")["viewers"]:
            pass
        stepper.ask("reset")
        view = ("--eye", "0,6,15", "--look", "0,6,0", *(options or ("--cache", self.folder / "cache")))
        report, rows = self.watch(3, *view, stepper=stepper)
        return report["kbit_s"] * 125 * 3 / 30, rows

    def test_a_saved_model_is_not_sent_again_unless_it_is_damaged(self) -> None:
        self.serve("--clock", "step")
        cold_bytes, cold_rows = self.look()
        files = sorted((self.folder / "cache").iterdir())
        saved, whole = files[0], files[0].read_bytes()
        warm_bytes, warm_rows = self.look()
        self.assertEqual(warm_rows, cold_rows)
        self.assertAlmostEqual(cold_bytes - warm_bytes, sum(file.stat().st_size for file in files), delta=200)

        middle = len(whole) // 2
        saved.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        self.assertEqual(self.look()[1], cold_rows)
        self.assertEqual(saved.read_bytes(), whole)

    def test_exact_models_that_were_saved_are_still_used(self) -> None:
        self.serve("--clock", "step")
        self.look("--cache", self.folder / "cache", "--plain")
        (saved,) = (self.folder / "cache").iterdir()
        self.assertIn(b"compressed", saved.read_bytes()[:32])
        self.assertTrue(self.look()[1])
        # Only its shapes are added, where a first look would have saved the model too.
        self.look("--cache", self.folder / "cold")
        counts = [len(list((self.folder / name).iterdir())) for name in ("cache", "cold")]
        self.assertEqual(counts[0], counts[1])
        self.assertTrue(saved.exists())

    def test_shipped_models_are_not_sent_and_a_bad_file_is_refused(self) -> None:
        self.serve("--clock", "step")
        shipped = self.folder / "scene.sough"
        self.assertEqual(sough("bake-scene", self.scene, "--streamed", "--out", shipped).returncode, 0)
        whole = shipped.read_bytes()
        cold_bytes, cold_rows = self.look()
        warm_bytes, warm_rows = self.look("--models", shipped)
        self.assertEqual(warm_rows, cold_rows)
        self.assertAlmostEqual(cold_bytes - warm_bytes, len(whole), delta=200)

        for content, cause in (
            (b"sough: 1\n", "not a baked scene"),
            (whole[:8] + b"\2" + whole[9:], "has format 2"),
            (whole[:-1], "cut short or damaged"),
            (whole.replace(b"\n", b"\r\n"), "cut short or damaged"),
        ):
            shipped.write_bytes(content)
            refusal = sough("load", self.address, "--models", shipped)
            self.assertEqual(refusal.returncode, 1)
            self.assertRegex(refusal.stderr, f"scene.sough: .*{cause}.*sough bake-scene")

    def test_only_those_who_ask_get_compressed_messages(self) -> None:
        self.serve("--clock", "step")
        plain, squeezed = self.join(), self.connect()
        squeezed.send("hello", protocol=1, compression="zstd")
        for client, absent in ((plain, "compressed"), (squeezed, "model")):
            client.look_from(15, view_distance_m=30)
            self.assertNotIn(absent, [message["type"] for message in client.exchange("step", ticks=1)])
        self.assertLess(max(map(len, squeezed.received)), 0.8 * max(map(len, plain.received)))

    def test_tiles_that_share_a_slot_in_the_daemon_are_not_mistaken(self) -> None:
        self.serve("--clock", "step")

        def tiles_at(distance_m: float) -> set[bytes]:
            client = self.connect()
            client.send("hello", protocol=1, compression="zstd")
            client.look_from(distance_m, view_distance_m=30)
            return {m["bytes"] for m in client.exchange("step", ticks=1) if m["type"] == "compressed"}

        first = tiles_at(15)
        self.assertEqual(tiles_at(15), first)
        far = tiles_at(15 + 32 * 64)
        self.assertTrue(far and far.isdisjoint(first))
