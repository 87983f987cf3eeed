"""Training as a flow. The model folder holds a checkpoint, so a new run resumes a stopped one."""

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from shotseek.flows.logs import logging_to_flow_run
from shotseek.flows.parameters import takes_parameters
from shotseek.flows.summary import training_markdown
from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.reports import TrainingResult
from shotseek.pipeline.training.request import TrainingRequest
from shotseek.pipeline.training.train import train as train_model

TRAINING_KEY = "shotseek-training"


@flow(name="train", persist_result=False)
@takes_parameters(TrainingRequest)
def train(request: TrainingRequest) -> TrainingResult:
    """Train a model on stored features. The parameters are `shotseek train`'s options."""
    with logging_to_flow_run(), as_shotseek_errors():
        result = train_model(request)
        create_markdown_artifact(training_markdown(result), TRAINING_KEY, "What the run trained")
    return result
