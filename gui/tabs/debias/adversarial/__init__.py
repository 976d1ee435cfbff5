"""The page of adversarial debiasing."""
