"""What is kept of earlier runs, and the rules for when it may be reused."""
