# What the robot touched since the previous message, as normal impulses, so that no hit falls between samples.
# NaN means that the rig has no sensor for that field.
std_msgs/Header header

float64[4] foot_impulse_n_s         # on walkable ground: front left, front right, rear left, rear right
float64[8] grip_impulse_n_s         # of the gripper on each bottle, in the order of delivery
float64 collision_impulse_n_s       # every other contact, including the next two
float64 trunk_on_ground_impulse_n_s
float64 person_impulse_n_s
float64 peak_collision_force_n
