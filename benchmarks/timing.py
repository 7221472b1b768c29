"""What the speed benchmarks share."""

import argparse
import time


def timed(work, repeats=5):
    """The shortest of `repeats` runs in seconds, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def report(case, ours, peer, detail=""):
    ratio = f"{peer / ours:.1f}× faster" if ours < peer else f"{ours / peer:.1f}× the time"
    print(f"{case:48} ours {ours:8.4f} s  against {peer:8.4f} s  {ratio:16} {detail}", flush=True)


def run(description, *parts):
    """Run the parts that the command line names, or all of them."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=", ".join(named))
    for name in parser.parse_args().parts or named:
        print(f"\n{name}: {named[name].__doc__}", flush=True)
        named[name]()
