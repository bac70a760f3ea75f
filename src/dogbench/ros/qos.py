"""The quality-of-service profiles of every topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# What is scored: deep enough for 40 s at 50 Hz, so that a slow reader loses nothing.
RECORDED = QoSProfile(depth=2000, reliability=ReliabilityPolicy.RELIABLE)
COMMAND = QoSProfile(depth=100, reliability=ReliabilityPolicy.RELIABLE)
STATUS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)
LATCHED = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
