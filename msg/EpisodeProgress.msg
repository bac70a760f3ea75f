# The stamp is the message time up to which every topic has been received; in lockstep the simulator
# waits for it. Between episodes it is zero, with the stage "ready".
std_msgs/Header header

uint64 seed
string stage        # "ready", "fetching", "carrying" or "delivered"
float64 elapsed_s
float64 time_limit_s
