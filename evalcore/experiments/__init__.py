"""A/B and multivariate experiments."""
