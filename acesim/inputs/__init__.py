"""Calendars, series and formulas, as numbers."""
