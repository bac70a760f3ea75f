"""The dogbench command, one module a subcommand."""
