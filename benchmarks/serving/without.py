"""The command line with one mechanism of the server switched off: `without.py NAME serve ...`."""

import sys

from lipdrift_app.cli import main
from lipdrift_server.admission import Admission
from lipdrift_server.memory import MemoryWatch

if __name__ == "__main__":
    match sys.argv.pop(1):
        case "gathering":
            Admission.gathering_period = lambda _: 0.0
        case "memory-watch":
            MemoryWatch.has_overgrown = lambda _: False
        case unknown:
            sys.exit(f"no mechanism is named {unknown}")
    main()
