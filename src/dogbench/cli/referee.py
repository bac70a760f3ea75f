"""``dogbench referee``"""

import os
import sys

from dogbench.cli import options


def command(namespace: options.Namespace = "dogbench") -> None:
    """Arm, start, mark, stop and close real trials from the keyboard."""
    from dogbench.ros.graph import prefix_of
    from dogbench.ros.processes import require_ros

    require_ros()
    remap = f"__ns:={prefix_of(namespace).rstrip('/') or '/'}"
    os.execv(sys.executable, [sys.executable, "-m", "dogbench.ros.referee", "--ros-args", "-r", remap])
