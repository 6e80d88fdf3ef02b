"""What is kept in the user's own folder from one launch to the next."""
