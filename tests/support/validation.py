from shotseek.pipeline.training.validation import Validation


def script_validation(monkeypatch, scores):
    """Sets what each epoch's validation finds; an exception in the list is raised."""
    remaining = iter(scores)

    def measures(self):
        if isinstance(score := next(remaining), BaseException):
            raise score
        return {"score": score, "text to video R@10": score}

    monkeypatch.setattr(Validation, "measures", measures)
