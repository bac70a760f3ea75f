"""The values that pass between agents, simulators, bags and the scorer."""
