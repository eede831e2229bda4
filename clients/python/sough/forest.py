"""A forest, and the two ways to reach one."""

import ctypes as c
import math
import os
import secrets
import time
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, get_args

import numpy as np
import numpy.typing as npt

from . import _native as native
from . import _rays
from ._client import Client, SoughError, failure
from ._records import LEAF, SEGMENT, HitKind, Records, Vectors, unsigned, vectors
from ._scenes import baked_bytes

# In the order of sough_edit_kind.
EditKind = Literal[
    "wind", "gust", "blast", "downwash", "vortex", "attractor", "impulse", "sever", "fell",
    "plant", "remove", "clear", "shed", "autumn", "add_mesh", "remove_mesh", "cancel",
]  # fmt: skip

_AnyForest = TypeVar("_AnyForest", bound="Forest")

# So that Ctrl-C is heard during a long step.
TICKS_AT_ONCE = 300


class Receipt(NamedTuple):
    """Of an edit that was accepted."""

    edit_id: int
    tick: int  # at which it applies
    tree: int | None  # that it planted


class Forest:
    """Made by open() or connect(). One thread at a time may use it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.tick_rate_hz: float = client.info.tick_rate_hz
        self.tree_count: int = client.info.trees  # in the scene, before any edit
        # The low and high corners of the box around the trunks' feet.
        self.bounds_m: Vectors = np.array([client.info.low_m, client.info.high_m], np.float32)

    def close(self) -> None:
        self._client.close()

    def __enter__(self: _AnyForest) -> _AnyForest:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def tick(self) -> int:
        return self._client.ask("request_wind", None, 0).tick

    def step(self, ticks: int = 1) -> int:
        """Moves on by that many ticks, or waits for a daemon in real time to do so. Returns the new tick."""
        now = self.tick
        goal = now + unsigned(ticks, "ticks")
        while now < goal:
            if self._client.info.stepped:
                now = self._client.ask("step", min(goal - now, TICKS_AT_ONCE)).tick
            else:
                time.sleep(min((goal - now - 0.5) / self.tick_rate_hz, 1))
                now = self.tick
        return now

    def _geometry(self, tree_id: int, leaves: bool, accuracy_m: float) -> bytearray:
        query = _rays.query_of(None, accuracy_m)
        reply = self._client.ask("request_geometry", c.byref(query), unsigned(tree_id, "tree_id"), leaves)
        return bytearray(reply.data)

    def segments(self, tree_id: int, *, accuracy_m: float = 0) -> Records:
        """A SEGMENT for each of the tree's joints, parents first. Severed ones are where they lie."""
        return np.frombuffer(self._geometry(tree_id, False, accuracy_m), SEGMENT)

    def segment_ends(self, tree_id: int) -> Vectors:
        """The far end of each of the tree's segments, as rows of x, y and z: what `sough bake` writes."""
        return np.ascontiguousarray(self.segments(tree_id)["end_m"])

    def leaves(self, tree_id: int, *, accuracy_m: float = 0) -> Records:
        """A LEAF for each that the tree has not shed. Each reaches along its own +y, and faces its +z."""
        return np.frombuffer(self._geometry(tree_id, True, accuracy_m), LEAF)

    def _sample(self, function: str, points: Vectors, at_once: int) -> Vectors:
        rows = points.reshape(-1, points.shape[-1])
        batches = (rows[start : start + at_once] for start in range(0, len(rows), at_once))
        replies = (self._client.ask(function, batch.tobytes(), len(batch)).data for batch in batches)
        return np.frombuffer(bytearray().join(replies), np.float32)

    def wind_at(self, points_m: npt.ArrayLike) -> Vectors:
        """The wind now at each x, y and z, in m/s, with its gusts and any force fields."""
        points = vectors(points_m, "points_m")
        return self._sample("request_wind", points, native.MAX_WIND_POINTS).reshape(points.shape)

    def ground_at(self, xz_m: npt.ArrayLike) -> npt.NDArray[np.float32]:
        """The ground's height at each x and z."""
        points = vectors(xz_m, "xz_m", 2)
        return self._sample("request_ground", points, native.MAX_GROUND_POINTS).reshape(points.shape[:-1])

    def cast_rays(
        self,
        origins_m: npt.ArrayLike,
        directions: npt.ArrayLike,
        reach_m: npt.ArrayLike = 100,
        *,
        kinds: Iterable[HitKind] | None = None,
        accuracy_m: float = 0.02,
    ) -> Records:
        """The first HIT along each ray. The first three arguments are broadcast against each other."""
        rays = _rays.rays_of(origins_m, directions, reach_m)
        return _rays.first_hits(self._client, _rays.query_of(kinds, accuracy_m), rays)

    def light(
        self,
        origins_m: npt.ArrayLike,
        directions: npt.ArrayLike,
        reach_m: npt.ArrayLike = 100,
        *,
        kinds: Iterable[HitKind] | None = None,
        accuracy_m: float = 0.02,
    ) -> npt.NDArray[np.float32]:
        """The share of light that gets along each ray, from 0 to 1."""
        rays = _rays.rays_of(origins_m, directions, reach_m)
        return _rays.light(self._client, _rays.query_of(kinds, accuracy_m), rays)

    def all_returns(
        self,
        origins_m: npt.ArrayLike,
        directions: npt.ArrayLike,
        reach_m: npt.ArrayLike = 100,
        *,
        most_returns: int | None = None,
        kinds: Iterable[HitKind] | None = None,
        accuracy_m: float = 0.02,
    ) -> Records:
        """A RETURN for each surface that a ray enters, down to the ground: ray by ray, and nearest first."""
        if most_returns is not None and most_returns < 1:
            raise ValueError(f"most_returns is {most_returns}; give 1 or more, or None for all")
        rays = _rays.rays_of(origins_m, directions, reach_m)
        return _rays.all_returns(
            self._client, _rays.query_of(kinds, accuracy_m), rays, most_returns or math.inf
        )

    def edit(
        self,
        kind: EditKind,
        *,
        tree: int | None = None,
        joint: int | None = None,
        at_m: npt.ArrayLike | None = None,
        toward: npt.ArrayLike | None = None,
        velocity_m_s: npt.ArrayLike | None = None,
        impulse_n_s: npt.ArrayLike | None = None,
        speed_m_s: float = math.nan,
        direction_deg: float = math.nan,
        radius_m: float = math.nan,
        duration_s: float = math.nan,
        share: float = math.nan,
        height_m: float = math.nan,
        heading_deg: float = math.nan,
        turbulence: float = math.nan,
        scale: float = math.nan,
        rotation: npt.ArrayLike | None = None,
        species: str | None = None,
        mesh: int | None = None,
        positions_m: npt.ArrayLike | None = None,
        indices: npt.ArrayLike | None = None,
        cancelled_id: int = 0,
        tick: int = 0,
    ) -> Receipt:
        """Changes the forest at the next tick, or at `tick`. Give only what the kind needs."""
        if kind not in get_args(EditKind):
            raise ValueError(f"there is no edit {kind!r}; use one of: {', '.join(get_args(EditKind))}")
        positions = vectors(np.empty((0, 3)) if positions_m is None else positions_m, "positions_m")
        triangles = np.ascontiguousarray([] if indices is None else indices, np.uint32).reshape(-1, 3)
        definition = native.EditDef(
            kind=get_args(EditKind).index(kind),
            edit_id=secrets.randbits(62) + 1,
            tick=unsigned(tick, "tick"),
            tree=-1 if tree is None else unsigned(tree, "tree"),
            mesh=-1 if mesh is None else unsigned(mesh, "mesh"),
            joint=-1 if joint is None else unsigned(joint, "joint", 32),
            at_m=_vector(at_m, "at_m"),
            toward=_vector(toward, "toward"),
            velocity_m_s=_vector(velocity_m_s, "velocity_m_s"),
            impulse_n_s=_vector(impulse_n_s, "impulse_n_s"),
            speed_m_s=speed_m_s,
            direction_deg=direction_deg,
            radius_m=radius_m,
            duration_s=duration_s,
            share=share,
            height_m=height_m,
            heading_deg=heading_deg,
            turbulence=turbulence,
            scale=scale,
            rotation=_vector(rotation, "rotation", 4),
            species=species.encode() if species else None,
            positions_m=positions.ctypes.data,
            indices=triangles.ctypes.data,
            position_count=positions.size // 3,
            triangle_count=len(triangles),
            cancelled_id=unsigned(cancelled_id, "cancelled_id"),
        )
        reply = self._client.ask("edit", c.byref(definition))
        return Receipt(definition.edit_id, reply.tick, reply.tree if kind == "plant" else None)


