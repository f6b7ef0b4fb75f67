"""Reading runs from files and folders, and joining them with their references and sources."""
