rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1000000000
  message_count: 4507
  duration:
    nanoseconds: 15000000000
  topics_with_message_count:
  - topic_metadata:
      name: /truth/odom
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
    message_count: 751
  - topic_metadata:
      name: /joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 751
  - topic_metadata:
      name: /imu/data
      type: sensor_msgs/msg/Imu
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b
    message_count: 751
  - topic_metadata:
      name: /contacts
      type: water_delivery/msg/Contacts
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_4df4a2ad822edd62927903854c52d03bba08dab9ee812d135b2bdcc563495b07
    message_count: 751
  - topic_metadata:
      name: /truth/bottle
      type: geometry_msgs/msg/PoseStamped
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
    message_count: 751
  - topic_metadata:
      name: /episode/events
      type: water_delivery/msg/EpisodeEvent
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_28ca4d73c7eecf3e7b2612d6199ecfabf4abb04999aedc7f67f0f175d32ee678
    message_count: 2
  - topic_metadata:
      name: /commands
      type: water_delivery/msg/Commands
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_7b63ed9317c50cb2d4c56576e9a51a953d65bd1367d1e1de2ab875fe693761da
    message_count: 750
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - episode_0000_0.mcap
  files:
  - path: episode_0000_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
    message_count: 4507
    duration:
      nanoseconds: 15000000000
  custom_data: null
  ros_distro: ''
