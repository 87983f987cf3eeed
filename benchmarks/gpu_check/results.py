"""Use shotseek as a user does, and compare what the GPU gives with what the CPU does."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shotseek
from benchmarks.gpu_check.inputs import COLOURS, SENTENCES, backbones_of
from benchmarks.gpu_check.plan import Plan
from benchmarks.gpu_check.runner import Figures

RECIPES = {"vireo21": "dual-task", "zero-shot": "pretrained"}  # trained on each profile's store
ALL_SHOTS = 1000
LEAST = {
    "same_shots": 0.8,  # a cut that is barely one may be seen by only one of the two
    "cosine": 0.98,
    "centred_cosine": 0.8,
    "score_correlation": 0.95,
}


def judged(figures: Figures, problems: list[str]) -> Figures:
    return figures | ({"problem": " ".join(problems)} if problems else {})


def index(plan: Plan, source: str, store: str, profile: str, **options: Any) -> Figures:
    """Through Prefect. Any video that fails is an error."""
    options = {"device": plan.device, "weights": plan.work / "weights"} | options
    if profile == "vireo21" and plan.size.paper_backbones:
        options["backbones"] = plan.size.paper_backbones
    else:
        options["profile"] = profile
    summary = shotseek.index(plan.work / source, plan.work / store, strict=True, **options)
    figures = {"videos": summary.videos, "shots": summary.shots, "decoded": summary.decoded}
    figures |= {"stages": summary.seconds, "within_extract": summary.extract_seconds}
    problems = [f"{each.video} {each.reason}." for each in summary.damaged]
    if options["device"] == "cuda" and summary.decoded and not summary.decoded.get("nvdec"):
        problems.append("NVDEC decoded no video.")
    return judged(figures, problems)


def index_vireo21(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    return index(plan, "videos", "vireo21", "vireo21")


def index_zero_shot(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    return index(plan, "videos", "zero-shot", "zero-shot")


def train(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    work, figures = plan.work, {}
    for profile, recipe in RECIPES.items():
        options: Any = {"recipe": recipe, "size": plan.size.model, "epochs": plan.size.epochs}
        captions = work / "train.caption.txt", work / "val.caption.txt"
        result = shotseek.train(
            work / profile, *captions, work / recipe, device=plan.device, **options
        )
        figures[recipe] = {"epochs": result.epochs, "validation": result.validation}
    return figures


def _models(plan: Plan, profile: str) -> list[Path | str]:
    return [plan.work / RECIPES[profile], *(["zero-shot"] if profile == "zero-shot" else [])]


def search(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    """Each model is asked for each colour, among clips that it was not trained on."""
    clips, right = [f"val-{colour}" for colour in COLOURS], {}
    for profile in RECIPES:
        index(plan, "videos", profile, profile, models=_models(plan, profile))
        with shotseek.open(plan.work / profile, device=plan.device) as store:
            for model in store.models():
                best = [
                    store.search(SENTENCES[0].format(colour), 1, models=model.name, videos=clips)
                    for colour in COLOURS
                ]
                right[model.name] = sum(
                    hits[0].video == clip for hits, clip in zip(best, clips, strict=True)
                )
    # A seeded SigLIP knows no word.
    is_seeded = earlier["weights"]["origins"]["siglip2"] == "seeded"
    problems = [
        f"{name} found only {right[name]} of {len(clips)} colours."
        for name in (["dual-task"] if is_seeded else right)
        if right[name] < len(clips)
    ]
    return judged({"queries": len(clips), "right": right}, problems)


def _read(
    plan: Plan, name: str, profile: str, device: str
) -> dict[tuple[object, ...], dict[str, NDArray]]:
    """For each shot: its mean features by backbone, and its score for each colour by model."""
    shots: dict[tuple[object, ...], dict[str, Any]] = {}
    with shotseek.open(plan.work / name, device=device) as store:
        for model in store.models():
            for colour in COLOURS:
                query = SENTENCES[0].format(colour)
                for hit in store.search(query, ALL_SHOTS, models=model.name, mode="embedding"):
                    if (key := (hit.video, hit.start, hit.end)) not in shots:
                        shots[key] = {
                            each: store.features(each, hit.shot).mean(0, np.float64)
                            for each in backbones_of(plan, profile)
                        }
                    shots[key].setdefault(model.name, []).append(hit.score)
    return shots


def _least_cosine(first: NDArray, second: NDArray) -> float:
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return float(((first * second).sum(1) / lengths.clip(min=1e-30)).min())


def compare(ours: dict[Any, Any], theirs: dict[Any, Any], backbones: list[str]) -> Figures:
    """Seeded networks give all shots much the same features, so only centred ones can differ."""
    shared = [key for key in theirs if key in ours]
    figures = {"shots": {"same_shots": len(shared) / len(ours | theirs)}}
    for name in theirs[shared[0]] if shared else ():
        first, second = (np.array([each[key][name] for key in shared]) for each in (ours, theirs))
        if name in backbones:
            centre = second.mean(0)
            figures[name] = {
                "cosine": _least_cosine(first, second),
                "centred_cosine": _least_cosine(first - centre, second - centre),
            }
        else:
            centred = [(scores - scores.mean(0)).T for scores in (first, second)]
            figures[name] = {
                "score_correlation": _least_cosine(*centred),
                "same_first_hit": float((first.argmax(0) == second.argmax(0)).mean()),
            }
    problems = [
        f"{measure} of {name} is {value:.3f}, under {LEAST[measure]}."
        for name, measures in figures.items()
        for measure, value in measures.items()
        if not value >= LEAST.get(measure, 0)
    ]
    return judged(figures, problems)


def agreement(plan: Plan, earlier: dict[str, Figures]) -> Figures:
    """The CPU decodes the same videos, finds their shots, and searches with the same models."""
    figures = {}
    for profile in RECIPES:
        name = f"{profile}-on-cpu"
        index(plan, "videos", name, profile, models=_models(plan, profile), device="cpu")
        stores = _read(plan, profile, profile, plan.device), _read(plan, name, profile, "cpu")
        figures[profile] = compare(*stores, backbones_of(plan, profile))
    return judged(figures, [each.pop("problem") for each in figures.values() if "problem" in each])
