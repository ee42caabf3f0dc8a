"""`estimate` on Vela's streams, against Vela's own figures and the files themselves."""

from pathlib import Path

import pytest

import cli
from corpus import Case, select
from model_file import buffer_bytes, load_model, npu_operators
from vela_costs import CONFIGS, MODELS, TARGETS, costs, flags

# Outside 10%, for the causes that docs/cost-model.md gives.
EXPLAINED = {
    "hello_world_int8": {"U55-32": 1.58, "U55-64": 1.56, "U55-128": 1.57, "U55-256": 1.57},
    "micro_speech_quantized": {"U55-256": 1.12, "U65-512": 2.00},
    "kws_int8": {"U65-512": 1.23},
    "resnet8_int8": {"U65-512": 1.14},
    "person_detect": {"U65-512": 1.20},
    "trained_lstm_int8": {"U55-32": 1.12, "U65-256": 1.25, "U65-512": 1.26},
    "transformer_int8": {
        "U55-32": 1.14,
        "U55-64": 1.17,
        "U55-128": 1.27,
        "U55-256": 1.44,
        "U65-256": 2.10,
        "U65-512": 1.46,
    },
    "unet_int16x8": {"U55-64": 0.73, "U55-128": 0.75, "U55-256": 0.81, "U65-256": 0.77},
    "yolov8n_320_int8": {"U55-256": 1.26, "U65-256": 1.59, "U65-512": 1.60},
}
SMALL = select("kws_int8", "resnet8_int8", "person_detect")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("case", MODELS)
def test_cycles_are_velas_or_explained(case: Case, target: str) -> None:
    ratio = costs(case, TARGETS[target]).ratio
    if stated := EXPLAINED.get(case.name, {}).get(target):
        assert ratio == pytest.approx(stated, abs=0.01)
    else:
        assert 0.9 <= ratio <= 1.1


def assert_sizes(case: Case, arguments: list[str]) -> None:
    result = costs(case, arguments)
    assert result.ours["sram_bytes"] == result.velas_bytes("sram")
    model = load_model(result.file)
    buffers = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors}
    assert result.ours["flash_bytes"] == sum(len(buffer_bytes(model, index)) for index in buffers)

    # Vela's figure leaves out the commands, and under a dedicated SRAM takes in the arena.
    [operator] = npu_operators(model)
    commands = len(buffer_bytes(model, model.subgraphs[0].tensors[operator.inputs[0]].buffer))
    arena = result.ours["arena_bytes"] if result.velas["memory_mode"].startswith("Dedicated") else 0
    outside_sram = sum(result.velas_bytes(memory) for memory in ["dram", "on_chip_flash", "off_chip_flash"])
    assert result.ours["flash_bytes"] - commands + arena == outside_sram


@pytest.mark.parametrize("target", ["U55-128", "U65-256"])
@pytest.mark.parametrize("case", MODELS)
def test_sizes_are_velas_and_the_files(case: Case, target: str) -> None:
    assert_sizes(case, TARGETS[target])


@pytest.mark.parametrize("case", SMALL)
def test_sizes_with_sram_only(case: Case) -> None:
    assert_sizes(case, flags("ethos-u55-128", "Ethos_U55_High_End_Embedded", "Sram_Only"))


@pytest.mark.parametrize("case", select("kws_int8"))
def test_a_file_for_a_dedicated_sram_needs_both_buffers_in_a_shared_one(case: Case) -> None:
    dedicated = costs(case, TARGETS["U65-256"])
    shared = cli.report("estimate", dedicated.file, *flags("ethos-u65-256", "Ethos_U65_High_End", "Shared_Sram"))
    assert shared["sram_bytes"] == dedicated.ours["sram_bytes"] + dedicated.ours["arena_bytes"]


@pytest.mark.parametrize(
    ("config", "accelerator", "system", "mode"),
    [
        ("arm_vela.ini", "ethos-u55-128", "Ethos_U55_Deep_Embedded", "Shared_Sram"),
        ("mlek_default_vela.ini", "ethos-u55-128", "Ethos_U55_High_End_Embedded", "Shared_Sram"),
        ("mlek_default_vela.ini", "ethos-u65-256", "Ethos_U65_High_End", "Shared_Sram"),
        ("nxp_vela.ini", "ethos-u65-256", "Ethos_U65_High_End", "Dedicated_Sram"),
    ],
)
@pytest.mark.parametrize("case", SMALL)
def test_vendors_files(case: Case, config: str, accelerator: str, system: str, mode: str) -> None:
    arguments = flags(accelerator, system, mode, CONFIGS / config)
    result = costs(case, arguments)
    assert 0.9 <= result.ratio <= 1.1
    assert result.ours["milliseconds"] == pytest.approx(1e3 * result.ours["cycles"] / float(result.velas["core_clock"]))
    assert "not known" not in cli.call("estimate", result.file, *arguments).stderr


def himax(folder: Path, old: str, new: str, system: str = "My_Sys_Cfg") -> list[str]:
    config = folder / "himax.ini"
    config.write_text((CONFIGS / "himax_vela.ini").read_text().replace(old, new))
    return flags("ethos-u55-64", system, "My_Mem_Mode_Parent", config)


@pytest.mark.parametrize("case", select("ad01_int8"))
def test_the_bus_is_the_accelerators_whatever_the_section_is_called(case: Case, tmp_path: Path) -> None:
    """Vela gives a U55 the U65's bus unless the name starts with Ethos_U55. This model only waits for flash."""
    as_shipped = costs(case, flags("ethos-u55-64", "My_Sys_Cfg", "My_Mem_Mode_Parent", CONFIGS / "himax_vela.ini"))
    renamed = costs(case, himax(tmp_path, "My_Sys_Cfg", "Ethos_U55_Himax", system="Ethos_U55_Himax"))
    assert renamed.ratio == pytest.approx(1, abs=0.01)
    assert as_shipped.ratio == pytest.approx(2, abs=0.01)
    assert as_shipped.ours["milliseconds"] == pytest.approx(renamed.ours["cycles"] / 400e3)


@pytest.mark.parametrize("case", select("kws_int8"))
def test_a_misspelt_key_warns(case: Case, tmp_path: Path) -> None:
    file = costs(case, TARGETS["U55-64"]).file
    right = cli.call("estimate", file, *himax(tmp_path, "", ""))
    wrong = cli.call("estimate", file, *himax(tmp_path, "OffChipFlash_clock_scale", "OffChipFlash_clok_scale"))
    assert (right.returncode, wrong.returncode) == (0, 0)
    assert "not known" not in right.stderr
    assert "[System_Config.My_Sys_Cfg]: the key 'offchipflash_clok_scale' is not known" in wrong.stderr
