"""Many runs at once: sweeps and the book's figures."""
