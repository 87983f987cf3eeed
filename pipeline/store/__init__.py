"""The store: sealed Zarr segments, a commit log and generations. See docs/store.md."""
