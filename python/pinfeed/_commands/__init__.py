"""A module for each subcommand, with `SUMMARY`, `add_arguments(parser)` and `run(arguments)`."""
