"""Lessons: files of pages, each with a few words and a live scene."""
