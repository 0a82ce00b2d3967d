"""Terminal, Markdown and HTML views, shared by files and web pages."""
