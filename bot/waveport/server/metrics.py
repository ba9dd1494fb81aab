"""What GET /metrics shows. The names are public."""

from dataclasses import replace

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from waveport.llm import Model

disable_created_metrics()  # type: ignore[no-untyped-call]

DELIVERIES = Counter("waveport_deliveries", "Webhook deliveries, by our answer.", ["status"])
REDELIVERIES = Counter("waveport_redeliveries", "Missed deliveries that were asked for again.")
QUEUE_DEPTH = Gauge("waveport_queue_depth", "Unfinished events, on all replicas.")
QUEUE_AGE = Gauge("waveport_queue_oldest_seconds", "The age of the oldest unfinished event.")
GPU_RUNS = Gauge("waveport_gpu_runs", "Runs being followed, on all replicas.")
PARKED = Gauge("waveport_parked_jobs", "Jobs that were given up and are not yet pruned.")
REPLICAS = Gauge("waveport_replicas", "Living replicas.")
REVIEW_SECONDS = Histogram(
    "waveport_review_seconds",
    "From storing a delivery to the end of its review.",
    buckets=(0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 900, 3600),
)
GITHUB_CALLS = Counter("waveport_github_calls", "Calls for installations.", ["status"])
GITHUB_REMAINING = Gauge(
    "waveport_github_remaining",
    "What was left of the hour's budget at the last call.",
    ["installation", "resource"],
)
LLM_TOKENS = Counter("waveport_llm_tokens", "Tokens, as the model's server counts.", ["kind"])
FINDINGS = Counter("waveport_findings", "Findings posted, fixed, dismissed.", ["rule", "outcome"])


def count_finding(rule: str, outcome: str) -> None:
    FINDINGS.labels(rule, outcome).inc()


def metered(model: Model | None) -> Model | None:
    return model and replace(model, on_tokens=lambda kind, n: LLM_TOKENS.labels(kind).inc(n))
