import shutil
from importlib.util import find_spec

import pytest

from programs import SAMPLE, dogbench, finish, processes_in, spawn, wait_for

pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and find_spec("rosbag2_py")), reason="`ros2 bag play` comes only with a ROS installation"
)
BAG = SAMPLE / "episode_0000"


def replay(folder, *arguments):
    return finish(spawn(["ros2", "launch", "water_delivery", "replay.launch.py", "rate:=4", *arguments], folder))


def row_of(output):
    return next(line[line.index("episode_0000") :].split() for line in output.splitlines() if "episode_0000 " in line)


@pytest.mark.parametrize(
    ("arguments", "options"), [((), ()), (("end:=9", "topics:=contacts=none"), ("--end=9", "--topic=contacts=none"))]
)
def test_replay_gives_the_result_of_dogbench_score(tmp_path, arguments, options):
    done = replay(tmp_path, f"bag:={BAG}", *arguments)
    assert done.returncode == 0, done.stdout
    assert "results equal those of `dogbench score`" in done.stdout
    assert row_of(done.stdout) == row_of(dogbench("score", BAG, *options, folder=tmp_path).stdout)
    wait_for(lambda: not processes_in(tmp_path), "every process end")


def test_what_is_no_bag_is_refused(tmp_path):
    done = replay(tmp_path, "bag:=nowhere")
    assert (done.returncode, "nowhere: no such bag" in done.stdout) == (2, True)
