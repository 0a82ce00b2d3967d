name: api
description: Asks a model on any OpenAI-compatible endpoint, in English and Chinese.
dataset: ../data/support.csv
target:
  model: your-model-name             # put yours here
  # By default the request goes to OPENAI_BASE_URL, else to OpenAI, with OPENAI_API_KEY.
  # base_url: http://localhost:8000/v1
  # api_key_env: MY_API_KEY
  prompt_file: ../prompts/support.md
# The local judge needs the extra `local`. For an LLM judge, set `judge:` here or in evalcore.yaml.
scorers: [accuracy, faithfulness, completeness, safety, helpfulness, language_match]
gate:
  min: {accuracy: 0.7, faithfulness: 0.7}
