"""The page of bias fine-tuning."""
