"""Number line estimation."""
