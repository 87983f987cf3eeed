"""Which encoders a store searches with zero-shot. They add up from run to run."""

from dataclasses import replace
from pathlib import Path

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.naming import encoder_named, name_for, place_of
from shotseek.extractors.backbones.own_rows import as_record
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.models.card import zero_shot_name


def with_encoders(settings: Settings, remembered: Settings, request: IndexRequest) -> Settings:
    """`settings` are the `remembered` ones, with all else that the request changes."""
    wanted = list(request.encoders)
    if request.profile and (profile := settings.profile):
        wanted = [*profile.encoders, *wanted]
        kept = remembered.zero_shot_encoders if profile.zero_shot or profile.encoders else []
        others = [name for name in kept if name not in profile.zero_shot_backbones]
        settings = replace(settings, profile=replace(profile, encoders=[]), encoders=others)
    for given in request.drop_encoders:
        settings = _without(settings, given)
    for given in wanted:
        settings = _with(settings, given)
    if None in settings.models.values():  # the defaults have a zero-shot model, so new ones join
        new = [e for e in settings.zero_shot_encoders if e not in remembered.zero_shot_encoders]
        settings = replace(
            settings, models=settings.models | dict.fromkeys(map(zero_shot_name, new))
        )
    return settings


def _with(settings: Settings, given: str) -> Settings:
    """The hub is asked only once, so a publisher's later changes never reach a store."""
    name, own = _known_name(settings, given), settings.own_encoders
    place = place_of(given)
    if not name or (place and Path(place[0]).is_absolute()):  # a folder may have changed
        row = encoder_named(given)
        is_another = not name and row.name in own and own[row.name] != as_record(row)
        if is_another and row.name in settings.zero_shot_encoders:
            raise InputError(
                f"The store has an encoder called {row.name}, from "
                f"{own[row.name]['published_as']}. If its files have moved, pass --weights DIR "
                f"with them in DIR/{row.name}/. To replace it, add --drop-encoder {row.name}. "
                "To have both, give one's folder another name."
            )
        name, own = row.name, own | ({} if row.name in BACKBONES else {row.name: as_record(row)})
    new = [] if name in settings.zero_shot_encoders else [name]
    return replace(settings, encoders=[*settings.encoders, *new], own_encoders=own)


def _known_name(settings: Settings, given: str) -> str | None:
    """Of the user's own encoder that is meant, if the store has met it."""
    if not (found := place_of(given)):
        return given if given in settings.own_encoders else None
    place, revision = found
    record = settings.own_encoders.get(name := name_for(place), {})
    is_same = record.get("published_as") == place and revision in (None, record["revision"])
    return name if is_same else None


def _without(settings: Settings, given: str) -> Settings:
    """Its features and its record stay, so that naming it again costs no extraction."""
    in_use = settings.zero_shot_encoders
    meant = (
        name
        for name in in_use
        if given in (name, zero_shot_name(name), settings.backbone(name).published_as)
    )
    if (name := next(meant, None)) is None:
        # A deployment that gives the same options at every run has dropped it already.
        if given in settings.own_encoders or (given in BACKBONES and BACKBONES[given].text):
            return settings
        raise InputError(
            f"The store has no encoder {given!r}; it has {', '.join(in_use) or 'none'}."
        )
    profile = settings.profile and replace(
        settings.profile,
        backbones=[each for each in settings.profile.backbones if each != name],
        zero_shot=False,
    )
    return replace(
        settings,
        profile=profile,
        encoders=[each for each in in_use if each != name],
        backbones=[each for each in settings.backbones if each != name],
        models={k: id_ for k, id_ in settings.models.items() if k != zero_shot_name(name)},
    )
