"""The command line: a file for each command. Each imports the heavy parts only when it runs."""
