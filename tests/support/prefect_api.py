"""Requests to the tests' Prefect server.

It answers 503 while another writer holds its SQLite database, and expects the request again.
Prefect's own client does that, and raises on any other error.
"""

from prefect.client.base import PrefectHttpxSyncClient

SECONDS = 60  # as long as the server waits for the database


def ask(server, method, path, **body):
    with PrefectHttpxSyncClient(timeout=SECONDS) as client:
        response = client.request(
            method, f"{server}/{path}", json=body if method in ("POST", "PATCH") else None
        )
    return response.json() if response.content else None
