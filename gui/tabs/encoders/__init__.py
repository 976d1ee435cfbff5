"""The Encoders tab: the library of models."""
