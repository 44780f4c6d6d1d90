"""The engine's answers as Rich text, for both the commands and the screens. Data is never read as markup."""
