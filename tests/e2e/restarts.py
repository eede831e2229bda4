"""Daemons that are killed and started again on a state file."""

import struct
import subprocess
from typing import Any

from harness import BIN, PATIENCE_S, THREE_TREES, Client, DaemonTest, Message

SAPLINGS = """sough: 1
seed: 4
species: {small: {file: small.ls, height: 3, variants: 1}}
stands: [{species: small, scatter: {size: [200, 200], per_hectare: 1000}}]
"""
SAPLING = "recursion 2\nangle 30\naxiom FFA\nrule A = F[&FA]>(120)[&FA]F\n"


def triangle_over(x_m: float, z_m: float, height_m: float = 9) -> Message:
    corners = (x_m - 1, height_m, z_m - 1, x_m + 2, height_m, z_m - 1, x_m - 1, height_m, z_m + 2)
    return {"positions": struct.pack("<9f", *corners), "indices": struct.pack("<3I", 0, 1, 2)}


def mesh_over(client: Client, x_m: float, z_m: float) -> tuple[int, int] | None:
    """The id and the height of the highest mesh there."""
    hit = client.ask("rays", rays=struct.pack("<7f", x_m, 500, z_m, 0, -1, 0, 600), kinds=["mesh"])["hits"]
    _, mesh, what, _, _, distance_m = struct.unpack_from("<2Q2Iif", hit)
    return (mesh, round(500 - distance_m)) if what else None


def edit_all(client: Client, edits: list[Message]) -> list[Message]:
    """Sends them a few hundred at a time, and returns their answers in order."""
    answers: list[Message] = []
    for first in range(0, len(edits), 400):
        for number, edit in enumerate(batch := edits[first : first + 400]):
            client.send("edit", id=number, **{"edit_id": 0, **edit})
        answers += sorted(
            (client.until("reply", "error")[-1] for _ in batch), key=lambda answer: answer["id"]
        )
    return answers


def codes_of(answers: list[Message]) -> list[str]:
    return [answer.get("code", "done") for answer in answers]


class RestartTest(DaemonTest):
    def setUp(self) -> None:
        super().setUp()
        self.state = self.folder / "state.db"
        (self.folder / "small.ls").write_text(SAPLING)

    def launch(self, *options: object, **how: Any) -> "subprocess.Popen[str]":
        command = [str(word) for word in (BIN / "soughd", self.scene, "--listen", "127.0.0.1:0", *options)]
        daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **how)
        self.addCleanup(daemon.communicate)
        self.addCleanup(daemon.kill)
        assert daemon.stdout
        self.address = (daemon.stdout.readline().split() or [":0"])[-1]
        self.port = int(self.address.split(":")[1])
        return daemon

    def resume(self, scene: str = THREE_TREES, state: object = None) -> "subprocess.Popen[str]":
        self.scene.write_text(scene)
        return self.launch("--clock", "step", "--state", state or self.state, "--max-request-rate", 10**6)

    def end(self, daemon: "subprocess.Popen[str]") -> str:
        daemon.terminate()
        log = daemon.communicate(timeout=PATIENCE_S)[1]
        self.assertEqual(daemon.returncode, 0, log)
        return log

    def kill(self, daemon: "subprocess.Popen[str]") -> None:
        daemon.kill()
        daemon.wait()

    def refusal(self, scene: str) -> str:
        """What a daemon says as it refuses to start."""
        daemon = self.resume(scene)
        self.assertEqual(self.port, 0)
        return daemon.communicate(timeout=PATIENCE_S)[1]

    def changes(self) -> dict[int, Message]:
        viewer = self.join()
        viewer.look_from(30, tolerance_px=100)
        return {m["tree"]: m for m in viewer.exchange("step", ticks=1) if m["type"] == "tree"}
