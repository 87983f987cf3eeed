"""The backbones, as data."""

from dataclasses import dataclass

from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.framing import Framing
from shotseek.extractors.shots import Unit, View

SIDE = 224  # of the square that a backbone sees, unless its row says otherwise
USUAL_FRAMING = Framing(SIDE)

Colour = tuple[float, float, float]

TIMM = "shotseek.extractors.backbones.loaders:load_timm"
RESNET = "shotseek.extractors.backbones.loaders:load_resnet"
SWIN = "shotseek.extractors.backbones.loaders:load_swin"
SIGLIP = "shotseek.extractors.backbones.loaders:load_siglip"
SLOWFAST = "shotseek.extractors.backbones.loaders:load_slowfast"
SIGLIP_TEXT = "shotseek.extractors.backbones.siglip:SentenceEncoder"
OPEN_CLIP = "shotseek.extractors.backbones.open_clip_towers:PictureTower"
OPEN_CLIP_TEXT = "shotseek.extractors.backbones.open_clip_towers:SentenceEncoder"


@dataclass(frozen=True)
class Backbone:
    name: str
    loader: str  # "module:function", so that a row is all that another process needs
    published_as: str  # a Hugging Face repository, the folder at a URL, or a folder's whole path
    dim: int
    sequence: bool  # models read its rows in order, not only their mean
    unit: Unit = "frame"
    files: tuple[str, ...] = ("model.safetensors",)  # the weights come first
    mean: Colour = (0.485, 0.456, 0.406)
    std: Colour = (0.229, 0.224, 0.225)
    adaptive: bool = False  # it sees key frames only, with no bars, and may run in 8 bits
    revision: str | None = None  # the repository's commit to download, where one has been tried
    sha256: tuple[str, ...] = ()  # of each of the published files, where they are known
    side: int = SIDE
    crop: bool = False  # it sees the middle of the picture in its true shape, not all of it
    text: str | None = None  # "module:class" of its text tower, which makes it an encoder

    @property
    def framing(self) -> Framing:
        return Framing(self.side, self.crop)

    @property
    def view(self) -> View:
        return "key frame" if self.adaptive else self.unit

    @property
    def pins(self) -> dict[str, str]:
        return dict(zip(self.files, self.sha256, strict=False))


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
            sha256=("454f39e1c1f985df2bee2aa27887ed53ff56e74ed8b8cca11203a1a1264d7cc2",),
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
            revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
            sha256=(
                "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
                "fe8b5fe6d5734360678fd71c11c21e1ea3364bd8598d34295d9206335973ffd7",
                "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
            ),
            text=SIGLIP_TEXT,
        ),
        Backbone(
            "siglip2-large",
            SIGLIP,
            "google/siglip2-large-patch16-256",
            1024,
            sequence=True,
            files=("model.safetensors", "config.json", "tokenizer.json"),
            mean=(0.5, 0.5, 0.5),
            std=(0.5, 0.5, 0.5),
            revision="787800c8990e6f058423089178e718139608408c",
            sha256=(
                "fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
                "172e39dbf0143b8fe22d2f08921730eb8c397967e58cb37d133161e28aa34104",
                "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
            ),
            side=256,
            text=SIGLIP_TEXT,
        ),
        Backbone(
            "resnet50",
            RESNET,
            "timm/resnet50.a1_in1k",
            2048,
            sequence=True,
            revision="767268603ca0cb0bfe326fa87277f19c419566ef",
            sha256=("773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",),
        ),
    )
}


def backbone_named(name: str) -> Backbone:
    if name not in BACKBONES:
        raise ExtractorError(f"There is no backbone {name!r}; choose from {', '.join(BACKBONES)}.")
    return BACKBONES[name]
