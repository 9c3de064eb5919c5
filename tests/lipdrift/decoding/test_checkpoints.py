import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift import load_bank
from lipdrift.decoding.streaming import CHECKPOINT_EVERY
from lipdrift.errors import ForeignCheckpointError, LipdriftError
from lipdrift.events import Checkpoint
from lipdrift.features.front_end import LARGEST_VALUE
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from tests.speech import WORDS, drop, finals, hear, hide, speak, taught

GRAMMAR = "(volume|light) (up|down) [down]"


@pytest.fixture(scope="module", params=["vector paced", "lips paced", "lips paper"])
def bank(request):
    return taught(*request.param.split())


def rough_stream(kind, fps, seed):
    """Words, other talk and rests of all lengths, with jitter, dropped frames and lost faces."""
    rng, script = np.random.default_rng(seed), []
    for rest in rng.permutation(
        [0, 0, 0.1, 0.3, 0.6, 1, 1, 1, 3, StreamOptions.sentence_timeout + 3]
    ):
        script += [rest, str(rng.choice([*WORDS, "other talk"]))]
    recording, said = speak(*script, kind=kind, fps=fps, seed=seed, jitter=0.45)
    starts = [said[place].start + rng.uniform(0, 0.9) for place in rng.choice(len(said), 5)]
    for start, length in zip(starts, [0.2, 0.7, 3], strict=False):
        recording = hide(recording, start, start + length)
    missing = rng.random(len(recording)) < 0.1
    for start, length in zip(starts[3:], [0.4, 1.2], strict=True):
        missing |= (start < recording.times) & (recording.times < start + length)
    return drop(recording, missing)


def checkpoints(events):
    return [event for event in events if isinstance(event, Checkpoint)]


def resume(bank, state, frames, **options):
    return list(Recognizer(bank, StreamOptions(**options), state).run(frames))


@pytest.mark.parametrize("grammar", ["", GRAMMAR], ids=["loop", "grammar"])
@pytest.mark.parametrize("fps", [12, 25, 60])
def test_resuming_from_every_checkpoint_gives_exactly_the_remaining_finals(bank, fps, grammar):
    recording = rough_stream(bank.kind, fps, seed=fps + len(grammar))
    events = hear(bank, recording, grammar=grammar)
    assert len(checkpoints(events)) > len(finals(events)) >= 3
    for place, event in enumerate(events):
        if isinstance(event, Checkpoint):
            frames = recording.between(event.resend_from, np.inf)
            resumed = resume(bank, event.state, frames, grammar=grammar)
            assert finals(resumed) == finals(events[place:])


def test_checkpoints_are_small_and_follow_every_final_and_every_long_rest(bank):
    recording = hide(speak(1, "up", 20, "down", 1, kind=bank.kind)[0], 10, 19)
    events = hear(bank, recording)
    after_finals = [later for event, later in itertools.pairwise(events) if finals([event])]
    assert len(checkpoints(after_finals)) == len(after_finals) == 2
    times = [checkpoint.resend_from for checkpoint in checkpoints(events)]
    assert 0 <= np.diff(times).min() <= np.diff(times).max() < 3 * CHECKPOINT_EVERY
    assert max(len(checkpoint.state) for checkpoint in checkpoints(events)) < 6144


def test_a_stream_of_the_largest_values_can_be_resumed(bank):
    noise = np.random.default_rng(0).choice([-0.9, 0.9], (200, bank.width))
    frames = [(tick / bank.rate, LARGEST_VALUE * row) for tick, row in enumerate(noise)]
    events = hear(bank, frames)
    first = checkpoints(events)[0]
    resumed = resume(
        bank, first.state, [frame for frame in frames if frame[0] >= first.resend_from]
    )
    assert finals(resumed) == finals(events[events.index(first) :])


def test_a_checkpoint_is_refused_by_another_bank_another_grammar_and_a_single_take():
    state = checkpoints(hear(taught(), speak(5)[0]))[0].state
    with pytest.raises(ForeignCheckpointError):
        resume(taught("lips"), state, [])
    with pytest.raises(LipdriftError, match="other options"):
        resume(taught(), state, [], grammar=GRAMMAR)
    with pytest.raises(LipdriftError, match="no checkpoints"):
        resume(taught(), state, [], single=True)


def test_a_checkpoint_from_before_a_banks_migration_is_foreign_and_not_damaged():
    """The release that wrote this bank gave this checkpoint. A client starts afresh on it."""
    bank = load_bank(Path(__file__).parents[2] / "released/generated-banks-2/lips.bank")
    state = bytes.fromhex(
        "012b3fc9276137ba3caeea465eaa0f44840000000000000040000000000000f03f"
        "000000000000f03f00000000000000000000000000000000"
    )
    with pytest.raises(ForeignCheckpointError, match="start afresh"):
        Recognizer(bank, checkpoint=state)


@pytest.fixture(scope="module")
def interrupted(bank):
    """A checkpoint in the middle of a sentence, and the frames that follow it."""
    recording, _ = speak(0.5, "light", 0.7, "up", 0.5, kind=bank.kind)
    first = checkpoints(hear(bank, recording, grammar=GRAMMAR))[0]
    return first.state, recording.between(first.resend_from, np.inf)


def assert_refused_or_sound(bank, state, frames):
    try:
        results = finals(resume(bank, state, frames, grammar=GRAMMAR, interim=True))
    except LipdriftError:
        return
    assert all(0 <= result.confidence <= 1 and result.start < result.end for result in results)


@settings(max_examples=150)
@given(data=st.data())
def test_a_checkpoint_with_odd_numbers_is_refused_or_sound(bank, interrupted, data):
    state, frames = interrupted
    head = len(state) % 8
    numbers = np.frombuffer(state[head:], "<f8").copy()
    places = st.integers(-40, 12).map(lambda place: place % len(numbers))
    values = st.sampled_from([-9e14, -1, 0, 0.5, 1, 2, 40, 1e9, 9e14]) | st.floats()
    for place, value in data.draw(st.dictionaries(places, values, min_size=1, max_size=3)).items():
        numbers[place] = value
    assert_refused_or_sound(bank, state[:head] + numbers.tobytes(), frames)


def test_a_checkpoint_that_is_cut_short_or_padded_is_refused(bank, interrupted):
    state, frames = interrupted
    for damaged in [*(state[:length] for length in range(1, len(state))), state + bytes(8)]:
        with pytest.raises(LipdriftError):
            resume(bank, damaged, frames, grammar=GRAMMAR)
