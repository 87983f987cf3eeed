"""The text files that users bring and take away: text in, values out, and back."""
