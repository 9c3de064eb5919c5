"""From one image to its measurements.

Import the module that you need: `tracker` for a face, `mouth` for a mouth alone, `images` to
decode a JPEG or PNG, `models` to fetch the face models. Only the last works without OpenCV.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[np.uint8]
"""(height, width, 3) in OpenCV's order: blue, green, red."""

__all__ = ["Image"]
