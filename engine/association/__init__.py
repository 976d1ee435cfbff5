"""Association tests (WEAT and SEAT): their definition, sentences and statistics."""
