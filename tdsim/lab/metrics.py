"""What a sweep can measure."""

from dataclasses import dataclass

from tdsim.core.errors import SettingError, unknown


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    field: str  # of a batch's Point
    more_is_better: bool
    per_episode: bool = False  # it has no value in the middle of an episode
    cumulative: bool = False  # a run scores its last value, where otherwise it scores its mean


METRICS = {
    metric.name: metric
    for metric in (
        Metric("return", "Return per episode", "last_return", True, per_episode=True),
        Metric("steps", "Steps per episode", "last_steps", False, per_episode=True),
        Metric("rms", "RMS error", "rms", False),
        Metric("reward", "Total reward", "total_reward", True, cumulative=True),
        Metric("episodes", "Episodes finished", "episodes", True, cumulative=True),
    )
}


def find_metric(name: str) -> Metric:
    try:
        return METRICS[str(name).strip().lower()]
    except KeyError:
        raise SettingError(unknown("metric", str(name), METRICS)) from None
