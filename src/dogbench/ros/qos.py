"""The quality-of-service profiles of every topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# What is scored: deep enough for 100 s at 50 Hz, or 7 s of a real rig's joints, so that a slow reader loses nothing.
RECORDED = QoSProfile(depth=5000, reliability=ReliabilityPolicy.RELIABLE)
COMMAND = QoSProfile(depth=100, reliability=ReliabilityPolicy.RELIABLE)
STATUS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)
VIEW = QoSProfile(depth=2, reliability=ReliabilityPolicy.RELIABLE)
# Best effort hears every publisher, and never makes a robot wait. The depth is for 2 s at 500 Hz.
FROM_ROBOT = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
# Shallow, so that a link that comes back brings the stop and not a queue of old motions.
TO_ROBOT = QoSProfile(depth=2, reliability=ReliabilityPolicy.RELIABLE)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
