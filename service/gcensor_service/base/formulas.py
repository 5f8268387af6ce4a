"""Patterns for the text that a spreadsheet would run as a formula."""

FORMULA = r"^(\s*[=+\-@]|[\t\r\n])"
NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?$"  # starts as a formula does, but is none
