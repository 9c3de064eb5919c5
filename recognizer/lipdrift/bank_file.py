"""A released import path. The code is in `lipdrift.bank.file`."""

from lipdrift.bank.file import BUNDLED_BANK, load_bank, save_bank

__all__ = ["BUNDLED_BANK", "load_bank", "save_bank"]
