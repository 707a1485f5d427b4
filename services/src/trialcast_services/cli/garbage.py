"""The garbage collector's setting for a command that works through much text."""

import gc


def collect_seldom() -> None:
    """Reading text makes millions of small objects, and hardly any cycles."""
    gc.freeze()  # what was imported is never looked through again
    gc.set_threshold(50_000)
