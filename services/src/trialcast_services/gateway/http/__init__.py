"""The JSON API, and the web page that calls it."""
