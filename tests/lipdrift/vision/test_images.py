import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.vision.images import decode_image


def encode(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


ORANGE = PIL.Image.new("RGB", (24, 16), (255, 102, 0))


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "PNG")]
)
def test_colours_come_out_as_bgr(mode, kind):
    image = decode_image(encode(ORANGE.convert(mode), kind), 24 * 16)
    assert image.shape == (16, 24, 3)
    np.testing.assert_allclose(image[8, 8], (0, 102, 255), atol=3)


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    deep = PIL.Image.fromarray(np.full((4, 4), 100 * 257, np.uint16))
    np.testing.assert_allclose(decode_image(encode(deep, "PNG"), 16), 100, atol=1)


def test_a_phones_orientation_tag_is_obeyed():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    assert decode_image(encode(ORANGE, "JPEG", exif=exif), 1000).shape == (24, 16, 3)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@pytest.mark.parametrize("side", [100, 10_000, 100_000])
def test_size_is_refused_from_the_header_alone(side):
    png = encode(ORANGE, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    claim = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    with pytest.raises(LipdriftError, match="over the limit of 9,999 pixels"):
        decode_image(claim, 9999)


def test_other_formats_and_half_files_are_refused():
    with pytest.raises(LipdriftError, match="not JPEG or PNG"):
        decode_image(encode(ORANGE, "BMP"), 1000)
    with pytest.raises(LipdriftError, match="cut short"):
        decode_image(encode(ORANGE, "JPEG")[:-20], 1000)


@given(st.sampled_from(["JPEG", "PNG"]), st.integers(0, 700), st.binary(min_size=1, max_size=4))
def test_damage_gives_an_image_within_the_limit_or_a_refusal(kind, place, noise):
    content = bytearray(encode(ORANGE, kind))
    place %= len(content)
    content[place : place + len(noise)] = noise
    try:
        image = decode_image(bytes(content), 1000)
    except LipdriftError:
        return
    assert image.size <= 3000
