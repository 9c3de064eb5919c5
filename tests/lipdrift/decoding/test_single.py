import numpy as np
import pytest

from lipdrift.decoding.single import LONGEST_TAKE
from lipdrift.errors import FrameError
from lipdrift.measurements import Measurements
from lipdrift_training import Take, TrainingOptions, train
from tests.speech import WORDS, finals, hear, hide, speak, taught


def judge(bank, recording, **options):
    (result,) = finals(hear(bank, recording, single=True, **options))
    return result


@pytest.mark.parametrize("model", ["paced", "paper"])
@pytest.mark.parametrize("kind", ["vector", "lips", "mouth"])
def test_each_word_is_read_from_each_kind_of_measurement(kind, model):
    recordings = [speak(0.1, word, 0.1, kind=kind)[0] for word in WORDS]
    results = [judge(taught(kind, model), recording) for recording in recordings]
    assert tuple(result.alternatives[0].word for result in results) == WORDS


@pytest.mark.parametrize(
    "settings", [{"fps": 15}, {"fps": 60}, {"pace": 0.7}, {"pace": 1.3}, {"jitter": 0.4}], ids=str
)
def test_a_word_is_found_within_its_rest_at_any_rate_and_pace(settings):
    recording, (said,) = speak(1, "light", 1.5, **settings)
    result = judge(taught(), recording)
    assert result.word == "light"
    assert (result.start, result.end) == pytest.approx((said.start, said.end), abs=0.2)


def test_a_span_picks_one_word_out_of_several():
    recording, said = speak(0.5, "up", "light", "down", 0.5)
    results = [judge(taught(), recording, span=(start, end)) for _, start, end in said]
    assert [(result.word, result.start, result.end) for result in results] == said


def test_interims_come_first_and_do_not_change_the_final():
    recording, _ = speak(0.3, "up", 0.3)
    *interims, final = hear(taught(), recording, single=True, interim=True)
    plain = judge(taught(), recording)
    assert len(interims) > 3
    assert not any(interim.final for interim in interims)
    assert (final.word, final.start, final.end) == (plain.word, plain.start, plain.end)
    assert final.confidence == pytest.approx(plain.confidence, abs=1e-4)


def test_a_lost_face_does_not_split_the_take():
    recording, _ = speak(0.3, "up", 2)
    assert judge(taught(), hide(recording, 1.1, 2.5)).word == "up"


@pytest.mark.parametrize("frames", [[], [(0.0, None), (0.04, None)]])
def test_a_take_without_a_face_is_no_match(frames):
    result = judge(taught(), frames)
    assert (result.word, result.confidence, result.alternatives) == (None, 0, ())


def test_an_endless_take_is_refused():
    with pytest.raises(FrameError, match="listen hands-free"):
        judge(taught(), speak(LONGEST_TAKE + 1)[0])


@pytest.mark.parametrize("model", ["paced", "paper"])
def test_a_slow_series_may_be_as_long_as_those_that_were_taught(model):
    def series(word, seed):
        values = speak(word, fps=4 * LONGEST_TAKE, seed=seed)[0].values
        return Measurements.from_matrix(np.asarray(values), fps=1)

    takes = [Take(word, series(word, seed)) for word in ("up", "down") for seed in (1, 2)]
    bank = train(takes, TrainingOptions(model=model, quick=True)).bank
    assert judge(bank, series("up", 0)).alternatives[0].word == "up"
