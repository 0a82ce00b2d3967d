"""Golden datasets: loading, versions and curation."""
