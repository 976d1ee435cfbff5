"""The remedies: hard debiasing, fine-tuning and adversarial training."""
