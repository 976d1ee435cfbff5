"""The page that trains a CRF."""
