"""Our estimate of Vela's streams beside Vela's own. As a script, it prints the table of docs/cost-model.md."""

import csv
import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ethosu.vela import vela

import cli
from corpus import Case, select
from isolation import isolated
from vela_compiler import CACHE

MODELS = select(
    "hello_world_int8",
    "micro_speech_quantized",
    "kws_int8",
    "vww_int8",
    "resnet8_int8",
    "ad01_int8",
    "person_detect",
    "dtln_noise_suppression",
    "trained_lstm_int8",
    "transformer_int8",
    "unet_int16x8",
    "mobilenet_v2_224_int8",
    "yolov8n_320_int8",
)
CONFIGS = Path(os.environ.get("NPUSCOPE_CORPUS", "")).absolute() / "configs"


def flags(accelerator: str, system: str, mode: str, config: str | Path = "Arm/vela.ini") -> list[str]:
    return [*cli.target(accelerator), "--config", str(config), "--system-config", system, "--memory-mode", mode]


TARGETS = {
    "U55-32": flags("ethos-u55-32", "Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "U55-64": flags("ethos-u55-64", "Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "U55-128": flags("ethos-u55-128", "Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "U55-256": cli.target("ethos-u55-256"),
    "U65-256": flags("ethos-u65-256", "Ethos_U65_High_End", "Dedicated_Sram_384KB"),
    "U65-512": cli.target("ethos-u65-512"),
}


@dataclass
class Costs:
    file: Path
    velas: dict[str, str]  # its summary
    ours: cli.Report

    @property
    def ratio(self) -> float:
        return float(self.ours["cycles"]) / float(self.velas["cycles_total"])

    def velas_bytes(self, memory: str) -> int:
        return round(float(self.velas[f"{memory}_memory_used"]) * 1024)


def costs(case: Case, arguments: list[str]) -> Costs:
    """Vela's file and summary are kept from one run to the next."""
    settings = [Path(word).read_text() if Path(word).is_absolute() else word for word in arguments]
    key = hashlib.sha256(case.model.read_bytes() + repr(settings).encode()).hexdigest()
    file, summary = CACHE / f"{key}.costed.tflite", CACHE / f"{key}.csv"
    if not summary.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            isolated(lambda: vela.main([str(case.model), "--output-dir", folder, *arguments]))
            next(Path(folder).glob("*_vela.tflite")).replace(file)
            next(Path(folder).glob("*_summary_*.csv")).replace(summary)
    velas = next(csv.DictReader(summary.read_text().splitlines()))
    return Costs(file, velas, cli.report("estimate", file, *arguments))


def main() -> None:
    if not MODELS:
        raise SystemExit("Set NPUSCOPE_CORPUS to the corpus's folder.")
    print("| model |", " | ".join(TARGETS), "|")
    print("|---" * (1 + len(TARGETS)) + "|")
    for case in MODELS:
        ratios = [costs(case, arguments).ratio for arguments in TARGETS.values()]
        cells = [f"{ratio:.2f}" if abs(ratio - 1) <= 0.1 else f"**{ratio:.2f}**" for ratio in ratios]
        print(f"| `{case.name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
