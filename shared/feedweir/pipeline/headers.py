"""What a response's headers say about when to come back."""

from feedweir.web.waits import fresh_for, retry_after

__all__ = ["fresh_for", "retry_after"]
