"""Prefect flows over the pipeline's stages. The only package that imports Prefect."""

import os

# Prefect reads these as it is imported, and the processes that it starts inherit them.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
