"""What `whorf plugins new` copies. Each is a plugin that works as it stands."""
