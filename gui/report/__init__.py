"""Drawing the report as a PDF, with or without a display."""
