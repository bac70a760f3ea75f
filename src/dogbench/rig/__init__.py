"""A real rig, without ROS: its clocks, its safety gate, its trials and its vendors' protocols."""
