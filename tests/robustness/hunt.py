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

from tests.robustness.readers import READERS, ROOT


def main(name, seconds):
    reader, work = READERS[name], ROOT / "build" / "robustness"
    (inputs := work / name).mkdir(parents=True, exist_ok=True)
    seeds = list(reader.seeds())
    for number, seed in enumerate(seeds):
        (inputs / f"seed{number}").write_bytes(seed)
    words = sorted({word for seed in seeds for word in re.findall(rb"[A-Za-z_$]{1,24}", seed)})
    (work / f"{name}.dict").write_bytes(b"".join(b'"%b"\n' % word for word in words))
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-max_len=4096", "-len_control=0"]
    with TemporaryDirectory() as scratch, atheris.instrument_imports(include=["purecore"]), suppress(KeyboardInterrupt):
        # The product imports its parts as it needs them, and each is instrumented then.
        for seed in seeds:
            reader.read(seed, Path(scratch))
        places = [str(inputs), f"-dict={work / name}.dict", f"-artifact_prefix={work / name}-"]
        atheris.Setup([name, *places, *limits], lambda content: reader.read(content, Path(scratch)))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
