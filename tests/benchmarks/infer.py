"""How many real kernels get a verdict from `waveport run --infer`, and how many cases it shows.

python -m tests.benchmarks.infer kernels [SEED [NAME...]]
python -m tests.benchmarks.infer cases [CASE...]
"""

import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.corpus import PINS, corpus
from waveport.checks.infer.kernels import kernels_in
from waveport.checks.infer.trial import infer
from waveport.checks.sources import Checkout
from waveport.config import CONFIG_FILE, Config, parse_config
from waveport.findings import Effect
from waveport.project.files import may_be_gpu_file
from waveport.scan import scan

DRAWN = 40
VENDORED = re.compile(r"third_party/|cutlass/|composable_kernel/|cccl/")
CASES = Path(__file__).parents[1] / "rules/cases"


def checkout_of(root):
    file = root / CONFIG_FILE
    config = parse_config(file.read_bytes()) if file.is_file() else Config()
    return Checkout.at(root, config.policy)


def kernels_of(checkout):
    return kernels_in(checkout.project, sorted(checkout.project.tree.paths()))


def drawn_kernels(seed):
    """Evenly from the projects' own kernels, as far as AMD may build them."""
    draws, places, drawn = random.Random(seed), [], {}
    for name in sorted(PINS):
        checkout = checkout_of(corpus(name))
        own = (path for path in checkout.project.tree.paths() if not VENDORED.search(path))
        for path in sorted(filter(may_be_gpu_file, own)):
            places += [(checkout, path)] * (checkout.top / path).read_bytes().count(b"__global__")
    while len(drawn) < DRAWN:
        checkout, path = draws.choice(places)
        if kernels := kernels_in(checkout.project, [path]):
            drawn[draws.choice(kernels)] = checkout
    return [(checkout, kernel) for kernel, checkout in drawn.items()]


def judge_kernels(drawn):
    counts = Counter()
    for checkout, kernel in drawn:
        start = time.monotonic()
        (verdict,) = infer(checkout, [kernel])
        counts[verdict.status] += 1
        place = f"{checkout.root.name}/{kernel.path}:{kernel.line}"
        print(f"{verdict.status:<13}{kernel.name}  {place}  {time.monotonic() - start:.0f} s")
        if verdict.status != "same":
            print(f"    {verdict.reason}\n    {verdict.launch}  {verdict.case}", flush=True)
    print(dict(counts))


def judge_cases(cases):
    """A case is due if it has a launch, and the scanner expects a wrong result of it."""
    due, shown, blamed = [], [], []
    for case in sorted(cases):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            if case.is_dir():
                shutil.copytree(case, root, dirs_exist_ok=True)
            else:
                shutil.copy(case, root)
            text = "".join(each.read_text() for each in root.rglob("*") if each.is_file())
            checkout = checkout_of(root)
            found = scan(
                checkout.project, checkout.project.gpu_files(checkout.project.tree.paths())
            )
            wrong = {each.rule for each in found.findings if each.effect is Effect.WRONG_RESULT}
            is_wrong = bool(wrong.intersection(re.findall(r"expect: ([\w-]+)", text)))
            if not is_wrong and "expect:" in text:
                continue
            verdicts = infer(checkout, kernels_of(checkout))
        differs = any(each.status == "differs" for each in verdicts)
        has_launch = bool(re.search(r"<<<|LaunchKernel", text))
        due += [case.name] * (is_wrong and has_launch)
        shown += [case.name] * (is_wrong and has_launch and differs)
        blamed += [case.name] * (differs and not is_wrong)
        for each in verdicts:
            print(f"{'wrong' if is_wrong else 'sound'}  {case.name}  {each.kernel}: {each.status}")
            print(f"    {each.reason}\n" * (each.status != "same" or is_wrong), end="", flush=True)
    print(f"Shown: {len(shown)} of {len(due)}. Not shown: {sorted({*due} - {*shown})}")
    print(f"Sound and blamed: {blamed}")


if __name__ == "__main__":
    if sys.argv[1] == "cases":
        judge_cases(map(Path, sys.argv[2:]) if sys.argv[2:] else CASES.iterdir())
    else:
        drawn, names = drawn_kernels(int(sys.argv[2]) if sys.argv[2:] else 1), sys.argv[3:]
        judge_kernels([each for each in drawn if not names or each[1].name in names])
