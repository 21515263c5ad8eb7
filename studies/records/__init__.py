"""The values that a study is made of: settings, header, trials and results."""
