"""What a run is, and how runs are labelled, grouped and paired."""
