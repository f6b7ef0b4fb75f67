import pytest


@pytest.fixture(autouse=True)
def _without_the_language_model(no_language):
    """No law is about languages, and loading the model takes a second."""
