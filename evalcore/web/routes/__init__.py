"""The parts of the site. Each module here has a `feature`, and is found by that."""
