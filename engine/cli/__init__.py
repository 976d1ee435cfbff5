"""The command line: arguments and printing over the jobs that the window runs."""
