"""Folders in which editors, photo libraries and cameras keep copies of footage for themselves."""

import re

# Matched against the end of a folder's path, in any letter case.
FOLDERS = (
    # Final Cut Pro and iMovie
    r"\.(fcpbundle|fcpcache|imovielibrary)/(.+/)?(transcoded media|render files|analysis files)",
    r"/final cut (proxy|optimized) media",
    # Photos keeps footage in `originals`, and iPhoto in `Masters`.
    r"\.(photoslibrary|photolibrary|aplibrary)/(?!(originals|masters)$)[^/]+",
    # Premiere and Lightroom
    r"/adobe premiere (pro|elements) (video previews|preview files)",
    r"\.(prv|lrdata)",
    # DaVinci Resolve
    r"/(cacheclip|optimizedmedia|proxymedia)",
    # Premiere, Resolve, Kdenlive and Shotcut
    r"/(proxy|proxies)",
    # Sony's cards
    r"/(m4root|xdroot)/sub",
    # Immich
    r"/encoded-video",
)
_DERIVED = re.compile(f"({'|'.join(FOLDERS)})$", re.IGNORECASE)


def is_derived(folder: str) -> bool:
    return bool(_DERIVED.search(folder))
