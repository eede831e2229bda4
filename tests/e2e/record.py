"""Records real sessions with a tiny forest.

usage: record.py corpus     Renews the fuzz targets' seeds, after a change to the protocol.
       record.py FOLDER     Adds compatibility samples there. Those of a released version are never renewed.
       record.py cluster FOLDER    Likewise for what a cluster keeps on NATS.
       record.py state FOLDER      Likewise for a state file with a snapshot, and edits after it.
       record.py soft FOLDER       Likewise for the soft plant of the scene that is there.
       record.py models FOLDER     Likewise for the models and tiles of the scene that is there.
       record.py compact FOLDER    Likewise for its shapes and compact frames.
       record.py baked FOLDER      Likewise for all of that scene, baked. It also renews the fuzz seed.
       record.py local FOLDER      Likewise for a client that sways locally, with its fuzz seed.
"""

import contextlib
import runpy
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgpack

from harness import BIN, ROOT, Client, framed, solver_version, sough, wait_until
from local_cluster import start_servers
from nats_client import NatsClient
from nodes import Node
from websocket_client import UPGRADE

CORPUS = ROOT / "tests/fuzz/corpus"
SCENE = ROOT / "tests/samples/1/scene.yaml"
LEAFY_SCENE = ROOT / "tests/samples/models-1/scene.yaml"

REQUESTS: list[dict[str, Any]] = [
    {"type": "camera", "eye": [0, 3, 8], "forward": [0, 0, -1], "view_distance_m": 20, "tolerance_px": 0.5},
    {"type": "options", "leaves": "articulated", "max_kbit_s": 0},
    {"type": "pins", "pins": [{"tree": 0}, {"centre": [4, 2, 4], "radius_m": 1, "tolerance_m": 0.01}]},
    {"type": "edit", "edit_id": 7, "kind": "wind", "speed": 9, "direction": 180},
    {"type": "configure", "lod_window": 10},
    {"type": "ground", "points": struct.pack("<2f", 1, 2)},
    {"type": "events", "after": 0},
    {"type": "edit", "edit_id": 8, "kind": "fell", "tree": 90017, "toward": [1, 0, 0]},
    {"type": "edit", "edit_id": 9, "kind": "plant", "species": "fork", "tree": 500, "at": [9, 0, 3]},
    {"type": "step", "ticks": 2},
    {"type": "colliders", "colliders": struct.pack("<2I12f", 1, 0, 9, 1, 3.4, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5)},
    {"type": "grabs", "grabs": struct.pack("<Q2I5fI", 500, 2, 3, 1, 10, 2, 3, 100, 0)},
    {"type": "step", "ticks": 10},
    {"type": "rays", "rays": struct.pack("<7f", 0, 1, 9, 0, 0, -1, 20), "kinds": ["wood", "ground"]},
    {"type": "overlap", "centre": [0, 1, 0], "radius_m": 1},
    {"type": "inspect", "tree": 0},
    {"type": "stats"},
    {"type": "visibility"},
    {"type": "camera", "eye": [0, 3, 8], "forward": [0, 0, -1], "occlusion": False, "leaf_opacity": 0.5},
]
TRIANGLE = {
    "positions": struct.pack("<9f", 50, 9, 0, 60, 9, 0, 50, 9, 9),
    "indices": struct.pack("<3I", 0, 1, 2),
}
EDITS: list[dict[str, Any]] = [
    {"kind": "wind", "speed": 9, "direction": 180},
    {"kind": "plant", "species": "fork", "tree": 500, "at": [9, 0, 3]},
    {"kind": "add_mesh", "mesh": 3, **TRIANGLE},
    {"kind": "autumn", "share": 0.5, "duration_s": 1},
    {"kind": "gust", "at": [0, 0, 0], "radius_m": 5, "speed": 3},
    {"kind": "remove", "tree": 1},
    {"kind": "remove", "tree": 2, "tick": 10**9},
    {"kind": "fell", "tree": 90017, "toward": [1, 0, 0]},
]


