"""The layouts of the arrays that go to the library and come back."""

import enum
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

Vectors: TypeAlias = npt.NDArray[np.float32]
Records: TypeAlias = npt.NDArray[np.void]


class HitKind(enum.IntEnum):
    NOTHING = 0
    WOOD = 1
    LEAF = 2
    DEBRIS = 3
    GROUND = 4
    MESH = 5


SEGMENT = np.dtype(
    [
        ("parent", "i4"),
        ("level", "u4"),
        ("piece_state", "u4"),
        ("base_m", "f4", 3),
        ("rotation", "f4", 4),
        ("end_m", "f4", 3),
        ("base_radius_m", "f4"),
        ("end_radius_m", "f4"),
    ]
)

LEAF = np.dtype(
    [
        ("leaf", "u4"),
        ("joint", "u4"),
        ("position_m", "f4", 3),
        ("rotation", "f4", 4),
        ("length_m", "f4"),
        ("width_m", "f4"),
    ]
)

RAY = np.dtype([("origin_m", "f4", 3), ("direction", "f4", 3), ("reach_m", "f4")])

HIT = np.dtype(
    [
        ("tree", "u8"),
        ("mesh", "u8"),
        ("what", "u4"),
        ("joint", "u4"),
        ("leaf", "i4"),
        ("distance_m", "f4"),
        ("point_m", "f4", 3),
        ("normal", "f4", 3),
        ("accuracy_m", "f4"),
        ("piece", "u4"),
    ]
)

RETURN = np.dtype([("ray", "u8"), ("order", "u4"), *HIT.descr])


def vectors(values: npt.ArrayLike, name: str, width: int = 3) -> Vectors:
    """As contiguous floats, in the shape that they came in."""
    array = np.ascontiguousarray(values, np.float32)
    if array.shape[-1] != width:
        raise ValueError(f"{name} has the shape {array.shape}; give {width} numbers, or rows of {width}")
    return array


def unsigned(value: int, name: str, bits: int = 64) -> int:
    """ctypes would wrap a number that is out of range round to some other tree or tick."""
    if not isinstance(value, int | np.integer) or not 0 <= value < 1 << bits:
        raise ValueError(f"{name} is {value!r}; give a whole number from 0 to {(1 << bits) - 1}")
    return int(value)
