# What the agent node shows a Python agent in one control period. dogbench.Observation explains the first three.
std_msgs/Header header

float64[] values
float64[] people
float64[] imu
float64[] ages_s    # in simulation, of the scan, colour and depth images that belong to it; -1 for none
