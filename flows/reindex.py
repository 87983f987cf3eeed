"""The main job on a schedule. The store's lock, not Prefect, keeps its runs apart."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfoNotFoundError

from prefect import flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import deployment
from prefect.schedules import Cron, Schedule
from prefect.server.schemas.schedules import CronSchedule
from prefect.states import Completed, State
from prefect.utilities.asyncutils import run_coro_as_sync
from tzlocal import get_localzone_name

from shotseek.flows.extract import index
from shotseek.flows.parameters import takes_parameters
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.reports import IndexSummary
from shotseek.pipeline.indexing.request import IndexRequest


def cron_schedule(expression: str) -> Schedule:
    """In this machine's time zone, or in UTC if that has no name."""
    try:
        zone = get_localzone_name() or "UTC"
    except (ZoneInfoNotFoundError, ValueError):
        zone = "UTC"
    try:
        # Prefect itself would accept 31 February, and then never start a run.
        dates = run_coro_as_sync(CronSchedule(cron=expression).get_dates(n=1))
    except ValueError:
        dates = []
    if not dates:
        raise InputError(
            f"{expression!r} is not a cron expression that ever comes due: give the minute, "
            'hour, day, month and weekday, as in "0 3 * * *".'
        )
    return Cron(expression, timezone=zone)


def _skipped(why: str) -> State:
    return Completed(name="Skipped", message=why)


def _skip_overdue_runs() -> None:
    """Hours of work or of downtime leave a queue of them, and this run does the work of all."""
    if not (deployment_id := deployment.get_id()):
        return
    overdue = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [deployment_id]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "next_scheduled_start_time": {"before_": datetime.now(UTC)},
            "tags": {"all_": ["auto-scheduled"]},  # one started by hand has its own parameters
        }
    )
    with get_client(sync_client=True) as client:
        while runs := client.read_flow_runs(flow_run_filter=overdue):  # a page at a time
            for run in runs:
                client.set_flow_run_state(run.id, _skipped("Another run did its work."), force=True)


@flow(name="reindex", persist_result=False)
@takes_parameters(IndexRequest)
def reindex(request: IndexRequest) -> IndexSummary | State:
    """As `extract-v3c1`, but it is skipped if another run is writing to the store."""
    _skip_overdue_runs()
    return index(request, wait=False) or _skipped(f"Another run is writing to {request.store}.")
