"""The steps of a visit that are not tasks: pages, consent and questionnaires. See docs/reference/forms.md."""
