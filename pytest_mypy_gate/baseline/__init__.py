"""The baseline file: its format, and how it is read and written."""
