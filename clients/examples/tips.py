"""A whole client, from docs/protocol.md alone: prints one tree's rows, as `sough watch` would write them.

usage: tips.py HOST:PORT EYE_X,Y,Z TREE FRAMES [TOLERANCE_PX]      The camera looks north.
"""

import math
import socket
import struct
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import msgpack

Message = dict[str, Any]
Vec = Sequence[float]


def mix(a: Vec, b: Vec, share: float) -> Vec:
    return [x + (y - x) * share for x, y in zip(a, b, strict=True)]


def add(a: Vec, b: Vec, factor: float = 1) -> Vec:
    return [x + y * factor for x, y in zip(a, b, strict=True)]


def scale(v: Vec, factor: float) -> Vec:
    return [x * factor for x in v]


def cross(a: Vec, b: Vec) -> Vec:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def rotate(q: Vec, v: Vec) -> Vec:
    twice = scale(cross(q, v), 2)
    return add(add(v, twice, q[3]), cross(q, twice))


def bent(q: Vec, bend: Vec) -> Vec:
    *v, w = scale([*bend, 2], 1 / math.hypot(*bend, 2))
    return [*add(add(cross(q, v), v, q[3]), q[:3], w), q[3] * w - q[0] * v[0] - q[1] * v[1] - q[2] * v[2]]


def sample(grid: Message, x: float, z: float) -> Vec:
    columns, rows = grid["columns"], grid["rows"]
    u = min(max((x - grid["x"]) / grid["cell_m"], 0), columns - 1)
    v = min(max((z - grid["z"]) / grid["cell_m"], 0), rows - 1)
    i, j = min(int(u), columns - 2), min(int(v), rows - 2)
    near, far = (struct.unpack_from("<4f", grid["winds"], 8 * (row * columns + i)) for row in (j, j + 1))
    east, south = mix(mix(near[:2], near[2:], u - i), mix(far[:2], far[2:], u - i), v - j)
    return [east, 0, south]


def grid_wind(grids: list[Message], tick: int, x: float, z: float) -> Vec:
    if not grids:
        return [0, 0, 0]
    before = next((grid for grid in reversed(grids) if grid["tick"] <= tick), grids[0])
    after = next((grid for grid in grids if grid["tick"] >= tick), grids[-1])
    share = (tick - before["tick"]) / (after["tick"] - before["tick"]) if after is not before else 0
    return mix(sample(before, x, z), sample(after, x, z), share)


def shed_wind(model: Message, exposure: float, shed: float, wind: Vec) -> Vec:
    speed = math.hypot(*wind) * exposure * sum(struct.unpack("<8f", model["zone_exposure"])) / 8
    streamlining = (speed / model["streamline_m_s"]) ** 2
    squared = (1 - shed * model["leaf_drag_share"]) ** 2 / (1 + streamlining)
    half = squared * streamlining / 2
    return scale(wind, math.sqrt(half + math.sqrt(half * half + squared)))


def lean(arm: Vec, sweep: Vec, load: Vec) -> Vec:
    swept = scale(cross(sweep, load), 2 / (2 + max(sum(a * b for a, b in zip(sweep, load, strict=True)), 0)))
    linear = scale(cross(arm, add(load, cross(swept, load), -1)), 1 / math.hypot(1, *swept))
    return scale(linear, 2 / (1 + math.hypot(1, 2 * math.hypot(*linear))))


def pose(model: Message, place: Vec, record: list[Any], ambient: Vec) -> Iterator[tuple[int, int, Vec]]:
    """Yields each joint's parent, level and far end in the world."""
    position, rotation, size, exposure = place[2:5], place[5:9], place[9], place[10]
    detail, winds, bends = record[1], *(list(struct.iter_unpack("<3f", data)) for data in record[2:4])
    loads = []
    for streamed, zone_exposure in zip(winds, struct.unpack("<8f", model["zone_exposure"]), strict=True):
        wind = mix(scale(ambient, zone_exposure * exposure), streamed, min(detail, 1))
        speed = math.hypot(*wind)
        local = rotate([*scale(rotation[:3], -1), rotation[3]], wind)
        loads.append(scale(local, speed / math.hypot(1, speed / model["streamline_m_s"])))
    frames: dict[int, tuple[Vec, Vec, Vec]] = {-1: (position, rotation, [0, 0, 0])}
    for index, (parent, level, zone, *rest) in enumerate(struct.iter_unpack("<iII14f", model["joints"])):
        base, tip, bend = rest[:3], rest[3:6], lean(rest[8:11], rest[11:], loads[zone])
        if detail > level:
            bend = mix(bend, bends[index], min(detail - level, 1))
        origin, turn, parent_base = frames[parent]
        origin, turn = add(origin, rotate(turn, add(base, parent_base, -1)), size), bent(turn, bend)
        frames[index] = origin, turn, base
        yield parent, level, add(origin, rotate(turn, add(tip, base, -1)), size)


def send(link: socket.socket, **message: Any) -> None:
    body = msgpack.packb(message)
    link.sendall(struct.pack(">I", len(body)) + body)


def receive(link: socket.socket) -> Iterator[Message]:
    stream, parts = link.makefile("rb"), b""
    while prefix := stream.read(4):
        message = msgpack.unpackb(stream.read(int.from_bytes(prefix, "big")))
        if message["type"] != "part":
            yield message
        elif (parts := parts + message["bytes"]) and message["last"]:
            yield msgpack.unpackb(parts)
            parts = b""


def main(address: str, eye: str, tree: str, frame_count: str, tolerance_px: str = "2") -> None:
    host, port = address.rsplit(":", 1)
    link = socket.create_connection((host, int(port)))
    send(link, type="hello", protocol=1, encodings=["plain"])
    eye_m = [float(part) for part in eye.split(",")]
    send(link, type="camera", eye=eye_m, forward=[0, 0, -1], tolerance_px=float(tolerance_px))
    models, places, own_shed, left = {}, {}, 0.0, int(frame_count)
    grids: list[Message] = []
    print("tick,tree,joint,parent,level,x,y,z")
    for message in receive(link):
        if message["type"] == "welcome" and message["clock"] == "step":
            send(link, type="step", id=1, ticks=left)
        elif message["type"] in ("error", "goodbye"):
            sys.exit(message["message"])
        elif message["type"] == "model" and message["kind"] == "tree":
            models[message["model"]] = message
        elif message["type"] == "tile":
            places.update({place[0]: place for place in struct.iter_unpack("<QI9f", message["trees"])})
        elif message["type"] == "tree" and message["tree"] == int(tree):
            own_shed = message["shed"]
        elif message["type"] == "frame":
            send(link, type="ack", frame=message["frame"])
            for grid in message["grids"]:
                grids = [*(held for held in grids if held["tick"] < grid["tick"]), grid][-4:]
            if (place := places.get(int(tree))) and place[1] in models:
                record = next((r for r in message["trees"] if r[0] == place[0]), [0, 0, bytes(96), b""])
                model = models[place[1]]
                shed = max(own_shed, message.get("autumn", 0) if model["flutter_rad"] > 0 else 0)
                ambient = shed_wind(
                    model, place[10], shed, grid_wind(grids, message["tick"], place[2], place[4])
                )
                for joint, (parent, level, tip) in enumerate(pose(model, place, record, ambient)):
                    print(message["tick"], tree, joint, parent, level, *(f"{m:.5f}" for m in tip), sep=",")
            if (left := left - 1) == 0:
                return
    sys.exit("the server closed the connection")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (5, 6) else sys.exit(__doc__)
