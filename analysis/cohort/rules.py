"""The reasons for which a run does not count, and what an analyst can change about them."""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.scoring.trimming import Trimming
from conditions.errors import NumboothError, did_you_mean

# The values of not_counted_because, each with its words. A run gets the first that applies.
WHOLE_RUN_REASONS = {
    "withdrew": "the participant withdrew",
    "declined": "the participant declined a consent form",
    "shared_id": "the ID seems to be more than one person's",
    "excluded_by_lab": "excluded by the lab",
    "incomplete": "incomplete",
    "excluded_by_flag": "excluded for a quality flag",
    "other_procedure": "the procedure differed from that of the other runs",
    "repeat": "an earlier run of the same step counts",
    "unscored": "some spoken answers have not been entered yet",
}
# With one of these, a run's accuracy counts, and its times, slopes and fits do not.
TIME_REASONS = {
    "chance_accuracy": "the answers cannot be told from guessing",
    "not_done": "the task was not done at all",
}
REASONS = WHOLE_RUN_REASONS | TIME_REASONS
# What --include takes beside the quality flags.
ALSO_INCLUDABLE = ("other_procedure", "shared_id")


@dataclass(frozen=True, kw_only=True)
class Rules(Trimming):
    """Says how an analysis departs from the defaults: in its limits on times, and in which runs count."""

    exclude: tuple[str, ...] = ()  # Runs with these flags count nowhere.
    include: tuple[str, ...] = ()  # These flags keep nothing out.
    alike: tuple[str, ...] = ()  # Steps and tasks whose runs are pooled, whatever their procedure.

    def check_flags(self, flags: Mapping[str, str]) -> None:
        """Refuse a name that is none of these quality flags, or is both included and excluded."""
        for flag in self.exclude:
            if flag not in flags:
                raise NumboothError(f"There is no flag '{flag}' to exclude by. {did_you_mean(flag, flags)}")
        includable = [*flags, *ALSO_INCLUDABLE]
        for flag in self.include:
            if flag in ("withdrew", "withdrawn", "declined"):
                raise NumboothError(
                    "Only a participant can allow their data to be used after they have left. If they do, record that "
                    "with `numbooth participant withdraw STUDY_FILE ID --keep-data`."
                )
            if flag == "unscored":
                raise NumboothError("Such a run has no scores to include. Enter its answers with `numbooth review`.")
            if flag not in includable:
                raise NumboothError(f"There is no flag '{flag}' to include. {did_you_mean(flag, includable)}")
            if flag in self.exclude:
                raise NumboothError(f"The flag {flag} is both included and excluded. Leave one of them out.")
