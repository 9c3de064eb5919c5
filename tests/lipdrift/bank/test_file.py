import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.bank.contents import fingerprint
from lipdrift.bank.file import LARGEST_BANK, load_bank, save_bank
from lipdrift.bank.migrations import FORMAT_VERSION
from lipdrift.errors import LipdriftError
from tests.speech import finals, hear, speak, taught

each_model = pytest.mark.parametrize("model", ["paced", "paper"])
RECORDING, _ = speak(0.3, "up", 0.3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("banks") / "words.bank"


def write(path, description, tensors, version=FORMAT_VERSION):
    """A file with any content at all, and the checksum to match."""
    header = {"version": version, "sha256": fingerprint(description, tensors), "bank": description}
    path.write_bytes(safetensors.numpy.save(tensors, {"lipdrift.bank": json.dumps(header)}))


def assert_refused_or_sound(path):
    try:
        bank = load_bank(path)
        results = finals(hear(bank, RECORDING, single=True))
        results += finals(hear(bank, RECORDING)) if bank.model == "paced" else []
    except LipdriftError as error:
        message = str(error)
    else:
        assert all(0 <= result.confidence <= 1 and result.start < result.end for result in results)
        json.dumps(bank.description(), allow_nan=False, ensure_ascii=False).encode()
        return
    assert len(message.splitlines()) == 1


@each_model
def test_a_bank_comes_back_as_it_was_saved(model, path):
    bank = replace(taught(model=model), credit="Zoë's generated takes")
    save_bank(bank, path)
    loaded = load_bank(path)
    assert (loaded.fingerprint, loaded.credit) == (bank.fingerprint, bank.credit)
    assert hear(loaded, RECORDING, single=True) == hear(bank, RECORDING, single=True)
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(LipdriftError, match="cannot write"):
        save_bank(taught(), tmp_path / "folder")
    assert [entry.name for entry in tmp_path.rglob("*")] == ["folder"]


def test_a_bank_that_could_not_be_read_back_replaces_nothing(path):
    save_bank(taught(), path)
    with pytest.raises(LipdriftError, match="would be written"):
        save_bank(replace(taught(), words=(" up", *taught().words[:2], "x")), path)
    assert load_bank(path).words == taught().words


def test_a_missing_bank_is_named(tmp_path):
    with pytest.raises(LipdriftError, match=r"cannot read the bank .*absent\.bank"):
        load_bank(tmp_path / "absent.bank")


def test_a_newer_bank_asks_for_an_upgrade_whatever_it_holds(path):
    write(path, {"unheard": "of"}, {"novel": np.zeros(1)}, FORMAT_VERSION + 1)
    with pytest.raises(LipdriftError, match=f"newer format {FORMAT_VERSION + 1}.*upgrade"):
        load_bank(path)


def test_an_oversized_bank_is_refused(tmp_path):
    with (tmp_path / "huge.bank").open("wb") as file:
        file.truncate(LARGEST_BANK + 1)
    with pytest.raises(LipdriftError, match="over the limit"):
        load_bank(tmp_path / "huge.bank")


def test_another_programs_tensors_are_no_bank(path):
    path.write_bytes(safetensors.numpy.save({"weights": np.zeros(3)}))
    with pytest.raises(LipdriftError, match="not a bank"):
        load_bank(path)


@given(share=st.floats(0, 0.9999))
def test_a_truncated_bank_is_refused(path, share):
    save_bank(taught(), path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(LipdriftError, match="damaged"):
        load_bank(path)


def test_no_flipped_bit_changes_a_bank_unnoticed(path):
    save_bank(taught(), path)
    content, rng, loaded = path.read_bytes(), np.random.default_rng(0), []
    for place in np.r_[rng.choice(2000, 300), rng.choice(len(content), 100)]:
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            loaded.append(load_bank(path).fingerprint)
        except LipdriftError:
            loaded.append(None)
    assert set(loaded) - {taught().fingerprint} == {None}


ODD_VALUES = [None, True, -1, 0, 0.5, 3, 1e-300, 1e300, 10**400, np.nan, np.inf, "", "abcd", "lips"]
ODD_VALUES += ["paper", [], {}, [1, 2, 3, 4], ["a", "a ", "b", "c"], ["\ud800", "a", "b", "c"]]
ODD_VALUES += [{"sharpness": 1, "weights": [1]}, {"sharpness": "x", "weights": None}]


@pytest.mark.parametrize("value", ODD_VALUES, ids=lambda value: ascii(value)[:20])
def test_an_odd_description_with_a_good_checksum_is_refused_or_sound(value, path):
    bank = taught()
    for name in bank.description():
        write(path, bank.description() | {name: value}, bank.tensors())
        assert_refused_or_sound(path)


def _filled(value):
    return lambda tensor: np.full(tensor.shape, value)


def _spiked(value):
    return lambda t: np.where(np.arange(t.size).reshape(t.shape) == t.size // 2, value, t)


EXTREMES = [0, -1, 1e-30, 9e3, 9e11, -9e11, 1e21, 1e90, np.nan]
CHANGES = [make(value) for make in (_filled, _spiked) for value in EXTREMES]
CHANGES += [lambda t: t[:0], lambda t: t[1:], lambda t: t[None], lambda t: t.T, lambda t: t > 0]


@each_model
@pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered")
@settings(max_examples=150)
@given(data=st.data())
def test_odd_tensors_with_a_good_checksum_are_refused_or_sound(model, path, data):
    bank = taught(model=model)
    tensors = bank.tensors()
    for name in data.draw(st.sets(st.sampled_from(sorted(tensors)), min_size=1, max_size=2)):
        change = CHANGES[data.draw(st.integers(0, len(CHANGES) - 1))]
        tensors[name] = np.ascontiguousarray(change(tensors[name]))
    write(path, bank.description(), tensors)
    assert_refused_or_sound(path)


@each_model
def test_a_bank_that_lacks_any_tensor_is_refused(model, path):
    bank = taught(model=model)
    for name in bank.tensors():
        write(path, bank.description(), {n: t for n, t in bank.tensors().items() if n != name})
        with pytest.raises(LipdriftError, match="damaged"):
            load_bank(path)
