"""What a result holds."""
