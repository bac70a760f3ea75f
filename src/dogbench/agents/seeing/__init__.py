"""The onboard agent. Points are x + iy on its chart, whose frame is that in which the odometry begins."""
