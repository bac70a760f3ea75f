# What the agent node shows a Python agent in one control period. dogbench.Observation explains the first three.
std_msgs/Header header

float64[] values
float64[] people
float64[] imu

# In lockstep, the stamps in nanoseconds of the scan and the images that belong to it; 0 for none.
int64 scan_ns
int64 color_ns
int64 depth_ns
