"""Which videos a source holds, what they are called, and where their shots come from."""
