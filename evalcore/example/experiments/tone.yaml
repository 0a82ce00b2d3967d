# Try it on simulated results:
#   evalcore experiment analyze tone --data data/tone_results.csv --html tone.html
name: tone
hypothesis: A friendlier tone satisfies customers more, and does not slow the answers down.
control: plain
variants:                 # app.py gives a model `style`, and without one obeys `greet` and `quoted`.
  plain:
    config: {style: Answer in one or two plain sentences.}
  friendly:
    config: {style: Greet the customer and answer warmly., greet: true}
  thorough:
    config: {style: Explain the policy step by step., quoted: 2}
metrics:                  # The first one decides.
  satisfaction: {better: higher, unit: stars, event: feedback.rating}
  response_time: {better: lower, unit: s, event: latency, guardrail: true, tolerance: 10%}
  resolved: {better: higher, per_user: max, default: 0}      # client.record(...) sends this one.
pause_on_harm: true