def session(
    *options: str, scene: Path = SCENE, requests: list[dict[str, Any]] = REQUESTS, **hello: Any
) -> tuple[bytes, list[bytes]]:
    """What the client sent, and each message that it got."""
    call = [str(BIN / "soughd"), str(scene), "--listen", "127.0.0.1:0", "--clock", "step", *options]
    with subprocess.Popen(call, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout
            client = Client(int(daemon.stdout.readline().split(b":")[-1]))
            sent = framed({"type": "hello", "protocol": 1, **hello})
            sent += b"".join(framed({**request, "id": i}) for i, request in enumerate(requests))
            client.socket.sendall(sent)
            client.until("welcome")
            for _ in requests:
                answer = client.until("reply", "error")[-1]
                assert answer["type"] == "reply", answer
        finally:
            daemon.terminate()
        client.until("goodbye")
        client.close()
    return sent, client.received


def joined(bodies: list[bytes], prefix: str = ">I") -> bytes:
    return b"".join(struct.pack(prefix, len(body)) + body for body in bodies)


def unwrapped(body: bytes) -> bytes:
    """An asset's check would stop a fuzzer from changing the model inside it."""
    message = msgpack.unpackb(body)
    if message["type"] != "asset":
        return body
    return bytes(msgpack.packb({**msgpack.unpackb(message["bytes"]), "model": message["model"]}))


def record_corpus() -> None:
    sent, plain = session(token="a", cached=bytes(8))
    _, compressed = session(compression="zstd")
    _, compact = session(encodings=["compact"])
    messages = [msgpack.unpackb(body) for body in compact]
    scenery = [
        body for body, m in zip(compact, messages, strict=True) if m["type"] in ("welcome", "tile", "asset")
    ]
    body = sent[4 : 4 + sent[3]]
    for name, data in {
        "request/session": sent
        + framed({"type": "mesh", "model": 0, "detail": 1})
        + framed({"type": "reset"}),
        "stream/plain": joined(plain),
        "stream/compact": joined(compact),
        "stream/coded": joined([unwrapped(body) for body in scenery_of(LEAFY_SCENE, "compact")]),
        "stream/shapes": joined([unwrapped(body) for body in compact]),
        "stream/compressed": joined(compressed),
        "stream/soft": soft_session(ROOT / "tests/samples/soft-1/scene.yaml", encodings=["compact"]),
        "compact/frames": joined([m["compact"] for m in messages if m["type"] == "frame"], ">H"),
        "compact.preamble": joined(scenery),
        "http/page": b"GET /?a HTTP/1.1\r\nHost: a.example:80\r\nAuthorization: Bearer abc\r\n\r\n",
        "http/upgrade": UPGRADE.replace(b"Upgrade: w", b"Origin: https://c.example\r\nUpgrade: w")
        + bytes([0x82, 0x80 | len(body), 0, 0, 0, 0, *body, 0x89, 0x80, 0, 0, 0, 0, 0x88, 0x80, 0, 0, 0, 0]),
    }.items():
        (CORPUS / name).write_bytes(data)
    sough("bake-scene", LEAFY_SCENE, "--streamed", "--out", CORPUS / "models/file")


def last_tips(bodies: list[bytes]) -> list[Any]:
    """Of tree 0, by the example client, which shares no code with the SDK."""
    messages = [msgpack.unpackb(body) for body in bodies]
    frame = [m for m in messages if m["type"] == "frame"][-1]
    places = [p for m in messages if m["type"] == "tile" for p in struct.iter_unpack("<QI9f", m["trees"])]
    place, record = (next(row for row in rows if row[0] == 0) for rows in (places, frame["trees"]))
    model = next(m for m in messages if m["type"] == "model" and m["model"] == place[1])
    pose = runpy.run_path(str(ROOT / "clients/examples/tips.py"))["pose"]
    return [tip for _, _, tip in pose(model, place, record, [0, 0, 0])]


def record_samples(folder: Path) -> None:
    sent, plain = session("--state", str(folder / "state.db"))
    (folder / "client.bin").write_bytes(sent)
    (folder / "server_plain.bin").write_bytes(joined(plain))
    (folder / "tips.txt").write_text(
        "".join("{:.5f} {:.5f} {:.5f}\n".format(*tip) for tip in last_tips(plain))
    )


def soft_session(scene: Path, **hello: Any) -> bytes:
    requests: list[dict[str, Any]] = [{"type": "pins", "pins": [{"tree": 0}]}, {"type": "step", "ticks": 60}]
    return joined(session(scene=scene, requests=requests, kinds=["soft"], **hello)[1])


def record_soft(folder: Path) -> None:
    """The nodes come from a bake, which shares no stream with the SDK."""
    scene = folder / "scene.yaml"
    (folder / "server_plain.bin").write_bytes(soft_session(scene, compression="zstd"))
    rows = sough("bake", scene, "--ticks", "60:60", "--csv", "-").stdout.splitlines()[1:]
    (folder / "tips.txt").write_text("".join(" ".join(row.split(",")[5:]) + "\n" for row in rows))


def record_compact(folder: Path) -> None:
    """The tips come from a bake, which shares no stream with the SDK."""
    requests: list[dict[str, Any]] = [
        {"type": "camera", "eye": [0, 3, 6], "forward": [0, 0, -1], "view_distance_m": 20, "tolerance_px": 1},
        {"type": "step", "ticks": 90},
    ]
    scene = folder / "scene.yaml"
    (folder / "server.bin").write_bytes(
        joined(session(scene=scene, requests=requests, encodings=["compact"])[1])
    )
    rows = sough("bake", scene, "--ticks", "90:90", "--trees", "0", "--csv", "-").stdout.splitlines()[1:]
    (folder / "tips.txt").write_text("".join(" ".join(row.split(",")[5:]) + "\n" for row in rows))


def scenery_of(scene: Path, encoding: str) -> list[bytes]:
    _, bodies = session(
        scene=scene, requests=[REQUESTS[0], {"type": "step", "ticks": 1}], encodings=[encoding]
    )
    return [body for body in bodies if msgpack.unpackb(body)["type"] in ("welcome", "tile", "model", "asset")]


def record_models(folder: Path) -> None:
    sough("bake-scene", folder / "scene.yaml", "--streamed", "--out", folder / "streamed.sough")
    (folder / "exact.bin").write_bytes(joined(scenery_of(folder / "scene.yaml", "plain")))
    (folder / "coded.bin").write_bytes(joined(scenery_of(folder / "scene.yaml", "compact")))


def record_baked(folder: Path) -> None:
    baked = folder / "scene.sough"
    sough("bake-scene", folder / "scene.yaml", "--out", baked)
    # The fuzz target takes what is inside the parts, since it could not mend their hashes.
    rest, contents = baked.read_bytes()[20:], []
    while rest:
        end = 4 + int.from_bytes(rest[:4], "big")
        message, rest = msgpack.unpackb(rest[4:end]), rest[end:]
        contents += [message["bytes"]] if message["type"] == "part" else []
    (CORPUS / "baked/parts").write_bytes(joined(contents))


def record_local(folder: Path) -> None:
    hello = {"solver": solver_version(), "encodings": ["compact"]}
    parts = len(msgpack.unpackb(session(scene=LEAFY_SCENE, requests=[], **hello)[1][0])["scene"]) // 16
    edits = [EDITS[0], {**EDITS[1], "species": "sprig"}, *EDITS[3:6], EDITS[7]]
    requests = [
        *({"type": "scene_part", "part": part, "offset": 0} for part in range(parts)),
        REQUESTS[0],
        {"type": "step", "ticks": 2},
        *({"type": "edit", "edit_id": 1 + number, **edit} for number, edit in enumerate(edits)),
        {"type": "grabs", "grabs": struct.pack("<Q2I5fI", 0, 2, 3, 1, 2, 2, 0, 100, 0)},
        {"type": "step", "ticks": 8},
    ]
    bodies = session(scene=LEAFY_SCENE, requests=requests, **hello)[1]
    stream = joined([body for body in bodies if msgpack.unpackb(body)["type"] not in ("reply", "goodbye")])
    (folder / "server.bin").write_bytes(stream)
    (CORPUS / "local/stream").write_bytes(stream)


def record_state(folder: Path) -> None:
    requests = [{"type": "edit", "edit_id": 1 + number, **edit} for number, edit in enumerate(EDITS)]
    session("--state", str(folder / "state.db"), requests=[*requests, {"type": "step", "ticks": 400}])
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        daemon = Node(stack, scratch, SCENE, "--state", folder / "state.db").ready()
        daemon.control.ask("edit", edit_id=20, kind="shed", tree=3, share=0.7)
        daemon.control.ask("edit", edit_id=21, kind="plant", species="fork", tree=501, at=[-9, 0, 3])
        daemon.kill()


def record_cluster(folder: Path) -> None:
    """One snapshot with all that it can hold, and a few batches after it."""
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = start_servers(stack, scratch, 1)[0]
        nats = stack.enter_context(NatsClient(server))
        daemon = Node(stack, scratch, SCENE, "--nats", server.url, "--snapshot-every", 16).ready()
        client = daemon.join()
        for number, edit in enumerate(EDITS):
            client.ask("edit", edit_id=1 + number, **edit)
        wait_until(lambda: daemon.stats()["pieces"] and not daemon.stats()["pieces_falling"])
        client.ask("edit", edit_id=20, kind="fell", tree=0)
        wait_until(lambda: daemon.stats()["pieces_falling"])
        while not daemon.logged("snapshot"):
            client.ask("edit", edit_id=0, kind="shed", tree=3, share=0.7)
            client.ask("stats")
        client.ask("edit", edit_id=21, kind="plant", species="fork", tree=501, at=[-9, 0, 3])
        client.ask("backup", path=str(folder.resolve() / "backup.db"))
        client.ask(
            "colliders", colliders=struct.pack("<2I12f", 1, 0, 9, 1, 3.4, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5)
        )
        names = ("sough_forest_log", "sough_forest_saved", "KV_sough_forest_nodes")
        kept = {
            "streams": [nats.copy_stream(name) for name in names],
            "hands": nats.hear("sough.forest.hands.>"),
        }
        (folder / "nats.bin").write_bytes(msgpack.packb(kept))


if __name__ == "__main__":
    if sys.argv[1] == "cluster":
        record_cluster(Path(sys.argv[2]))
    elif sys.argv[1] == "state":
        record_state(Path(sys.argv[2]))
    elif sys.argv[1] == "models":
        record_models(Path(sys.argv[2]))
    elif sys.argv[1] == "baked":
        record_baked(Path(sys.argv[2]))
    elif sys.argv[1] == "local":
        record_local(Path(sys.argv[2]))
    elif sys.argv[1] == "compact":
        record_compact(Path(sys.argv[2]))
    elif sys.argv[1] == "soft":
        record_soft(Path(sys.argv[2]))
    else:
        record_corpus() if sys.argv[1] == "corpus" else record_samples(Path(sys.argv[1]))
