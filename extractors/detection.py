"""Cut detection: PySceneDetect's adaptive detector, fed with the frames that we decode."""

from collections import deque

import numpy as np
from scenedetect import AdaptiveDetector, FrameTimecode

from extractors.frames import Frame
from extractors.shots import DETECTOR_LAG

WIDTH, HEIGHT = 160, 96
SHORTEST_SHOT_SECONDS = 0.3  # two cuts closer than this are a flash


class CutDetector:
    def __init__(self) -> None:
        # The detector counts frames. Their rate may vary, so the shortest shot is judged here.
        self._detector = AdaptiveDetector(window_width=DETECTOR_LAG, min_scene_len=0)
        self._times: deque[float] = deque(maxlen=DETECTOR_LAG + 1)
        self._count = 0
        self._last_cut = 0.0

    def __call__(self, frame: Frame) -> float | None:
        self._times.append(frame.time)
        bgr = np.ascontiguousarray(frame.render(WIDTH, HEIGHT)[..., ::-1])
        found = self._detector.process_frame(FrameTimecode(self._count, fps=25.0), bgr)
        self._count += 1
        if not found or self._times[0] - self._last_cut < SHORTEST_SHOT_SECONDS:
            return None
        self._last_cut = self._times[0]
        return self._last_cut
