# The command for the control period that ends at the stamp. It is recorded, and never scored.
std_msgs/Header header

Command requested
Command applied     # after the robot's limits
