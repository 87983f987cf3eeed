"""The backbones, as data."""

from dataclasses import dataclass

from extractors.errors import ExtractorError
from extractors.shots import Unit

SIDE = 224  # every backbone sees the whole picture, scaled to this square

Colour = tuple[float, float, float]

TIMM = "extractors.backbones.loaders:load_timm"
RESNET = "extractors.backbones.loaders:load_resnet"
SWIN = "extractors.backbones.loaders:load_swin"
SIGLIP = "extractors.backbones.loaders:load_siglip"
SLOWFAST = "extractors.backbones.loaders:load_slowfast"


@dataclass(frozen=True)
class Backbone:
    name: str
    loader: str  # "module:function", so that a row is all that another process needs
    published_as: str  # a Hugging Face repository, or the folder at a URL
    dim: int
    sequence: bool  # models read its rows in order, not only their mean
    unit: Unit = "frame"
    files: tuple[str, ...] = ("model.safetensors",)  # the weights come first
    mean: Colour = (0.485, 0.456, 0.406)
    std: Colour = (0.229, 0.224, 0.225)
    adaptive: bool = False  # may trade a little exactness for speed


BACKBONES = {
    backbone.name: backbone
    for backbone in (
        Backbone("resnet152", RESNET, "timm/resnet152.tv2_in1k", 2048, sequence=True),
        Backbone("resnext101", RESNET, "timm/resnext101_32x8d.tv2_in1k", 2048, sequence=True),
        Backbone(
            "swin",
            SWIN,
            "timm/swin_base_patch4_window7_224.ms_in22k_ft_in1k",
            1024,
            sequence=False,
        ),
        Backbone(
            "slowfast",
            SLOWFAST,
            "https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics",
            2304,
            sequence=False,
            unit="clip",
            files=("SLOWFAST_8x8_R50.pyth",),
            mean=(0.45, 0.45, 0.45),
            std=(0.225, 0.225, 0.225),
        ),
        Backbone(
            "siglip2",
            SIGLIP,
            "google/siglip2-base-patch16-224",
            768,
            sequence=True,
            files=("model.safetensors", "config.json", "tokenizer.json"),
            mean=(0.5, 0.5, 0.5),
            std=(0.5, 0.5, 0.5),
        ),
        Backbone("resnet50", RESNET, "timm/resnet50.a1_in1k", 2048, sequence=True),
    )
}


def backbone_named(name: str) -> Backbone:
    if name not in BACKBONES:
        raise ExtractorError(f"There is no backbone {name!r}; choose from {', '.join(BACKBONES)}.")
    return BACKBONES[name]
