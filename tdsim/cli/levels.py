"""`tdsim levels`."""

from tdsim.cli.listing import print_entry
from tdsim.world.builtin import builtin_levels, summary


def levels() -> None:
    """List the built-in levels."""
    for level in map(summary, builtin_levels()):
        size = "×".join(map(str, level.shape))
        print_entry(f"{level.name:<19}{size:<7}", f"{level.title}. {level.description}")
