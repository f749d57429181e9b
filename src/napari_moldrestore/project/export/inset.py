"""A picture inside a matplotlib figure."""

import cv2
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Bbox


class Inset(Artist):
    """OpenCV resizes it. `imshow` takes several times as long, and holds up the window's thread meanwhile."""

    def __init__(self, axes: Axes, picture: np.ndarray, box: Bbox) -> None:
        """8-bit RGB, which fills a box in the axes' data coordinates."""
        super().__init__()
        self._picture, self._box, self._to_display = picture, box, axes.transData
        self.set(zorder=0, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        shown = self._box.transformed(self._to_display)
        size = max(1, round(abs(shown.width))), max(1, round(abs(shown.height)))
        # Averaging by area keeps a small picture's pixels crisp as well.
        pixels = cv2.cvtColor(cv2.resize(self._picture, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2RGBA)
        renderer.draw_image(renderer.new_gc(), round(shown.xmin), round(shown.ymin), pixels[::-1])
