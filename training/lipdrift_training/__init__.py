"""Training and evaluation of lipdrift banks.

Names load on first use, so that reading a store or a data set needs no numba. `__init__.pyi` lists
them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
