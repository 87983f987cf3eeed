"""All that is particular to an operating system."""

from pathlib import Path

# Child processes start here. It comes first on their path, so no module of the user's hides one.
CODE_FOLDER = Path(__file__).parents[1]
