# An agent's word that it has answered the observation with this stamp.
# Between episodes it sends a stamp of zero, which means that it is ready.
std_msgs/Header header

uint64 commands     # how many messages it has sent on the command topics since it started
bool stop           # it has finished
string error        # if not empty, it has failed, and this says how
