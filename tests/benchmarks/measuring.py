"""What the benchmarks share. They are run by hand, never by pytest: see docs/benchmarks.md."""

import time


def timed(call):
    """Return the seconds that a call took, and its result."""
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def report(name, value, *, at_most=None, at_least=None):
    """Print a figure beside its target, and return whether it is met."""
    met = value <= at_most if at_least is None else value >= at_least
    target = f"at most {at_most:g}" if at_least is None else f"at least {at_least:g}"
    print(f"{name}: {value:.4g} ({target}: {'met' if met else 'MISSED'})", flush=True)
    return met
