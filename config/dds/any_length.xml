<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS sizes its buffers by a message's definition, and drops the longer of Unitree's two SportModeStates. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_reader profile_name="dogbench_reader" is_default_profile="true">
    <historyMemoryPolicy>DYNAMIC_REUSABLE</historyMemoryPolicy>
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>
  </data_reader>
  <data_writer profile_name="dogbench_writer" is_default_profile="true">
    <historyMemoryPolicy>DYNAMIC_REUSABLE</historyMemoryPolicy>
    <qos><data_sharing><kind>OFF</kind></data_sharing></qos>
  </data_writer>
</profiles>
