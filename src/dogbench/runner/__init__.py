"""The episode loop and the workers that run it."""
