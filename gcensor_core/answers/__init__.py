"""The types that the library returns, and their pictures. They import without torch."""
