"""Results as tables and sentences, worded once for the app, the console and the exports."""
