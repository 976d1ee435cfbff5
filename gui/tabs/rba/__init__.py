"""The RBA tab: measure bias amplification, and remove it."""
