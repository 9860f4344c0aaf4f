"""The steps that the commands share: judging a project, reporting and recording."""
