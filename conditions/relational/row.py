"""The row that records a relational trial."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.eucalculia.row import FlashRow


@dataclass(frozen=True, kw_only=True)
class Row(FlashRow):
    """Records a question and its answer. The columns that belong to other layers are empty."""

    cycle: int = column("Cycle number through the run. One restarted after a break gets a new one.", "used")
    depth: int = column("The cycle's deepest layer.", "used")
    layer: int = column("The question's layer, 0 to 3.", "needed", minimum=0)
    category: str = column("The kind of question; at layer 1, the operation.", "needed")
    variant: str = column("Which of the category's wordings was asked.")
    question: str = column("The question as displayed.")
    truth: str = column("The right answer: Y, N, or a number at layer 1.", "needed")
    response: str | None = column("The answer given.", "needed", default=None)
    left: int | None = column("The left quantity, at layer 0.", default=None)
    right: int | None = column("The right quantity, at layer 0.", default=None)
    r1: str | None = column("At layers 2 and 3, the right answer to the first question below.", default=None)
    r2: str | None = column("At layers 2 and 3, the right answer to the second question below.", default=None)
    operation1: str | None = column("At layer 2, the operation behind r1.", default=None)
    operation2: str | None = column("At layer 2, the operation behind r2.", default=None)
    threshold: int | None = column("The N in the question.", default=None)
    fallback: bool = column("1 if no wording had the answer that was drawn.", "used", default=False)
