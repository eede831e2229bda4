"""Any number of rays, in batches that the library takes."""

import ctypes as c
import math
from collections.abc import Iterable, Iterator

import numpy as np
import numpy.typing as npt

from . import _native as native
from ._client import Client
from ._records import HIT, RAY, RETURN, HitKind, Records, vectors

# A ray goes on from this far past each hit, and a few roundings of a float more: 1 mm at 2 km out.
PAST_HIT_M, PAST_HIT_ROUNDINGS = 0.0001, 4


def query_of(kinds: Iterable[HitKind] | None, accuracy_m: float) -> native.Query:
    mask = sum({1 << HitKind(kind) for kind in (HitKind if kinds is None else kinds)})
    return native.Query(kinds=mask, tick=math.nan, accuracy_m=accuracy_m)


def rays_of(origins_m: npt.ArrayLike, directions: npt.ArrayLike, reach_m: npt.ArrayLike) -> Records:
    """The three are broadcast against each other."""
    origins, toward = vectors(origins_m, "origins_m"), vectors(directions, "directions")
    lengths = np.linalg.norm(toward, axis=-1, keepdims=True)
    if not np.all(lengths > 0):
        raise ValueError("a direction is zero or not a number; give each ray one of any length")
    rays = np.empty(np.broadcast_shapes(origins.shape[:-1], toward.shape[:-1], np.shape(reach_m)), RAY)
    rays["origin_m"], rays["direction"], rays["reach_m"] = origins, toward / lengths, reach_m
    return rays


def _batches(rays: Records) -> Iterator[tuple[int, Records]]:
    flat = rays.ravel()
    return ((start, flat[start : start + native.MAX_RAYS]) for start in range(0, len(flat), native.MAX_RAYS))


def _cast(client: Client, query: native.Query, rays: Records) -> tuple[int, Records]:
    reply = client.ask("cast_rays", c.byref(query), rays.tobytes(), len(rays))
    return reply.tick, np.frombuffer(reply.data, HIT)


def first_hits(client: Client, query: native.Query, rays: Records) -> Records:
    found = [_cast(client, query, batch)[1] for _, batch in _batches(rays)]
    hits: Records = np.concatenate([np.empty(0, HIT), *found])
    return hits.reshape(rays.shape)


def light(client: Client, query: native.Query, rays: Records) -> npt.NDArray[np.float32]:
    replies = (client.ask("request_light", c.byref(query), b.tobytes(), len(b)) for _, b in _batches(rays))
    return np.frombuffer(bytearray().join(reply.data for reply in replies), np.float32).reshape(rays.shape)


def _returns_of_batch(client: Client, query: native.Query, rays: Records, most: float) -> Iterator[Records]:
    """Casts each ray again from just past its last hit, and yields the returns of each round."""
    places, orders = np.arange(len(rays)), np.zeros(len(rays), np.uint32)
    from_m, last = np.zeros(len(rays), np.float32), np.zeros(len(rays), HIT)
    query.tick = math.nan
    while len(places):
        rest = rays[places]
        rest["origin_m"] += rest["direction"] * from_m[:, None]
        rest["reach_m"] -= from_m
        # A daemon in real time moves on between rounds, so later ones name the tick of the first.
        query.tick, hits = _cast(client, query, rest)
        found = np.empty(len(hits), RETURN)
        found["ray"], found["order"] = places, orders[places]
        found[list(HIT.names or ())] = hits
        found["distance_m"] += from_m
        # Rounding can leave a ray that grazes a leaf on the side that it came from.
        same_leaf = ["what", "tree", "leaf"]
        is_repeat = (hits["leaf"] >= 0) & (hits[same_leaf] == last[same_leaf])
        is_new = (hits["what"] != HitKind.NOTHING) & ~is_repeat
        yield found[is_new]
        orders[places] += is_new
        rounding_m = np.spacing(np.maximum(abs(hits["point_m"]).max(axis=1), found["distance_m"]))
        from_m = found["distance_m"] + np.float32(PAST_HIT_M) + PAST_HIT_ROUNDINGS * rounding_m
        goes_on = (is_new | is_repeat) & (hits["what"] != HitKind.GROUND)
        goes_on &= (from_m < rays["reach_m"][places]) & (orders[places] < most)
        places, from_m, last = places[goes_on], from_m[goes_on], hits[goes_on]


def all_returns(client: Client, query: native.Query, rays: Records, most: float) -> Records:
    rounds = [np.empty(0, RETURN)]
    for start, batch in _batches(rays):
        for found in _returns_of_batch(client, query, batch, most):
            found["ray"] += start
            rounds.append(found)
    returns = np.concatenate(rounds)
    return returns[np.argsort(returns["ray"], kind="stable")]
