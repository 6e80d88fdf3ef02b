"""Painting in pixels the scenes that `tdsim.app.grid` describes."""
