"""Where a line of text lies in a picture."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Box:
    """A rectangle around a centre, turned clockwise by `angle` radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0
    # The upright rectangle around it.
    left: float = field(init=False)
    right: float = field(init=False)
    top: float = field(init=False)
    bottom: float = field(init=False)

    def __post_init__(self) -> None:
        cos, sin = abs(math.cos(self.angle)), abs(math.sin(self.angle))
        across = (self.width * cos + self.height * sin) / 2
        down = (self.width * sin + self.height * cos) / 2
        object.__setattr__(self, "left", self.x - across)
        object.__setattr__(self, "right", self.x + across)
        object.__setattr__(self, "top", self.y - down)
        object.__setattr__(self, "bottom", self.y + down)

    @property
    def area(self) -> tuple[slice, slice]:
        """Its rows and columns in a picture."""
        return (
            slice(max(0, int(self.top)), max(1, math.ceil(self.bottom))),
            slice(max(0, int(self.left)), max(1, math.ceil(self.right))),
        )

    def gap_across(self, other: "Box") -> float:
        """Below zero where they share columns."""
        return max(self.left, other.left) - min(self.right, other.right)

    def gap_down(self, other: "Box") -> float:
        return max(self.top, other.top) - min(self.bottom, other.bottom)

    def share_in(self, other: "Box") -> float:
        shared = max(0, -self.gap_across(other)) * max(0, -self.gap_down(other))
        return shared / ((self.right - self.left) * (self.bottom - self.top))

    def is_in_row_with(self, other: "Box") -> bool:
        return -self.gap_down(other) > 0.6 * max(self.height, other.height)


def joined_in_rows(boxes: Iterable[Box]) -> list[Box]:
    """The detector parts large words, and their boxes may each hold a piece of the next."""
    rows: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.left):
        for row in rows:
            is_level = not (row.angle or box.angle)
            if is_level and row.is_in_row_with(box) and row.gap_across(box) < 0.3 * box.height:
                rows.remove(row)
                top, bottom = min(row.top, box.top), max(row.bottom, box.bottom)
                left, right = row.left, max(row.right, box.right)
                box = Box((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
                break
        rows.append(box)
    return rows
