"""Failures that are expected, and so get one line and an exit status instead of a traceback."""

import sys

INTERRUPTED = 130


class DogbenchError(Exception):
    exit_status = 3

    def report(self) -> int:
        """Print the line, and return the exit status."""
        print("dogbench: error:", *str(self).splitlines(), file=sys.stderr)
        return self.exit_status


class InputError(DogbenchError):
    """A file, option or bag that cannot be used. The message names it, the field and what would be valid."""

    exit_status = 2


class UnreadableError(InputError):
    """A bag from which nothing can be had."""


class HarnessError(DogbenchError):
    """The benchmark or its surroundings failed; the robot is not to blame."""

    @staticmethod
    def of(error: OSError, place: object = "input or output") -> "HarnessError":
        return HarnessError(f"{error.filename or place}: {error.strerror}")


class AgentError(DogbenchError):
    """The agent raised, hung, died or returned an action that cannot be applied."""
