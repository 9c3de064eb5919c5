"""A bank: its contents, its file, and the migrations that open files of earlier formats."""

from lipdrift.bank.contents import Bank

__all__ = ["Bank"]
