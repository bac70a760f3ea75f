"""Real-time factor of motion-imitation's MPC example: an A1 in PyBullet at 1 kHz, with every default kept.

Run it with .venvs/mpc/bin/python (see mpc.mk). The last line of standard output is the result, as JSON.
"""

import argparse
import ctypes
import json
import math
import sys
import time
from typing import Any
from unittest.mock import patch

import pybullet
from mpc_controller import locomotion_controller_example as example

# The example trots on the spot for 5 s before it turns, so a shorter run cannot show that the dog obeys.
MIN_DURATION_S = 8.0
MIN_HEIGHT_M = 0.2
MAX_TILT_RAD = 0.3
# Above the 0.3 m and 0.3 rad that a dog given no command drifts in 10 s.
MIN_TRAVEL_M = 0.5
MIN_TURN_RAD = 0.5


def run_example(duration_s: float) -> tuple[Any, float]:
    """Return the peer's robot as the run leaves it, and the CPU seconds of the control loop."""
    build_controller = example._setup_controller
    robot, start_s = None, math.nan

    # The example builds its world and loops in one function; its controller is the last thing it builds.
    def build_then_start_clock(settled_robot: Any) -> Any:
        nonlocal robot, start_s
        controller = build_controller(settled_robot)
        robot, start_s = settled_robot, time.process_time()
        return controller

    with (
        patch.object(example, "_setup_controller", build_then_start_clock),
        # The example has no switch for its window or its profiling marks.
        patch.object(pybullet, "GUI", pybullet.DIRECT),
        patch.object(pybullet, "submitProfileTiming", lambda *_: None),
    ):
        example._run_example(max_time=duration_s)
        return robot, time.process_time() - start_s


def check_locomotion(robot: Any) -> None:
    """Exit unless the dog is upright and away from where it began, at the origin and facing along x."""
    (x_m, y_m, height_m), _ = robot.pybullet_client.getBasePositionAndOrientation(robot.quadruped)
    roll_rad, pitch_rad, yaw_rad = robot.GetBaseRollPitchYaw()
    tilt_rad, travel_m = math.hypot(roll_rad, pitch_rad), math.hypot(x_m, y_m)
    if not (height_m > MIN_HEIGHT_M and tilt_rad < MAX_TILT_RAD):
        sys.exit(f"The dog fell: its trunk is {height_m:.2f} m high and tilted by {tilt_rad:.2f} rad.")
    if not (travel_m > MIN_TRAVEL_M or abs(yaw_rad) > MIN_TURN_RAD):
        sys.exit(f"The dog barely moved: {travel_m:.2f} m and {yaw_rad:.2f} rad.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10.0, help="simulated seconds (default: %(default)s)")
    duration_s = parser.parse_args().seconds
    if not MIN_DURATION_S <= duration_s < math.inf:
        parser.error(f"--seconds must be finite and at least {MIN_DURATION_S:g}: the dog starts by trotting in place")

    robot, cpu_s = run_example(duration_s)
    check_locomotion(robot)
    simulated_s = robot.GetTimeSinceReset()
    # PyBullet prints through C's buffer, which a pipe would otherwise receive after the result.
    ctypes.CDLL(None).fflush(None)
    print(json.dumps({"simulated_s": simulated_s, "cpu_s": cpu_s, "rtf": simulated_s / cpu_s}))


if __name__ == "__main__":
    main()
