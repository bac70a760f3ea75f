# The stamp is the message time up to which every topic has been received.
std_msgs/Header header

uint64 seed
string stage        # "fetching", "carrying" or "delivered"
float64 elapsed_s
float64 time_limit_s
