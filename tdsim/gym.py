"""Any level as a Gymnasium environment."""
