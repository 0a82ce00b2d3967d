"""When unattended work runs."""

Schedule = str
