"""Agents side by side, their averages over many runs, and sweeps as the window sets them up."""
