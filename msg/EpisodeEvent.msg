std_msgs/Header header

# "start", "stop", or a referee's mark: "grasped", "delivered", "dropped", "returned", "fell", "no_fall",
# "collision", "no_collision", "crashed", "lie_down", "stand_up".
string kind

string cause            # of a stop: "stopped", "timeout", "judged", "agent_error" or "harness_error"
string detail           # in words
uint8 bottle            # which bottle a mark is about, from 0
float64 impulse_n_s     # a referee's estimate for a collision; 0 if there is none

string setup            # of a start: JSON with the resolved scene, robot, rules, profile, seed, source and versions

string[] roles          # of a stop: how many messages each role's topic carried in this episode
uint64[] counts
