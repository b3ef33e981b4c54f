"""The log: its format, its schema, and the writer. docs/log-format.md describes the file."""
