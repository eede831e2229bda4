"""Scans a moving plot from a drone that flies over it, and writes the returns as a LAS point cloud.

usage: python lidar.py SCENE OUT.las [--seconds S]     It needs the packages sough and laspy.
"""

import argparse
import math

import laspy
import numpy as np

import sough

ALTITUDE_M = 40.0
SPEED_M_S = 6.0
HALF_SWATH_DEG = 25.0
LINES_A_TICK, PULSES_A_LINE = 4, 250
MOST_RETURNS = 15  # that a LAS file can number
# ASPRS classes, by sough.HitKind. Wood and leaves are both high vegetation, so `what` tells them apart.
CLASSES = np.array([0, 5, 5, 3, 2, 1], np.uint8)


def scan_lines(forest: sough.Forest, time_s: float, middle_s: float) -> sough.Records:
    """One tick's pulses, swept from side to side on a flight north over the middle of the plot."""
    x_m, _, middle_m = forest.bounds_m.mean(axis=0)
    times_s = time_s + np.arange(LINES_A_TICK) / (LINES_A_TICK * forest.tick_rate_hz)
    origins_m = np.zeros((LINES_A_TICK, 1, 3))
    origins_m[:, 0] = x_m, forest.ground_at([x_m, middle_m]) + ALTITUDE_M, 0
    origins_m[:, 0, 2] = middle_m + SPEED_M_S * (middle_s - times_s)
    angles = np.radians(np.linspace(-HALF_SWATH_DEG, HALF_SWATH_DEG, PULSES_A_LINE))
    directions = np.stack([np.sin(angles), -np.cos(angles), np.zeros_like(angles)], axis=-1)
    return forest.all_returns(origins_m, directions, 3 * ALTITUDE_M, most_returns=MOST_RETURNS)


def write_las(path: str, ticks: list[sough.Records], tick_rate_hz: float) -> None:
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales = np.full(3, 0.001)
    header.add_extra_dims([laspy.ExtraBytesParams("tree", "u8"), laspy.ExtraBytesParams("what", "u1")])
    cloud, returns = laspy.LasData(header), np.concatenate(ticks)
    # LAS has x east, y north and z up.
    east_m, up_m, south_m = returns["point_m"].astype(float).T
    cloud.x, cloud.y, cloud.z = east_m, -south_m, up_m
    cloud.gps_time = np.repeat(np.arange(len(ticks)) / tick_rate_hz, [len(tick) for tick in ticks])
    cloud.return_number = returns["order"] + 1
    rays = [tick["ray"].astype(int) for tick in ticks]
    cloud.number_of_returns = np.concatenate([np.bincount(ray)[ray] for ray in rays])
    cloud.classification = CLASSES[returns["what"]]
    cloud.tree, cloud.what = returns["tree"], returns["what"]
    cloud.write(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Scans a moving plot with a lidar.")
    parser.add_argument("scene", help="a YAML or baked scene")
    parser.add_argument("out", help="the LAS file to write")
    parser.add_argument("--seconds", type=float, default=6, help="of flight")
    arguments = parser.parse_args()
    with sough.open(arguments.scene) as forest:
        ticks = []
        for tick in range(max(math.ceil(arguments.seconds * forest.tick_rate_hz), 1)):
            ticks.append(scan_lines(forest, tick / forest.tick_rate_hz, arguments.seconds / 2))
            forest.step()
        write_las(arguments.out, ticks, forest.tick_rate_hz)
    print(f"{sum(map(len, ticks))} points in {arguments.out}")


if __name__ == "__main__":
    main()
