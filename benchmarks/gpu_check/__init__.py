"""Run all that shotseek does on a GPU, in under ten minutes and with no network."""
