"""The client for model endpoints, and the local models."""
