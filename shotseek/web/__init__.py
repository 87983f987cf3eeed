"""The search page and the HTTP API, over `shotseek.OpenStore`."""
