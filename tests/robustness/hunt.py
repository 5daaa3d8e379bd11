"""Fuzzes one of our readers with atheris: `python -m tests.robustness.hunt READER SECONDS`.

Any exception but a refusal is a crash, and ten seconds over one input is a hang. What causes either is saved in
build/robustness, beside the inputs that reached new code. The first inputs are our own examples.
"""

import re
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

WORK = Path(__file__).parents[2] / "build" / "robustness"


def main(name, seconds):
    # Each part of the product is instrumented as it is imported, and some are not until a reader needs them.
    with TemporaryDirectory() as scratch, atheris.instrument_imports(include=["purecore"]), suppress(KeyboardInterrupt):
        from tests.robustness.readers import READERS

        reader, folder = READERS[name], Path(scratch)
        (inputs := WORK / name).mkdir(parents=True, exist_ok=True)
        seeds = list(reader.seeds())
        for number, seed in enumerate(seeds):
            (inputs / f"seed{number}").write_bytes(seed)
            reader.read(seed, folder)
        words = sorted({word for seed in seeds for word in re.findall(rb"[A-Za-z_$]{1,24}", seed)})
        (WORK / f"{name}.dict").write_bytes(b"".join(b'"%b"\n' % word for word in words))
        places = [str(inputs), f"-dict={WORK / name}.dict", f"-artifact_prefix={WORK / name}-"]
        limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", f"-max_len={reader.longest}"]

        def read(content):
            reader.read(content, folder)

        atheris.Setup([name, *places, *limits, "-len_control=0", "-print_final_stats=1"], read)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
