"""The subcommands of `aggkde`: each has `add_arguments(parser)` and `run(args)`."""
