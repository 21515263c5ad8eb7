"""What users give: settings, programs and files, and the errors that name their place."""
