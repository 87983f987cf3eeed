"""Join lines that are shown together into blocks, and each block's showings into one cue."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from shotseek.extractors.text.cues import Cue
from shotseek.extractors.text.ocr.lines import SURE, Line, are_alike, letters
from shotseek.extractors.text.ocr.scenes import LONGEST_WAIT

CONFIDENT = 0.85
TOGETHER_SECONDS = 1.3  # the lines of a block come and go within this of each other
# The same text after a shorter gap was there all along. Text that moves is seen only now and then.
STILL_GAP, MOVING_GAP = 1.0, LONGEST_WAIT + 1


@dataclass
class Block:
    start: float
    end: float
    text: str
    weakest: float
    is_still: bool


def cues_of(lines: Iterable[Line]) -> list[Cue]:
    legible = (line for line in lines if line.best.confidence >= CONFIDENT)
    blocks = map(_block_of, _groups(sorted(legible, key=lambda line: (line.start, line.box.y))))
    kept = _without_repeats(block for block in blocks if not _is_junk(block))
    return [Cue(round(block.start, 3), round(block.end, 3), block.text) for block in kept]


def _groups(lines: list[Line]) -> Iterator[list[Line]]:
    taken: set[Line] = set()
    for number, first in enumerate(lines):
        if first in taken:
            continue
        last = number + 1
        while last < len(lines) and lines[last].start <= first.start + TOGETHER_SECONDS:
            last += 1
        group = [first]
        for member in group:  # which grows meanwhile
            for other in lines[number + 1 : last]:
                if other not in taken and _belong_together(member, other):
                    taken.add(other)
                    group.append(other)
        yield group


def _belong_together(first: Line, second: Line) -> bool:
    overlap = min(first.end, second.end) - max(first.start, second.start)
    if overlap <= 0 or abs(first.end - second.end) > TOGETHER_SECONDS:
        return False
    one, other = first.box, second.box
    lower, higher = sorted(min(box.height, box.width) for box in (one, other))
    if higher > 3 * lower:
        return False
    if one.is_in_row_with(other):
        return one.gap_across(other) < 1.2 * higher
    return one.gap_across(other) < 0 and one.gap_down(other) < 0.5 * (lower + higher)


def _block_of(lines: list[Line]) -> Block:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box.y):
        if rows and rows[-1][0].box.is_in_row_with(line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    in_order = [line for row in rows for line in sorted(row, key=lambda line: line.box.x)]
    if all(line.box.height > 2 * line.box.width for line in lines):
        in_order.sort(key=lambda line: -line.box.x)  # columns are read from the right
    return Block(
        min(line.start for line in lines),
        max(line.end for line in lines),
        " ".join(line.best.text for line in in_order),
        min(line.best.weakest for line in lines),
        all(line.is_still for line in lines),
    )


def _is_junk(block: Block) -> bool:
    """A window or a fence is easily read as a character or two."""
    count = len(letters(block.text))
    return count < 2 or (count < 4 and block.weakest < SURE)


def _without_repeats(blocks: Iterable[Block]) -> list[Block]:
    kept: list[Block] = []
    recent: list[Block] = []
    for block in blocks:
        recent = [each for each in recent if each.end + MOVING_GAP >= block.start]
        if earlier := next((each for each in recent if _continues(each, block)), None):
            earlier.end = max(earlier.end, block.end)
            earlier.is_still = block.is_still
            if block.weakest > earlier.weakest:
                earlier.text, earlier.weakest = block.text, block.weakest
        else:
            kept.append(block)
            recent.append(block)
    return kept


def _continues(earlier: Block, later: Block) -> bool:
    if earlier.is_still and later.is_still:
        if later.start > earlier.end + STILL_GAP:
            return False
    elif min(earlier.weakest, later.weakest) < SURE:
        return are_alike(earlier.text, later.text)
    return letters(earlier.text) == letters(later.text)
