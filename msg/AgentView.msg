# What a Python agent on a real rig is shown in one control period.
std_msgs/Header header

float64[] values    # those of dogbench.Observation
