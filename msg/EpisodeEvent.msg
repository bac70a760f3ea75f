std_msgs/Header header

# "start", "stop", or a referee's mark: "grasped", "delivered", "not_delivered", "dropped", "returned", "fell",
# "no_fall", "collision", "no_collision", "crashed", "lie_down", "stand_up". Or one of:
#   "retract"  takes back one mark or void. It has that one's stamp, bottle and impulse, and its kind as the detail.
#   "void"     excludes the trial. It has the start's stamp, and the reason as the detail.
#   "ending"   gives a real trial's cause and detail at once, while the record runs on to its stop.
#   "closed"   says that the referee has finished. It is stamped just before the stop.
# Between the stop and "closed" come the events of the referee's ruling, stamped before the stop.
string kind

string cause            # of a stop: "stopped", "timeout", "judged", "agent_error" or "harness_error"
string detail           # in words
uint8 bottle            # which bottle a mark is about, from 0
float64 impulse_n_s     # a referee's estimate for a collision; 0 if there is none

string setup            # of a start: JSON with the resolved scene, robot, rules, profile, seed, source and versions

string[] roles          # of a stop: how many messages each role's topic carried in this episode
uint64[] counts
