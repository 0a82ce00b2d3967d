"""Human review, and calibration of the scorers against it."""
