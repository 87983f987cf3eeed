"""Train a model on stored features and captions."""
