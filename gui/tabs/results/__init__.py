"""The Results tab: what the models associate."""
