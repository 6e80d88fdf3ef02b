"""What the user is doing, with no window: playback, selection, editing, explanations, lessons."""