def _vector(value: npt.ArrayLike | None, name: str, width: int = 3) -> tuple[float, ...]:
    array = vectors([math.nan] * width if value is None else value, name, width)
    if array.size != width:
        raise ValueError(f"{name} has the shape {array.shape}; give {width} numbers")
    return tuple(array.ravel().tolist())


class EmbeddedForest(Forest):
    """One that is simulated in this process."""

    def __init__(self, baked: bytes, name: str = "the scene") -> None:
        self._core, self._handle = native.core(), c.c_void_p()
        definition, why = (
            native.ForestDef(scene=baked, scene_size=len(baked)),
            c.create_string_buffer(native.ERROR_CHARS),
        )
        result = self._core.sough_forest_open(c.byref(definition), c.byref(self._handle), why)
        if result != native.OK:
            raise failure(result == native.NO_MEMORY, os.fsencode(name) + b": " + why.value)
        self._close_forest = weakref.finalize(self, self._core.sough_forest_close, self._handle)
        super().__init__(Client(native.ClientDef(forest=self._handle, timeout_s=math.inf)))

    def close(self) -> None:
        super().close()
        self._close_forest()

    def _check(self, result: int) -> None:
        if result not in (native.OK, native.TOO_SMALL):
            raise failure(result == native.NO_MEMORY, self._core.sough_forest_error(self._handle))

    def save(self) -> bytes:
        """The tick, and all that edits and damage have done."""
        self._client.check_open()
        size = c.c_size_t()
        self._check(self._core.sough_forest_save(self._handle, None, 0, c.byref(size)))
        state = c.create_string_buffer(size.value)
        self._check(self._core.sough_forest_save(self._handle, state, size, c.byref(size)))
        return state.raw

    def load(self, state: bytes) -> None:
        """Goes to a state that was saved from the same scene."""
        self._client.check_open()
        self._check(self._core.sough_forest_load(self._handle, bytes(state), len(state)))


def open(scene: str | os.PathLike[str]) -> EmbeddedForest:
    """Runs a YAML scene, or a baked one, in this process. It stands at tick 0 until it is stepped."""
    return EmbeddedForest(baked_bytes(scene), os.fspath(scene))


def connect(
    host: str = "127.0.0.1",
    port: int = 7684,
    *,
    token: str | None = None,
    tls: bool = False,
    ca_file: str | os.PathLike[str] | None = None,
    timeout_s: float = 15,
) -> Forest:
    """Joins a daemon's forest. Giving `ca_file`, the certificates to trust, turns TLS on."""
    address = c.create_string_buffer(native.ADDRESS_CHARS)
    if not native.sdk().sough_resolve(host.encode(), address):
        raise SoughError(f"there is no host {host!r}; give its name or address, and the port separately")
    definition = native.ClientDef(
        address=address.value,
        port=unsigned(port, "port", 16),
        token=token.encode() if token else None,
        timeout_s=timeout_s,
        server_name=host.encode() if tls or ca_file else None,
        ca_pem=Path(ca_file).read_bytes() if ca_file else None,
    )
    try:
        return Forest(Client(definition))
    except SoughError as cause:
        raise SoughError(f"cannot join a daemon at {host}:{port}: {cause}") from None
