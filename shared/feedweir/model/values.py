"""Copying a frozen value with some of its fields changed.

What programs get from feedweir is a dataclass, as the manual promises. The values that every poll builds, copies and
stores are msgspec's structs instead, which do all three several times as fast.
"""

import dataclasses
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace  # Under this name mypy checks the fields, of structs too.
else:

    def replace(value: Any, /, **changes: Any) -> Any:
        """Copy a struct or a dataclass, as `copy.replace` does from Python 3.13."""
        copy = structs.replace if isinstance(value, Struct) else dataclasses.replace
        return copy(value, **changes)
