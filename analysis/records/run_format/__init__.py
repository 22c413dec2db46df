"""A run's three files: their names, columns, torn rows, versions and migrations. See docs/data-format.md."""
