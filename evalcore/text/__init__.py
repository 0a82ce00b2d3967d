"""Normalising, tokens, sentences, language and masking, in Chinese and English."""
