"""Asking a chat model that the user names."""
