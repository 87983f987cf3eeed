"""Submit answers to DRES, the evaluation server of the Video Browser Showdown."""
