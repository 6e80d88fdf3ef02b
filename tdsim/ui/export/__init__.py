"""Taking a run out of tdsim: pictures, films and tables, with or without a window."""
