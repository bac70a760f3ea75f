std_msgs/Header header
bool[] contacts
