import pytest

from lipdrift.inputs.video import video_images


@pytest.fixture(scope="session")
def sentence(data):
    """The 75 images of a GRID speaker who says "bin blue at f three soon", at 25 fps."""
    return [image for _, image in video_images(data / "grid/s1/bbaf3s.mp4")]
