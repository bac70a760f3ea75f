"""From an Episode to a Result, with no input or output."""
