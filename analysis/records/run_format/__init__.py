"""A run's three files: their names, columns, torn rows, versions and migrations. See docs/reference/data-format.md."""
