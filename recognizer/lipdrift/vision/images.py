"""Decodes a still image from an untrusted source."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import PIL.Image
import PIL.ImageOps

from lipdrift.errors import LipdriftError
from lipdrift.vision import Image


def decode_image(data: bytes, max_pixels: int, formats: Sequence[str] = ("JPEG", "PNG")) -> Image:
    """An upright BGR image. One of over `max_pixels` is refused from its header, undecoded."""
    too_large = f"over the limit of {max_pixels:,} pixels: scale it down"
    try:
        with warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning):
            image = PIL.Image.open(io.BytesIO(data), formats=tuple(formats))
        with image:
            if image.width * image.height > max_pixels:
                raise LipdriftError(f"a {image.width}x{image.height} image is {too_large}")
            PIL.ImageOps.exif_transpose(image, in_place=True)
            # Converting 16-bit grey directly would clip it, not scale it.
            shallow = image.point(lambda level: level / 257) if image.mode[0] == "I" else image
            colour = shallow if shallow.mode == "RGB" else shallow.convert("RGB")
            pixels = bytearray(colour.tobytes("raw", "BGR"))
            return np.frombuffer(pixels, np.uint8).reshape(colour.height, colour.width, 3)
    except LipdriftError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise LipdriftError(f"the image is {too_large}") from error
    except PIL.UnidentifiedImageError as error:
        raise LipdriftError(f"the image is not {' or '.join(formats)}") from error
    except Exception as error:  # Pillow's decoders report damage with errors of many types
        raise LipdriftError("the image is damaged or cut short") from error
