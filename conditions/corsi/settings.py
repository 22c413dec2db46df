"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.span.settings import Length, SpanSettings

MAX_BLOCKS = 20


class Settings(SpanSettings):
    """Holds the settings of block span."""

    shortest: Length
    longest: Length
    trials_per_length: int = Field(ge=1, le=100)
    board: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]]
    block_side: float = Field(gt=0)
    blocks: tuple[tuple[float, float], ...] = Field(min_length=2, max_length=MAX_BLOCKS)
    key_hints: bool

    @model_validator(mode="after")
    def _refuse_what_does_not_fit_the_board(self) -> "Settings":
        block_count = len(self.blocks)
        if not self.shortest <= self.longest <= block_count or self.practice_length > block_count:
            raise ValueError(f"no block comes twice, so lengths must run from shortest up to {block_count}")

        board_width, board_height = self.board
        side = self.block_side
        for number, (x, y) in enumerate(self.blocks, start=1):
            if not (0 <= x <= board_width - side and 0 <= y <= board_height - side):
                raise ValueError(f"block {number} reaches past the board")
            for earlier_x, earlier_y in self.blocks[: number - 1]:
                if abs(x - earlier_x) < side and abs(y - earlier_y) < side:
                    raise ValueError(f"block {number} overlaps an earlier one")
        return self
