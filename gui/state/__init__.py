"""What the window holds, apart from its widgets, which subscribe to it."""
