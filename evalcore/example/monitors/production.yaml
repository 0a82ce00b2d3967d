# Watches the events that the application sends with evalcore.Client.log or OpenTelemetry.
# To watch log files instead, add `source: ../logs/*.jsonl`.
name: production
window: 1h
by: model
metrics:
  response_time: {column: latency, aggregate: p95, better: lower, unit: s, warning: 3, error: 5, critical: 10}
  tokens_per_request: {column: tokens, aggregate: mean, better: lower, warning: 2000, error: 3000, critical: 4000}
  error_rate: {column: error, aggregate: rate, better: lower, warning: 5, error: 10, critical: 20}
  satisfaction: {column: feedback.rating, aggregate: mean, better: higher, warning: 3.5, error: 3.0, critical: 2.5}
scoring:
  sample: 20
  # These are the rules alone, which need no model. With the extra `local`, or a `judge:` in
  # evalcore.yaml, write: [faithfulness, safety, relevance]
  scorers: [{name: safety, abuse: false}]
