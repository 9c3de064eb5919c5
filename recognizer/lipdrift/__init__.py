"""Lipreading with diffusion networks.

Names load on first use, so that `lipdrift.client` and the command line start without numba.
`__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
