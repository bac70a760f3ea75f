# What the operator needs to know, five times a second and at every change.
std_msgs/Header header

string gate             # "disarmed", "arming", "armed", or "observing" if the driver commands nothing
string stop_reason      # why the dog was last stopped; it stays until the driver is armed again
string[] obstacles      # what keeps the driver from being armed or, once it is, the trial from starting

string phase            # "idle", "offered", "running", "settling" or "ruling"
string label            # of the trial that is offered or under way
uint64 seed
string setup            # its varied scene, robot and rules, as JSON
string[] placing        # where to put the robot and the bottles, and how far off they are
float64 elapsed_s
string ending           # why it ended
EpisodeEvent[] marks    # the referee's, less those taken back, stamped from the trial's start

float64 battery_percent # NaN if the rig does not report it
float64 hottest_motor_c
