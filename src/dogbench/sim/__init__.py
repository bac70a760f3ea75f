"""The simulated dog: its model, its gait and the physics back end."""
