import shutil
import subprocess

import pytest

from writer_contract import BAG, WriterContract, sample_messages

pytest.importorskip("rosbag2_py", reason="rosbag2_py comes only with a ROS installation")
from dogbench.ros import rosbag2_writer


@pytest.mark.skipif(not rosbag2_writer.is_usable(), reason="this rosbag2 cannot write MCAP with definitions")
class TestRosbag2Writer(WriterContract):
    @pytest.fixture
    def writer_class(self):
        return rosbag2_writer.Rosbag2Writer


@pytest.mark.skipif(not (shutil.which("ros2") and rosbag2_writer.is_usable()), reason="needs `ros2 bag` with MCAP")
def test_ros2_bag_info_reads_our_own_writers_bag():
    info = subprocess.run(["ros2", "bag", "info", BAG], capture_output=True, text=True, check=True).stdout
    assert f"Messages: {len(sample_messages())}" in " ".join(info.split())
    assert "water_delivery/msg/Contacts" in info
