"""The Python interface: library steps and reports put together, without Prefect."""
