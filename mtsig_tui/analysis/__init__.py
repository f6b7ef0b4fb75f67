"""The one computation behind the app, the command line and the API."""
