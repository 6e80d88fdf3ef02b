"""Levels, their files, their outcome tables and their exact values."""
