"""The Watch tab."""

from tdsim.ui.tab import Tab


class WatchTab(Tab):
    """One agent learning one level."""
