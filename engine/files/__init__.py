"""Reading what users bring, and storing what they make."""
