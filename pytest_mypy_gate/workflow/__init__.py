"""The steps that the command and the pytest plugin share."""
