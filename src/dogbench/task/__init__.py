"""Validated scene, robot, rules and profile files, seeded variation and the ideal path."""
