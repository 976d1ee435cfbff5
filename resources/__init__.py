"""Data that ships with the app. No logic lives here."""
