"""The TOML files that a lab edits: reading them, the booth file, participant text and templates."""
