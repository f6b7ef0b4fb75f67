"""The files of mt-eval-harness: its reports and run logs, and its saved comparisons."""
