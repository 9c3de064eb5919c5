from lipdrift.bank.file import BUNDLED_BANK, load_bank


def test_the_bundled_bank_is_small_and_credits_its_corpus():
    bank = load_bank()
    assert (len(bank.words), bank.kind) == (10, "lips")
    assert "GRID" in bank.credit
    assert BUNDLED_BANK.stat().st_size < 1_000_000
