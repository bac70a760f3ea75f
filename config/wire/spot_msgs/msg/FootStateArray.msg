FootState[] states
