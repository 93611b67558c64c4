"""How every contender is timed."""

import time


def best_time(function, repeats=3):
    """The least CPU seconds of ``repeats`` calls, and the last value. Slow calls are made only twice."""
    times = []
    while len(times) < repeats and (len(times) < 2 or min(times) < 5):
        began = time.process_time()
        value = function()
        times.append(time.process_time() - began)
    return min(times), value
