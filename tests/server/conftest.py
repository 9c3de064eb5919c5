import pytest

from lipdrift.bank.file import save_bank
from tests.server.harness import capitals, digits


@pytest.fixture
def bank_file(tmp_path):
    """The bundled bank, in a file that a test may replace."""
    save_bank(digits(), tmp_path / "words.bank")
    return tmp_path / "words.bank"


@pytest.fixture
def folder(tmp_path):
    """A folder in which `ana` and `bo` have the digits, and `günay` has them in capitals."""
    (tmp_path / "banks").mkdir()
    for name, bank in {"ana": digits(), "bo": digits(), "günay": capitals()}.items():
        save_bank(bank, tmp_path / "banks" / f"{name}.bank")
    return tmp_path / "banks"
