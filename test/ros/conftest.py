import shutil
from importlib.util import find_spec

import pytest

from programs import spawn, start

if not (find_spec("rclpy") and find_spec("water_delivery")):
    pytest.skip("ROS is not set up here; `make test` runs these tests", allow_module_level=True)


@pytest.fixture(params=["dogbench graph", "ros2 launch"])
def start_graph(request, tmp_path):
    """Starts the graph with launch arguments. Each graph takes a domain of its own, on this host only."""
    if request.param == "ros2 launch" and not (shutil.which("ros2") and find_spec("launch_ros")):
        pytest.skip("`ros2 launch` comes only with a ROS installation")
    started = []

    def begin(graph="sim", **arguments):
        if request.param == "ros2 launch":
            words = [f"{name}:={value}" for name, value in arguments.items()]
            started.append(spawn(["ros2", "launch", "water_delivery", f"{graph}.launch.py", *words], tmp_path))
        else:
            flags = {
                f"--{name.replace('_', '-').replace('conditions', 'condition')}": value
                for name, value in arguments.items()
            }
            words = [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]
            started.append(start("graph", graph, *words, folder=tmp_path))
        return started[-1]

    yield begin
    for process in started:
        process.terminate()
