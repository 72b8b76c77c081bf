"""What the tests of `bakeoff race` share."""

HEAD = "import bakeoff\nimport numpy as np\n"
VECTOR = "@bakeoff.inputs\ndef data(): return (np.random.default_rng().random(1000),)\n"


def race_file(bakeoff, file, *flags):
    bakeoff.record.unlink(missing_ok=True)
    return bakeoff("race", file, "--effort=quick", f"--json={bakeoff.record}", *flags)
