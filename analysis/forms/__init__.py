"""Reading and scoring the steps that are not tasks: pages, consent and questionnaires."""
