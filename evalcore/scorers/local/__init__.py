"""The local judge: dimensions scored by entailment and embedding models."""
