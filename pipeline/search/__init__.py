"""Answer queries from a generation. Imports neither Prefect nor a decoder."""
