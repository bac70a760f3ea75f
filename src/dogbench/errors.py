"""Failures that are expected, and so get one line and an exit status instead of a traceback."""


class DogbenchError(Exception):
    exit_status = 3


class InputError(DogbenchError):
    """A file, option or bag that cannot be used. The message names it, the field and what would be valid."""

    exit_status = 2


class HarnessError(DogbenchError):
    """The benchmark or its surroundings failed; the robot is not to blame."""


class AgentError(DogbenchError):
    """The agent raised, hung, died or returned an action that cannot be applied."""
