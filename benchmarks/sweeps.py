"""Long sweeps of `electricity`, 100 runs of 1,000 rounds a case, with every round recorded."""

from timing import Finding, command


def sweep(cases: int, workers: int, *options: str) -> tuple[float, int]:
    axis = f'sweep={{"rules.learner.recency" = {{ min = 0.01, max = 0.5, count = {cases} }} }}'
    keys = ("--runs", "100", "--set", "record_every=1", "--set", axis, "--workers", str(workers))
    return command("run", "electricity", *keys, *options, largest=True)


def workers() -> Finding:
    sweep(2, 2, "--no-report")  # fills the kernels' cache
    (one, _), (two, _) = sweep(1000, 1, "--no-report"), sweep(1000, 2, "--no-report")
    words = f"Two workers: {one / two:.2f}× one (target 1.7×); {two:.0f} against {one:.0f} s"
    return Finding(words, one / two >= 1.7)


def cases() -> Finding:
    (few, small), (many, large) = sweep(200, 2), sweep(2000, 2)
    return Finding(
        f"2,000 cases, against 200: {many / few:.1f}× the time (target 11×) "
        f"and {large / small:.2f}× "
        f"the memory (target 1.3×); {many:.0f} s, and {large / 1e6:.0f} MB in the largest process "
        "(target 1,000)",
        many / few <= 11 and large / small <= 1.3 and large < 1e9,
    )
