# docs/scoring.md explains each figure.
name: v1

weights:
  task_complete: 0.4
  grasp_success: 0.1
  time_efficiency: 0.2
  path_efficiency: 0.1
  motion_smoothness: 0.1
  energy_efficiency: 0.05
  stability: 0.025
  collision_safety: 0.025

limits:  # a metric is zero at its limit; falls and collisions also end the episode there
  jerk_m_s3: 50
  energy_j: 5000
  falls: 5
  collision_impulse_n_s: 200

grasp:
  clearance_m: 0.02
  hold_s: 0.5
  free_fall_m_s2: 7.0
  grip_slack_m: 0.005

delivery:
  stand_s: 1.0
  height_m: 0.02
  tilt_deg: 15
  rest_m: 0.01
  let_go_m: 0.05
  near_start_m: 0.5

fall:
  tilt_deg: 60
  height_fraction: 0.5
  recovered_tilt_deg: 30
  recovered_height_fraction: 0.75
  recovered_s: 0.5
  steepest_descent: 0.8

motion:
  path_cutoff_hz: 2
  jerk_cutoff_hz: 5
  min_speed_m_s: 0.02
  jump_m: 0.03
  jump_m_s2: 20
  sway_m: 0.3
  noise_m: 0.0015

data:
  max_gap_s: 0.5
  min_rate_hz: 19
  near_source_m: 0.3
