"""The right-hand column: the explanation of the update on show."""
