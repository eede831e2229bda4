"""What NATS does with a forest: loses it, syncs it to disk, and hands it to a daemon that joins."""

import base64
import os
import re
import shutil
from pathlib import Path
from unittest import mock

import msgpack

from harness import ROOT, Message, sough, wait_until
from local_cluster import NatsServer, add_servers, nats_can_sync, routes_to, start_servers
from nats_client import NatsClient
from nodes import PLANT, CountingRelay, NatsTest, Node

LOG, SAVED = "sough_forest_log", "sough_forest_saved"


def plant(node: Node, tree: int) -> Message:
    return node.control.ask("edit", edit_id=tree, kind="plant", species="fork", tree=tree, at=[tree, 0, 40])


def planted(node: Node) -> list[int]:
    return [event[2] for event in node.events() if event[5] == PLANT]


def streams_of(server: NatsServer) -> list[str]:
    with NatsClient(server) as nats:
        return list(nats.api("STREAM.NAMES")["streams"] or [])


class LostForest(NatsTest):
    def new_machine(self, url: str, *options: object) -> Node:
        """A daemon that has no record of any forest."""
        return self.node(url, *options, XDG_STATE_HOME=str(self.folder / "new_machine"))

    def empty(self, server: NatsServer) -> None:
        server.kill()
        shutil.move(server.folder / "jetstream", self.folder / "earlier")
        server.start()

    def test_growing_to_three_servers_begins_nothing_and_the_documented_steps_keep_every_edit(self) -> None:
        servers = start_servers(self.stack, self.folder, 1)
        first, second = (node.ready() for node in [self.node(servers[0].url) for _ in range(2)])
        trees = list(range(100, 110))
        for tree in trees:
            self.assertEqual(plant((first, second)[tree % 2], tree)["type"], "reply")

        servers[0].kill()
        servers[0].routes = routes_to(self.stack, [], 3)
        servers[0].start()
        add_servers(self.stack, self.folder, servers, 3)
        urls = ",".join(server.url for server in servers)
        wait_until(lambda: first.logged("forest_lost") and first.readiness() == "cut_off")
        self.assertIn("other daemons know", self.new_machine(urls).failure())
        self.assertIn("backup FILE", plant(first, 110)["message"])

        backup = self.folder / "forest.db"
        fullest = max(first, second, key=lambda node: int(node.stats()["edits"]))
        self.assertEqual(sough("ctl", fullest.address, "backup", backup).returncode, 0)
        for node in (first, second):
            node.stop()
        renamed = urls.replace("127.0.0.1", "localhost")
        for node in [self.node(urls), self.node(renamed)]:
            self.assertIn("has lost the forest that this daemon served", node.failure())
        self.assertEqual(streams_of(servers[1]), [])

        grown = self.node(urls, "--cluster", "grown", "--import", backup).ready()
        self.assertEqual(plant(grown, 110)["type"], "reply")
        self.assertEqual(planted(self.new_machine(urls, "--cluster", "grown").ready())[:10], trees)
        with NatsClient(servers[1]) as nats:
            self.assertEqual(nats.api("STREAM.INFO.sough_grown_log")["config"]["num_replicas"], 3)

    def test_an_import_left_on_the_command_line_begins_the_forest_only_once(self) -> None:
        server, options = self.server(), ("--import", self.folder / "state.db")
        self.node(server.url, *options).ready().stop()
        self.empty(server)
        refusal = self.node(server.url, *options).failure()

        # A machine with no record cannot know, but one with a record does not follow it.
        self.new_machine(server.url).ready()
        self.assertIn("holds another in place of", self.node(server.url).failure())
        record = Path(re.findall(r"remove (/[^\"]+)", refusal)[0])
        self.assertTrue(record.is_relative_to(self.folder))
        shutil.rmtree(record)
        self.assertEqual(self.node(server.url).ready().stats()["edits"], 0)

    def test_streams_that_are_restored_are_served_again_but_not_without_their_log(self) -> None:
        server = self.server()
        node = self.node(server.url).ready()
        self.assertEqual(plant(node, 100)["sequence"], 1)
        self.empty(server)
        wait_until(lambda: node.logged("forest_lost") and node.readiness() == "cut_off")

        server.kill()
        shutil.rmtree(server.folder / "jetstream")
        shutil.move(self.folder / "earlier", server.folder / "jetstream")
        server.start()
        wait_until(lambda: node.readiness() == "ok")
        self.assertEqual(plant(node, 101)["sequence"], 2)

        with NatsClient(server) as nats:
            nats.api(f"STREAM.DELETE.{LOG}")
        self.assertIn(f"has lost the stream {LOG}", self.new_machine(server.url).failure())
        wait_until(lambda: len(node.logged("forest_lost")) == 2)

    def test_a_daemon_that_can_keep_no_record_joins_but_does_not_begin(self) -> None:
        url, nowhere = self.server().url, ("--state-folder", self.scene / "under_a_file")
        self.assertIn("give --state-folder a folder", self.node(url, *nowhere).failure())
        self.node(url).ready()
        self.assertEqual(plant(self.node(url, *nowhere).ready(), 100)["sequence"], 1)
        # The same name on other servers is another cluster.
        self.assertEqual(self.node(self.server(name="other").url).ready().stats()["edits"], 0)


