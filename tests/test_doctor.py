import json
import os
import sys
from dataclasses import asdict, replace
from importlib.metadata import version

import pytest
import torch

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.doctor import examining as doctor
from shotseek.pipeline.doctor import trials
from shotseek.pipeline.doctor.diagnosis import Gpu, Weights, diagnosis_lines
from tests.support.processes import run


def touch(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def downloaded_from_hub(cache, backbone, name):
    repository = cache / f"models--{BACKBONES[backbone].published_as.replace('/', '--')}"
    return touch(repository / "snapshots" / BACKBONES[backbone].revision / name)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("doctor")


@pytest.fixture(scope="module")
def stored(home):
    return {
        "swin": touch(home / "weights" / "swin" / "model.safetensors"),
        "resnet50": downloaded_from_hub(home / "hub", "resnet50", "model.safetensors"),
        "slowfast": touch(home / "torch" / "hub" / "checkpoints" / BACKBONES["slowfast"].files[0]),
        "part of siglip2": downloaded_from_hub(home / "hub", "siglip2", "config.json"),
    }


@pytest.fixture(scope="module")
def without_gpu(home, stored):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        patch.setenv("HF_HUB_CACHE", str(home / "hub"))
        patch.setenv("TORCH_HOME", str(home / "torch"))
        return doctor.examine(home / "weights")


@pytest.fixture
def shadow(tmp_path, monkeypatch):
    """Put a module in front of the installed one, for the doctor's child processes."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return lambda module, code: touch(tmp_path / f"{module}.py", code)


def test_no_gpu_is_no_problem(without_gpu):
    assert (without_gpu.problems, without_gpu.gpus, without_gpu.nvdec) == ([], [], None)
    assert without_gpu.device == "cpu"
    assert without_gpu.precision in ("float32", "bfloat16")
    lines = list(diagnosis_lines(without_gpu))
    assert "GPU: none, so the CPU will be used" in lines
    assert lines[-1] == "No problems found."


def test_reports_the_installed_versions_as_json(without_gpu):
    import av
    import faiss
    import torch

    found = json.loads(json.dumps(asdict(without_gpu)))
    assert found["torch"] == {"version": torch.__version__, "cuda": torch.version.cuda}
    assert found["pyav"] == {"version": av.__version__, "ffmpeg": av.ffmpeg_version_info}
    assert found["faiss"]["version"] == version(f"faiss-{found['faiss']['build']}")
    assert found["faiss"]["version"] == faiss.__version__


def test_says_where_weights_are_and_downloads_none(without_gpu, home, stored):
    found = {weights.backbone: weights for weights in without_gpu.weights}
    assert found["swin"] == Weights("swin", "folder", str(stored["swin"]))
    for name in ("resnet50", "slowfast"):
        assert found[name] == Weights(name, "downloaded", str(stored[name]))
    for name in ("resnet152", "resnext101", "siglip2"):
        assert found[name] == Weights(name, "to download", BACKBONES[name].published_as)
    files = {path for path in home.rglob("*") if path.is_file() and path.parent.name != "refs"}
    assert files == set(stored.values())


def test_a_faulty_weights_folder_is_a_problem(tmp_path):
    missing = trials.find_all_weights(str(tmp_path / "typo"))
    assert missing["problems"] == [f"The weights folder {tmp_path / 'typo'} does not exist."]
    touch(tmp_path / "siglip2" / "model.safetensors")
    lacking = trials.find_all_weights(str(tmp_path))
    assert [each["backbone"] for each in lacking["weights"] if each["state"] == "unusable"] == [
        "siglip2"
    ]
    assert ["config.json" in problem for problem in lacking["problems"]] == [True]


def test_a_device_that_is_not_there_is_a_problem():
    found = trials.try_torch("cuda:99")
    assert "device" not in found
    assert ["no device 'cuda:99'" in problem for problem in found["problems"]] == [True]


def test_an_old_driver_is_a_problem(monkeypatch):
    import warnings

    import torch

    def as_with_an_old_driver():
        warnings.warn("The NVIDIA driver on your system is too old.", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", as_with_an_old_driver)
    assert trials.try_torch("cpu")["problems"] == [
        "torch cannot use the GPU: The NVIDIA driver on your system is too old."
    ]


def test_survives_broken_libraries(shadow):
    shadow("torch", "raise OSError('libcudnn.so.9: cannot open\\nshared object file')")
    shadow("av", "import os; os.write(2, b'fatal: no FFmpeg\\n'); os._exit(3)")
    shadow("decord", "import os, signal; os.kill(os.getpid(), signal.SIGKILL)")
    shadow("faiss", "print('loading'); import its_missing_half")
    found = doctor.examine(None)
    assert (found.torch, found.pyav, found.decord, found.faiss, found.device) == (None,) * 5
    assert found.problems[:4] == [
        "torch does not work (OSError: libcudnn.so.9: cannot open shared object file).",
        "PyAV does not work (fatal: no FFmpeg).",
        "decord does not work (it crashed: Killed).",
        "FAISS does not work (ModuleNotFoundError: No module named 'its_missing_half').",
    ]
    assert [each.backbone for each in found.weights if each.state == "unusable"] == ["slowfast"]
    assert "No problems found." not in diagnosis_lines(found)


def test_survives_a_library_that_hangs(shadow, monkeypatch):
    shadow("faiss", "import signal; signal.pause()")
    monkeypatch.setattr(doctor, "TRIAL_SECONDS", 0.5)
    assert doctor.run_trial(trials.try_faiss) == {"failure": "no answer in 0.5 s"}


def test_decord_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "decord", None)
    assert trials.try_decord() == {"version": None}


def test_both_faiss_builds_at_once_are_a_problem(tmp_path, monkeypatch):
    for name in ("faiss_cpu", "faiss_gpu"):
        touch(tmp_path / f"{name}-1.15.dist-info" / "METADATA", f"Name: {name}\nVersion: 1.15\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(doctor, "run_trial", lambda *_: {})
    (problem,) = doctor.examine(None).problems
    assert problem.startswith("faiss-cpu and faiss-gpu are both installed")


def test_nvdec_failing_points_to_the_video_capability(monkeypatch):
    """torch claims a GPU that the decoder, which is really tried, cannot open."""
    real = doctor.run_trial

    def run_trial(trial, *arguments):
        if trial is trials.try_torch:
            return {"version": "2", "cuda": "13.0", "gpu": 99}
        return real(trial, *arguments) if trial is trials.try_pyav else {}

    monkeypatch.setattr(doctor, "run_trial", run_trial)
    found = doctor.examine(None)
    assert found.pyav
    assert found.nvdec is False
    (problem,) = found.problems
    # Each build of torch has its own way to refuse a GPU that is not there.
    with pytest.raises((AttributeError, RuntimeError)) as refusal:
        torch.cuda.set_device(99)
    assert problem.startswith(f"NVDEC does not work ({refusal.type.__name__}: ")
    assert "`video` driver capability" in problem


def test_lists_each_gpu(without_gpu):
    gpus = [Gpu(f"cuda:{index}", "H100", 80 * 2**30) for index in range(2)]
    lines = list(diagnosis_lines(replace(without_gpu, gpus=gpus, nvdec=True)))
    assert [line for line in lines if line.startswith(("GPU", "NVDEC"))] == [
        "GPU: cuda:0, H100, 80.0 GiB",
        "GPU: cuda:1, H100, 80.0 GiB",
        "NVDEC: decoded a test clip",
    ]


def test_the_doctor_itself_loads_no_native_library():
    code = f"import sys, {doctor.__name__}; print({{'torch', 'av', 'faiss'}} & set(sys.modules))"
    assert run("python", "-c", code).stdout == "set()\n"


@pytest.mark.gpu
def test_finds_the_gpu_and_nvdec():
    found = doctor.examine(None)
    assert (found.device, found.nvdec, found.problems) == ("cuda", True, [])
    assert found.gpus[0].memory_bytes > 2**30
