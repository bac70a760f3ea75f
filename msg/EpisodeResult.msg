# The stamp is that of the episode's start.
std_msgs/Header header

uint64 seed
string outcome
string reason
float64 score   # NaN for an outcome that does not count
string json     # the whole result, as in result.json
