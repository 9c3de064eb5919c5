"""Lets `python -m lipdrift_app` stand in for the `lipdrift` command."""

from lipdrift_app.cli import main

if __name__ == "__main__":
    main()
