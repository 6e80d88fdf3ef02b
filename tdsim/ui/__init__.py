"""The window and the painters. No other package imports pygame."""
