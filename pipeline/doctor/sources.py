"""Try a source as indexing would: list it, and read from the middle of a video."""

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.reports import SourceStatus
from shotseek.pipeline.sources.files import list_source
from shotseek.pipeline.sources.source import listed_path
from shotseek.pipeline.store.origin import SourceRecord


def try_source(place: str) -> SourceStatus:
    name = SourceRecord.only(place).name
    try:
        videos = list_source(listed_path(place)).paths
    except InputError as error:
        return SourceStatus(name, place, 0, False, str(error))
    try:
        with videos[0].open("rb") as file:
            file.seek(videos[0].stat().st_size // 2)
            file.read(1)
    except OSError as error:
        said = f"{videos[0]} cannot be read: {error.strerror}."
        return SourceStatus(name, place, len(videos), False, said)
    return SourceStatus(name, place, len(videos), True, None)
