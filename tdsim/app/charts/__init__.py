"""Charts as data, and the charts of one run."""
