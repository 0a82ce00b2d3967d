name: app
description: Calls a Python function that searches the knowledge base. Needs no model and no key.
dataset: ../data/support.csv
target:
  python: ../app.py:answer
scorers: [keywords, language_match]
watch: [../app.toml, ../knowledge/, ../prompts/]     # what app.py reads
on_change: true
