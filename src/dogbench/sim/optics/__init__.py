"""A ray caster in NumPy: the same lidar ranges and images from every physics engine, with no GPU or screen."""
