"""Understanding comments: complaint classes, themes and suggestions."""
