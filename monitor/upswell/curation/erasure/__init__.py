"""Erase an author or a post, and all in the state that was made from their words."""
