"""Results as text, JSON and other formats. Formatters return strings."""
