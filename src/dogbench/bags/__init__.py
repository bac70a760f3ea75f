"""ROS messages as bytes, and the bags that hold them."""
