"""Opening the results that mtsig, or mt-eval-harness, has saved."""
