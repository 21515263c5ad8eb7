"""How a setting is declared and read, and the settings of measuring."""
