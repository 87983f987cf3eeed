"""The two-letter code of a language, from however a file or a track names it."""

import re

# Usual in subtitles' names, but not what the standard calls them, or no longer.
_OTHER_NAMES = {
    "chs": "zh",
    "cht": "zh",
    "cmn": "zh",
    "yue": "zh",
    "mandarin": "zh",
    "cantonese": "zh",
    "iw": "he",
    "pob": "pt",
    "greek": "el",
    "farsi": "fa",
    "malay": "ms",
    "nepali": "ne",
    "punjabi": "pa",
    "swahili": "sw",
}


def language_code(text: str) -> str | None:
    """ISO 639-1 for "en", "eng", "en-US" or "English"; None for anything else, such as "und"."""
    from iso639 import Lang, is_language

    name = re.split(r"[-_(\[]", text)[0].strip().lower()
    if name in _OTHER_NAMES:
        return _OTHER_NAMES[name]
    known = (each for each in (name, name.title()) if is_language(each))
    return next((Lang(each).pt1 or None for each in known), None)
