"""Find a backbone's weights: in the user's folder, else from their publisher. Never random ones."""

from pathlib import Path

from extractors.backbones.catalogue import Backbone
from extractors.errors import ExtractorError


def find_weights(backbone: Backbone, folder: Path | None) -> Path:
    """The weights file, with the backbone's other files beside it."""
    if folder is not None and not folder.is_dir():
        raise ExtractorError(f"The weights folder {folder} does not exist.")
    if folder is not None and (folder / backbone.name).exists():
        paths = [folder / backbone.name / name for name in backbone.files]
        for path in paths:
            if not path.is_file():
                raise ExtractorError(f"The weights of {backbone.name} lack the file {path}.")
        return paths[0]
    fetch = _from_url if "://" in backbone.published_as else _from_hub
    try:
        paths = [fetch(backbone.published_as, name) for name in backbone.files]
    except Exception as error:  # each HTTP client has errors of its own
        raise ExtractorError(
            f"The weights of {backbone.name} could not be downloaded from {backbone.published_as} "
            f"({type(error).__name__}): put {', '.join(backbone.files)} in "
            f"{folder or 'DIR'}/{backbone.name}/{'' if folder else ' and pass --weights DIR'}."
        ) from error
    return paths[0]


def _from_hub(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # A cached file is not looked up again: search works offline, and the weights stay the same.
    cached = try_to_load_from_cache(repository, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, name))


def _from_url(url: str, name: str) -> Path:
    import torch.hub

    path = Path(torch.hub.get_dir(), "checkpoints", name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(f"{url}/{name}", str(path))
    return path
