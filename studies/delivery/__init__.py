"""Hand over what a study found: executables, recipes, scripts, trials and bug reports."""
