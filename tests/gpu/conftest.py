"""These tests also run alone, on a GPU host that has little more than torch, timm and PyAV."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a test that would skip fails")


def pytest_runtest_setup(item):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips", False):
        report.outcome, report.longrepr = "failed", f"{item.nodeid}: {report.longrepr[2]}"
    return report
