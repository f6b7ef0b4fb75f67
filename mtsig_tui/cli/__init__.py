"""The command line. Each command imports its slow dependencies only when it runs."""
