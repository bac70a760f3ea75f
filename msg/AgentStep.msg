# In lockstep, an agent's word that it has answered the observation with this stamp.
std_msgs/Header header

uint64 commands     # how many messages it has sent on the command topics in this episode
bool stop           # it has finished
string error        # if not empty, it has failed, and this says how
