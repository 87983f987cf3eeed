"""An MP4 file for each shot."""

from collections.abc import Sequence
from pathlib import Path

from shotseek.pipeline.exporting import cutting
from shotseek.pipeline.exporting.edit import Edit
from shotseek.pipeline.exporting.footage import open_footage
from shotseek.pipeline.exporting.selection import Selection


def write_clips(selection: Selection, files: Sequence[Path]) -> None:
    edit = Edit(selection)
    total = float(sum(take.seconds for take in edit.takes))
    with selection.meter("Cutting", total, "seconds") as meter:
        for path, takes in edit.by_video():
            with open_footage(path, selection.check) as footage:
                for place, take in takes:
                    with meter.part(float(take.seconds)) as reached:
                        cutting.cut(footage, take.span, files[place], cutting.FULL, reached)
