"""Running a study: its roster, each participant's visits, its status, and amendments to its design."""
