"""Find a backbone's weights: in the user's folder, else from their publisher. Never random ones."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.errors import ExtractorError


@dataclass(frozen=True)
class Published:
    """The weights of a network that is no backbone. The fields mean what a `Backbone`'s do."""

    name: str
    published_as: str
    revision: str
    pins: dict[str, str]  # each file's SHA-256; the weights come first

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.pins)


def find_weights(backbone: Backbone | Published, folder: Path | None) -> Path:
    """The weights file, with the backbone's other files beside it."""
    if folder is not None and not folder.is_dir():
        raise ExtractorError(f"The weights folder {folder} does not exist.")
    if own := own_folder(backbone, folder):
        if not own.is_dir():
            raise ExtractorError(
                f"The folder of {backbone.name}, {own}, is gone: "
                f"put it back, or pass --weights DIR with its files in DIR/{backbone.name}/."
            )
        paths = [own / name for name in backbone.files]
        for path in paths:
            if not path.is_file():
                raise ExtractorError(f"The weights of {backbone.name} lack the file {path}.")
        return paths[0]
    try:
        # A downloaded file is not looked up again, so search works offline.
        paths = [downloaded(backbone, name) or _download(backbone, name) for name in backbone.files]
    except Exception as error:  # each HTTP client has errors of its own
        cause = error if isinstance(error, ExtractorError) else type(error).__name__
        raise ExtractorError(
            f"The weights of {backbone.name} could not be downloaded from {backbone.published_as} "
            f"({cause}): put {', '.join(backbone.files)} in "
            f"{folder or 'DIR'}/{backbone.name}/{'' if folder else ' and pass --weights DIR'}."
        ) from error
    return paths[0]


def own_folder(backbone: Backbone | Published, folder: Path | None) -> Path | None:
    """Where the user keeps its files. None if they are downloaded."""
    if folder is not None and (folder / backbone.name).exists():
        return folder / backbone.name
    return place if (place := Path(backbone.published_as)).is_absolute() else None


def downloaded(backbone: Backbone | Published, name: str) -> Path | None:
    if "://" in backbone.published_as:
        return path if (path := _checkpoint(name)).exists() else None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(backbone.published_as, name, revision=backbone.revision)
    return Path(cached) if isinstance(cached, str) else None


def _download(backbone: Backbone | Published, name: str) -> Path:
    if "://" in backbone.published_as:
        import torch.hub

        (path := _checkpoint(name)).parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(f"{backbone.published_as}/{name}", str(path))
    else:
        from huggingface_hub import hf_hub_download

        path = Path(hf_hub_download(backbone.published_as, name, revision=backbone.revision))
    if name in backbone.pins and _sha256(path) != backbone.pins[name]:
        for each in {path.resolve(), path}:  # the hub's cache holds a link to the file
            each.unlink()
        raise ExtractorError(f"its {name} is not the file whose SHA-256 is {backbone.pins[name]}")
    return path


def _checkpoint(name: str) -> Path:
    import torch.hub

    return Path(torch.hub.get_dir(), "checkpoints", name)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
