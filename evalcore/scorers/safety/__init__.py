"""Safety: leaks, policy and abuse."""
