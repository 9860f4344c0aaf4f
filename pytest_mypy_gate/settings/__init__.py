"""Where the project is, and how it wants to be checked."""
