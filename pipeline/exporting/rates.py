"""The frame rates that editors know."""

from fractions import Fraction

NTSC = Fraction(1000, 1001)
TIMELINE_RATES = (24 * NTSC, *map(Fraction, (24, 25)), 30 * NTSC, *map(Fraction, (30, 50)))
TIMELINE_RATES += (60 * NTSC, Fraction(60))


def rate_name(rate: Fraction | float) -> str:
    """Such as 25, 29.97 or 23.976."""
    return f"{round(float(rate), 3):g}"


def nearest_timebase(rate: Fraction) -> Fraction:
    """A whole number of frames a second, or NTSC's 0.1% fewer."""
    whole = Fraction(max(1, round(rate)))
    return min(whole, whole * NTSC, key=lambda each: abs(each - rate))


def tidy(rate: Fraction) -> Fraction:
    """Many files say 2997/100 where 30000/1001 is meant."""
    nearest = nearest_timebase(rate)
    return nearest if abs(nearest / rate - 1) < 1e-5 else rate


def timeline_rate(rate: Fraction) -> Fraction:
    """That which shows the frames of `rate` evenly, as 30 does those of 15, or else the nearest."""
    even = [each for each in TIMELINE_RATES if max(each / rate, rate / each).denominator == 1]
    return min(even or TIMELINE_RATES, key=lambda each: abs(each - rate))
