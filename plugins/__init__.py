"""Games, rules, worlds and measures: all that a stranger could have written."""
