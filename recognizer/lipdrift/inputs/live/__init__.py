"""Sources that are read as they happen: cameras, network streams and pipes.

`names` tells them from files, and loads no decoder. `watching` reads any of them.
"""
