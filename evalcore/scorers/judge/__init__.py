"""The LLM judge: rubrics, the request and the reading of its reply."""
