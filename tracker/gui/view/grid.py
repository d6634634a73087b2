"""Where to put several pictures."""

import math

from PyQt6.QtCore import QRectF


def grid(area: QRectF, count: int, aspect: float, gap: float, caption: float = 0) -> list[QRectF]:
    """The largest `count` equal pictures that fit, centred, with `caption` free below each."""

    def width_in(columns: int) -> float:
        rows = math.ceil(count / columns)
        across = (area.width() - gap * (columns - 1)) / columns
        down = (area.height() - gap * (rows - 1)) / rows - caption
        return min(across, down * aspect)

    columns = max(range(1, count + 1), key=width_in)
    width = max(width_in(columns), 1.0)
    height = width / aspect
    step_x, step_y = width + gap, height + caption + gap
    left = area.center().x() - (columns * step_x - gap) / 2
    top = area.center().y() - (math.ceil(count / columns) * step_y - gap) / 2
    return [
        QRectF(left + i % columns * step_x, top + i // columns * step_y, width, height)
        for i in range(count)
    ]
