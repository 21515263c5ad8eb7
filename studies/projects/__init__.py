"""Real projects: reading them, tuning them file by file, and joining their builds."""
