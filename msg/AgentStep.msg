# An agent's answer to the observation with this stamp. Between episodes the stamp is zero, which says that it is ready.
std_msgs/Header header

Command command     # in lockstep the simulator takes this, since the command topics have no stamps and no common order
bool stop           # it has finished
string error        # if not empty, it has failed, and this says how
