"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.span.design import Length, SpanSettings


class Settings(SpanSettings):
    shortest: Length
    longest: Length
    trials_per_length: int = Field(ge=1, le=100)
    board: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]]
    block_side: float = Field(gt=0)
    blocks: tuple[tuple[float, float], ...] = Field(min_length=2, max_length=20)
    key_hints: bool

    @model_validator(mode="after")
    def _fits_the_board(self) -> "Settings":
        if not self.shortest <= self.longest <= len(self.blocks) or self.practice_length > len(self.blocks):
            raise ValueError(f"no block comes twice, so lengths must run from shortest up to {len(self.blocks)}")
        side = self.block_side
        for number, (x, y) in enumerate(self.blocks, 1):
            if not (0 <= x <= self.board[0] - side and 0 <= y <= self.board[1] - side):
                raise ValueError(f"block {number} reaches past the board")
            if any(abs(x - left) < side and abs(y - bottom) < side for left, bottom in self.blocks[: number - 1]):
                raise ValueError(f"block {number} overlaps an earlier one")
        return self
