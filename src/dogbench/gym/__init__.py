"""Importing this registers the Gymnasium environments."""

import gymnasium

for _track in ("state", "onboard"):
    for _level in ("velocity", "joint"):
        gymnasium.register(
            f"dogbench/{_track.title()}{_level.title()}-v0",
            "dogbench.gym.environment:Delivery",
            kwargs={"track": _track, "level": _level},
        )
