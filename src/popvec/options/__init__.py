"""How an option is declared and checked; errors and their wording; a model's settings and presets."""
