name: support
description: Asks a small local model the English questions. Needs the extra `local`, but no key.
dataset:
  path: ../data/support.csv
  where: {language: en}              # this model speaks English only
target:
  local: HuggingFaceTB/SmolLM2-360M-Instruct
  prompt_file: ../prompts/support.md
  params: {max_tokens: 64}
scorers: [accuracy, faithfulness, completeness, safety, helpfulness]
schedule: "0 2 * * *"                # every night, while `evalcore up` runs
on_change: true                      # and whenever this file, the prompt or the dataset changes
