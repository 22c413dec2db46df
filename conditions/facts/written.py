"""Reading a problem that a conditions file gives whole in one cell, such as `7 × 8 = 54`."""

import re

_OPERATION_BY_SIGNS = {"addition": "+", "subtraction": "-−–", "multiplication": "×x*·⋅", "division": "÷/:"}
_OPERATION_BY_SIGN = {sign: operation for operation, signs in _OPERATION_BY_SIGNS.items() for sign in signs}
_NUMBER = r"[-−–]?\d+(?:[.,]\d+)?"
_SIGN = "|".join(re.escape(sign) for sign in _OPERATION_BY_SIGN)
_PROBLEM = rf"\(?(?P<operand1>{_NUMBER})\)?\s*(?P<operation>{_SIGN})\s*\(?(?P<operand2>{_NUMBER})\)?\s*"


def columns_of_equation(cell: str) -> dict[str, str] | None:
    """Return the operation, the operands and `shown` of an equation with a proposed answer, or else None."""
    return _columns_in(rf"{_PROBLEM}=\s*(?P<shown>{_NUMBER})", cell)


def columns_of_problem(cell: str) -> dict[str, str] | None:
    """Return the operation and the operands of a problem with no answer, such as `7 × 8 = ?`, or else None."""
    return _columns_in(rf"{_PROBLEM}(=[\s?_]*)?", cell)


def _columns_in(pattern: str, cell: str) -> dict[str, str] | None:
    match = re.fullmatch(pattern, cell.strip().lower())
    if not match:
        return None
    return match.groupdict() | {"operation": _OPERATION_BY_SIGN[match["operation"]]}
