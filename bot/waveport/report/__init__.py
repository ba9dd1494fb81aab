"""The bot's words: Markdown, terminal, JSON, SARIF and annotations."""
