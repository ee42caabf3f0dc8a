"""Vela's compilations, kept under build/ from one run to the next."""

import hashlib
import tempfile
from importlib.metadata import version
from pathlib import Path

from ethosu.vela import vela

from cli import BUILD, target
from isolation import isolated

CACHE = BUILD / f"vela-{version('ethos-u-vela')}"


def compiled_by_vela(model: Path, accelerator: str, *flags: str) -> Path:
    arguments = [*target(accelerator), *flags]
    suffix = ".npz" if "raw" in flags else ".tflite"
    key = hashlib.sha256(model.read_bytes() + repr(arguments).encode()).hexdigest()
    cached = CACHE / f"{key}{suffix}"
    if not cached.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            isolated(lambda: vela.main([str(model), "--output-dir", folder, *arguments]))
            next(Path(folder).glob(f"*{suffix}")).replace(cached)
    return cached
