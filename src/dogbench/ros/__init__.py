"""ROS 2 nodes, and the graph that joins them."""
