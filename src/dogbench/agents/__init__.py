"""The agent protocol and the agents that ship with the benchmark."""
