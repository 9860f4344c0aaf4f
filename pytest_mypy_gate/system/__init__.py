"""The gate's dealings with the machine: processes, locks, git, folders and the terminal."""
