"""The `shotseek` command."""

from shotseek.cli.commands import main

__all__ = ["main"]
