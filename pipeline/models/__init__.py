"""Models: shots -> embedding + concept scores, text -> embedding + concept weights."""
