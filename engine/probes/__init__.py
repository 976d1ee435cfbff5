"""What a model does: coreference, translation, sentence pairs and paired prompts."""
