import os

from tests.support.processes import run


def test_the_demo_answers_rightly_with_real_weights_and_no_server(published_weights, tmp_path):
    published_weights("siglip2")
    unwanted = ("PREFECT_", "DO_NOT_TRACK")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
    environment["PREFECT_HOME"] = str(tmp_path / "prefect")
    result = run("shotseek", "demo", "--dir", "demo", cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert "9 shots" in result.stdout
    assert "6 of 6 right" in result.stdout
    assert "Traceback" not in result.stderr
    assert "prefect" not in result.stderr.lower()

    found = run(
        "shotseek", "search", "cats", "--mode", "concept", "--store", tmp_path / "demo/store"
    )
    assert found.stdout.split()[:3] == ["1", "1.000", "home_2"]
