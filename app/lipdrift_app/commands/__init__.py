"""One module for each command. Each imports its libraries late, so that `--help` is instant."""
