"""The Tests tab: choose and write association tests."""
