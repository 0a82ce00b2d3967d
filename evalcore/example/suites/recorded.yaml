name: recorded
description: Checks the answers stored in the dataset. Needs no model and no key.
dataset: ../data/support.csv
target: recorded
scorers:
  - keywords
  - {name: f1, threshold: 0.3}
  - language_match
  - {name: length_ratio, weight: 0.5}
gate:
  min: {keywords: 0.7}