class Syncing(NatsTest):
    def setUp(self) -> None:
        super().setUp()
        self.need("strace")
        if not nats_can_sync():
            self.need("nats-server of 2.10 or later")

    def test_an_edit_is_synced_on_two_of_three_servers_before_it_is_answered(self) -> None:
        # With -D the server keeps its process id, and so is still ours to stop.
        tracer = self.folder / "bin/nats-server"
        tracer.parent.mkdir()
        trace = f"strace -D -f --seccomp-bpf -qq -y -e trace=fsync,fdatasync -o {self.folder}/trace.$$"
        tracer.write_text(f'#!/bin/sh\nexec {trace} {shutil.which("nats-server")} "$@"\n')
        tracer.chmod(0o755)
        with mock.patch.dict(os.environ, PATH=f"{tracer.parent}:{os.environ['PATH']}"):
            servers = start_servers(self.stack, self.folder)
        node = self.node(servers[0].url).ready()
        details = servers[0].ask("jsz?streams=true&raft=true")["account_details"]
        (group,) = {
            s["stream_raft_group"] for a in details for s in a.get("stream_detail", []) if s["name"] == LOG
        }

        def syncs() -> list[int]:
            traces = [self.folder / f"trace.{server.process.pid}" for server in servers]
            return [len(re.findall(rf"/{group}/msgs/\d+\.blk>", path.read_text())) for path in traces]

        start = syncs()
        for count in range(1, 21):
            self.assertEqual(plant(node, 100 + count)["type"], "reply")
            made = sorted(now - then for now, then in zip(syncs(), start, strict=True))
            self.assertGreaterEqual(made[1], count)
        print("syncs of the replicated log, on each server:", made)

    def test_the_documented_settings_are_valid_and_sync(self) -> None:
        (settings,) = re.findall(r"```\n(server_name:.*?)```", (ROOT / "docs/cluster.md").read_text(), re.S)
        self.assertRegex(settings, r"jetstream {[^}]*sync_interval: always")
        (self.folder / "nats.conf").write_text(settings)
        self.call("nats-server", "-t", "-c", "nats.conf")


class Joining(NatsTest):
    def setUp(self) -> None:
        super().setUp()
        self.nats_server = self.server()
        self.nats = self.stack.enter_context(NatsClient(self.nats_server))
        self.relay = CountingRelay(self.stack, self.nats_server.ports["nats"])

    def read(self, stream: str, **which: object) -> bytes:
        return base64.b64decode(self.nats.api(f"STREAM.MSG.GET.{stream}", **which)["message"]["data"])

    def log_500_messages(self, node: Node, trees: range) -> None:
        """Most are copies of a batch, as a daemon sends when it is not sure that one was stored."""
        for tree in trees:
            self.assertEqual(plant(node, tree)["type"], "reply")
            batch = self.read(LOG, last_by_subj="sough.forest.log")
            for _ in range(500 // len(trees) - 1):
                self.nats.request("sough.forest.log", batch)

    def test_the_log_and_a_gap_in_it_are_fetched_in_batches(self) -> None:
        first = self.node(self.nats_server.url).ready()
        self.log_500_messages(first, range(100, 110))
        late = self.node(self.relay.url).ready()
        wait_until(lambda: planted(late) == list(range(100, 110)))
        joining = self.relay.round_trips(LOG)
        self.assertLess(joining, 40)

        self.relay.cut()
        self.log_500_messages(first, range(110, 120))
        self.relay.bursts.clear()
        self.relay.mend()
        wait_until(lambda: planted(late) == list(range(100, 120)))
        print(
            "round trips for 500 messages:", joining, "to join, and", self.relay.round_trips(LOG), "for a gap"
        )
        self.assertLess(self.relay.round_trips(LOG), 40)

    def test_the_parts_of_a_snapshot_and_the_other_daemons_are_fetched_in_batches(self) -> None:
        first = self.node(self.nats_server.url, "--import", self.folder / "state.db").ready()
        charter = msgpack.unpackb(self.read(SAVED, last_by_subj="sough.forest.saved.charter"))
        snapshot = b"".join(self.read(SAVED, seq=part) for part in charter["parts"])
        size = len(snapshot) // 150
        pieces = [snapshot[at : at + size] for at in range(0, len(snapshot), size)]
        charter["parts"] = [self.nats.request("sough.forest.saved.part", piece)["seq"] for piece in pieces]
        self.nats.request("sough.forest.saved.charter", msgpack.packb(charter))
        # So that the announcements outlast a slow start.
        config = self.nats.api("STREAM.INFO.KV_sough_forest_nodes")["config"]
        self.nats.api("STREAM.UPDATE.KV_sough_forest_nodes", **{**config, "max_age": 0})
        bucket = "$KV.sough_forest_nodes"
        announcement = msgpack.unpackb(self.read("KV_sough_forest_nodes", last_by_subj=f"{bucket}.*"))
        for number in range(1, 101):
            other = {**announcement, "node": number, "address": f"127.0.0.1:{number}", "state": "starting"}
            self.nats.request(f"{bucket}.{number}", msgpack.packb(other))

        late = self.node(self.relay.url).ready()
        self.assertLess(self.relay.round_trips(SAVED), 40)
        self.assertLess(self.relay.round_trips("KV_sough_forest_nodes"), 40)
        self.assertIn("127.0.0.1:100", late.nodes())
        self.assertEqual(
            [late.stats()[key] for key in ("edits", "trees")],
            [first.stats()[key] for key in ("edits", "trees")],
        )
