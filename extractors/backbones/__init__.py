"""Pretrained networks that turn pictures into features. `catalogue` and `weights` need no torch."""
