import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.perceptrons import predict
from lipdrift.speaking import SpeakingDetector
from lipdrift_training.speaking import Clip, read_clips, train_detector
from tests.lipdrift.speaking.mouths import recording


def sentence(start):
    """A generated sentence of three words, and their spans."""
    words = start + np.array([[0, 0.5], [0.5, 1], [1, 1.5]])
    return recording(3, [(start, start + 1.5)], fps=25), words


def test_a_trained_detector_labels_a_new_sentence_and_streams_what_it_was_taught():
    clips = [Clip.of(*sentence(start)) for start in np.linspace(0.3, 1, 12)]
    network = train_detector(clips, np.random.default_rng(0), hidden=4, iterations=15).network
    fresh, words = sentence(0.77)
    inputs, labels = Clip.of(fresh, words).examples()
    detector = SpeakingDetector(network=network)
    streamed = [detector.push(*frame) for frame in fresh][1:]
    taught = predict(network, inputs) > 0.5
    assert not (streamed & ~taught).any()  # the detector also waits for the lips to part
    assert np.mean(streamed == labels) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_variations_keep_their_labels_on_the_motion(seed):
    rng, clip = np.random.default_rng(seed), Clip.of(*sentence(0.8))
    for made in (clip.cropped(rng).varied(rng), clip.command(rng).varied(rng)):
        opening, speaking = made.shapes[:, 0], made.speaking(made.times)
        assert opening[speaking].std() > 2 * opening[~speaking].std()
    assert not clip.rest(4.0).examples()[1].any()


def test_a_manifest_without_face_video_is_refused(tmp_path):
    np.save(tmp_path / "take.npy", np.eye(9))
    (tmp_path / "words.csv").write_text("path,word,split\ntake.npy,yes,train\n")
    with pytest.raises(LipdriftError, match="must list face video"):
        read_clips(tmp_path, "train")
