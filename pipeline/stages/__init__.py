"""The steps of indexing, in order: survey, plan, extract, embed, publish."""
