"""Compiles the corpus's quantised models with npuscope and with Vela, and prints the ratios of docs/benchmarks.md.

Both files are costed by the same `estimate`. Each of ours must give the expected outputs, pass `check`, and leave no
more operators on the CPU. Arguments select models and targets by part of their names.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))

import cli
from architectures import ARCHITECTURES
from arrays import assert_same
from corpus import Case
from runtimes import micro
from usage import usage_of
from vela_costs import MODELS, TARGETS, costs

WITH_FEATURE_MAPS = ("kws", "vww", "resnet8", "person_detect", "mobilenet_v2", "yolov8n", "transformer", "unet")
BENCHMARKED = ["U55-128", "U55-64", "U65-256"]


def ours(case: Case, velas: cli.Report, target: list[str], path: Path, *flags: cli.Argument) -> cli.Report:
    cli.compile_to(case.model, path, *target, *flags)
    report = cli.report("estimate", path, *target)
    assert report["cpu_operators"] <= velas["cpu_operators"]
    if not os.environ.get("NPUSCOPE_FIGURES_ONLY"):
        cli.report("check", path, *target)
        assert_same(cli.run(path, case.inputs), case.expected, case.name)
    return report


def ratios(case: Case, target: list[str], folder: Path) -> dict[str, float]:
    fast, small = (costs(case, [*target, *goal]).ours for goal in ([], ["--optimise", "Size"]))
    path = folder / "model.tflite"
    our_small = ours(case, small, target, path, "--optimise", "Size")
    our_fast = ours(case, fast, target, path, "--arena-cache-size", fast["sram_bytes"])
    our_tight = ours(case, small, target, path, "--arena-cache-size", small["sram_bytes"])
    figures = {
        "SRAM, Size": our_small["sram_bytes"] / small["sram_bytes"],
        "cycles in Vela's SRAM": our_fast["cycles"] / fast["cycles"],
        "cycles in Vela's Size SRAM": our_tight["cycles"] / small["cycles"],
        "flash": our_fast["flash_bytes"] / fast["flash_bytes"],
        "most SRAM over what was given": max(
            report["sram_bytes"] / max(given["sram_bytes"], 16)
            for report, given in [(our_fast, fast), (our_tight, small)]
        ),
    }
    if not os.environ.get("NPUSCOPE_FIGURES_ONLY"):
        own = usage_of(cli.PROGRAM, "compile", case.model, "-o", path, *target)
        vela = usage_of(Path(sys.executable).with_name("vela"), case.model, "--output-dir", folder, *target)
        figures |= {"compile time": own[0] / vela[0], "peak memory": own[1] / vela[1]}
    return figures


def chosen(name: str, among: list[str]) -> bool:
    words = [word for word in sys.argv[1:] if any(word in other for other in among)]
    return not words or any(word in name for word in words)


def built_cases(folder: Path) -> list[Case]:
    cases = [Case(folder / build.__name__) for build in ARCHITECTURES]
    for case, build in zip(cases, ARCHITECTURES, strict=True):
        case.folder.mkdir()
        model = build()
        model.write(case.model)
        values = np.random.default_rng(0).integers(-128, 128, model.main.table.tensors[0].shape, np.int8)
        np.save(case.folder / "input_0.npy", values)
        for index, expected in enumerate(micro(model.build(), [values])):
            np.save(case.folder / f"expected_{index}.npy", expected)
    return cases


def print_summary(title: str, rows: dict[tuple[str, str], dict[str, float]], in_mean: tuple[str, ...]) -> None:
    """Geometric means over the models whose names start as given, and the worst of all."""
    columns = list(next(iter(rows.values())))
    print(f"\n| {title} |", " | ".join(columns), "|")
    for target in [*dict.fromkeys(target for target, _ in rows), ""]:
        kept = [row for (own, name), row in rows.items() if target in ("", own) and name.startswith(in_mean)]
        if kept:
            means = [statistics.geometric_mean(row[column] for row in kept) for column in columns]
            print(f"| mean, {target or 'all'} |", " | ".join(f"{mean:.3f}" for mean in means), "|")
    worst = [max((row[column], where) for where, row in rows.items()) for column in columns]
    print("| worst |", " | ".join(f"{ratio:.3f} ({name}, {target})" for ratio, (target, name) in worst), "|\n")


def main() -> None:
    if not MODELS:
        raise SystemExit("Set NPUSCOPE_CORPUS to the corpus's folder.")
    with tempfile.TemporaryDirectory() as folder:
        built = built_cases(Path(folder))
        names = [case.name for case in [*MODELS, *built]]
        for title, cases, in_mean in [("corpus", MODELS, WITH_FEATURE_MAPS), ("built here", built, ("",))]:
            rows = {}
            for target in (name for name in BENCHMARKED if chosen(name, BENCHMARKED)):
                for case in (case for case in cases if chosen(case.name, names)):
                    row = rows[target, case.name] = ratios(case, TARGETS[target], Path(folder))
                    print(
                        f"| {target} | {case.name:22} |", " | ".join(f"{x:.2f}" for x in row.values()), "|", flush=True
                    )
            if rows:
                print_summary(title, rows, in_mean)


if __name__ == "__main__":
    main()
