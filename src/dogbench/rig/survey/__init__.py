"""``dogbench survey``: from points taken in a room to its scene and its profile."""
