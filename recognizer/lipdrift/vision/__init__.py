"""From one image to its measurements.

`meter` takes that step for every caller. It leaves out `repeats`, evens the `lighting`, and has
`tracker` or `mouth_tracker` find the lips. `landmarks` measures lips that a client has found.
Only `observation` and `models`, which fetches the face models, work without OpenCV.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[np.uint8]
"""(height, width, 3) in OpenCV's order: blue, green, red."""

__all__ = ["Image"]
