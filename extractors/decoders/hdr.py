"""Show HDR and wide-gamut pictures as an ordinary screen would. The curves are BT.2100's."""

from functools import cache

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

from shotseek.extractors.frames import Picture

PQ, HLG = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67
WHITE_NITS = 203  # of a white page in HDR
PEAK_NITS = 1000  # the usual mastering screen; anything brighter is white
KNEE = 0.3  # light up to this share of white is left as it is
GAMMA = 2.4
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def needs_mapping(transfer: int, primaries: int) -> bool:
    return transfer in (PQ, HLG) or primaries == ColorPrimaries.BT2020


def to_sdr(signal: NDArray, transfer: int, primaries: int) -> Picture:
    """`signal` is 16-bit RGB."""
    light = _light_table(transfer)[signal.reshape(-1, 3).T]  # a row for each colour
    if transfer == HLG:  # from the scene's light to the screen's
        light *= _mix(BT2020_LUMA, light) ** 0.2 * (PEAK_NITS / WHITE_NITS)
    if primaries in (ColorPrimaries.BT2020, ColorPrimaries.UNSPECIFIED):
        light = np.maximum(_mix(BT2020_TO_BT709, light), 0)
    if transfer in (PQ, HLG):
        # All three are dimmed alike, which keeps the hue.
        brightest = np.maximum(light.max(axis=0), KNEE)
        light *= _roll_off(brightest) / brightest
    shown = np.minimum(light, 1) ** (1 / GAMMA) * 255 + 0.5
    return shown.astype(np.uint8).T.reshape(signal.shape)


def _mix(weights: NDArray, light: NDArray) -> NDArray:
    """A matrix product that does not wake BLAS's threads, which would slow the networks'."""
    return np.einsum("...c,cp->...p", weights, light)


def _roll_off(light: NDArray) -> NDArray:
    """Leaves the knee with a slope of 1, and reaches 1 at the peak."""
    above, room, reach = light - KNEE, 1 - KNEE, PEAK_NITS / WHITE_NITS - KNEE
    return KNEE + above / (1 + above * (1 / room - 1 / reach))


@cache
def _light_table(transfer: int) -> NDArray:
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = ratio ** (1 / 0.1593017578125) * 10_000 / WHITE_NITS
    elif transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    else:
        light = signal**GAMMA
    return light.astype(np.float32)
