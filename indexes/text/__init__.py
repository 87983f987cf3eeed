"""Words -> a full-text index; a phrase -> the passages that hold it, or nearly do."""
