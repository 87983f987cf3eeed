"""The steps of indexing, in order: prepare, survey, plan, extract, embed, publish."""
