"""Outside formats, read into domain records."""
