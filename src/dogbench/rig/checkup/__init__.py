"""The judging of ``dogbench doctor``: from what was heard of a rig to what must be mended."""
