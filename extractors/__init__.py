"""Video file + shot spans -> arrays. Imports nothing else of the project."""
