"""`check` accepts Vela's streams and ours, and reports what breaks them."""

import json
import random

import pytest

import cli
from arrays import difference
from corpus import select
from isolation import PeerFailed
from model_builder import ModelBuilder, options
from model_file import load_model, npu_operators
from sample_models import WIDTH, add_dense, add_input, add_like, dense_chain, sample_input
from stream_mutations import (
    DMA_WAIT,
    KERNEL_WAIT,
    CompiledFile,
    dropped_waits,
    enlarged_blocks,
    moved_addresses,
)
from vela_compiler import compiled_by_vela
from vela_matrix import CORES, ENTRIES, Entry

# Legacy counts a REDUCE_SUM's jobs by its one output channel. Running in order hides that race.
RACES = {("softmax_large_beta_int16", "legacy", "ethos-u65-512", "Size"): {"block-dependency"}}


def rules_broken(path, *flags):
    result = cli.call("check", path, "--json", *flags)
    rules = {fault["rule"] for fault in json.loads(result.stdout)["faults"]}
    assert result.returncode == (1 if rules else 0)
    return rules


def outputs_or_none(path, case):
    try:
        return cli.run(path, case.inputs)
    except cli.CommandFailed:
        return None


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_velas_streams_pass_unless_they_give_a_wrong_result(entry):
    try:
        path = entry.compiled()
    except PeerFailed:
        pytest.skip("Vela writes no file")
    if b"ethos-u" not in path.read_bytes():
        pytest.skip("Vela leaves everything on the CPU")
    rules = rules_broken(path, *cli.target(entry.accelerator), *entry.memory_flags)
    if rules - RACES.get((entry.case.name, entry.core, entry.accelerator, entry.optimise), set()):
        outputs = outputs_or_none(path, entry.case)
        assert outputs is None or difference(outputs, entry.case.expected), rules


@pytest.mark.parametrize("case", select("models/*_int8", "field/*", "random_*"))
def test_our_own_files_pass(case, compiled):
    compilation = compiled(case.model)
    if compilation.report["npu_operators"] > 0:
        assert not rules_broken(compilation.path, *cli.target("ethos-u55-128"))


@pytest.mark.parametrize("case", select("kws_int8"))
def test_another_target_is_a_fault(case):
    path = compiled_by_vela(case.model, "ethos-u65-256")
    assert not rules_broken(path)
    assert rules_broken(path, *cli.target("ethos-u55-256")) == {"target"}
    assert rules_broken(path, "--memory-mode", "Shared_Sram") == {"target"}
    assert rules_broken(path, "--memory-mode", "Dedicated_Sram", "--arena-cache-size", 1024) == {"target"}


MUTATED = [
    Entry(case, core, *target)
    for case, target in zip(
        select("kws_int8", "resnet8_int8", "random_01_int8", "random_12_int16"),
        [
            ("ethos-u55-128", "Performance", "Shared_Sram"),
            ("ethos-u55-64", "Size", "Shared_Sram"),
            ("ethos-u65-512", "Performance", "Dedicated_Sram"),
            ("ethos-u55-32", "Performance", "Shared_Sram"),
        ],
        strict=False,
    )
    for core in CORES
]


class Mutants:
    def __init__(self, entry, folder):
        self.case, self.path = entry.case, folder / "mutant.tflite"
        self.original = CompiledFile.read(entry.compiled().read_bytes())
        self.rng = random.Random(entry.name)
        self.outputs = cli.run(entry.compiled(), entry.case.inputs)

    def changes_result(self, data):
        self.path.write_bytes(data)
        outputs = outputs_or_none(self.path, self.case)
        return outputs is None or bool(difference(outputs, self.outputs))

    def is_reported(self, mutant, *flags):
        self.path.write_bytes(mutant.data)
        return bool(rules_broken(self.path, *flags))


@pytest.fixture(params=MUTATED, ids=lambda entry: entry.name)
def mutants(request, tmp_path):
    return Mutants(request.param, tmp_path)


def test_a_dropped_wait_is_reported_if_a_slow_queue_then_changes_the_result(mutants):
    def races(file):
        return any(mutants.changes_result(file.with_queue_stalled(queue)) for queue in (DMA_WAIT, KERNEL_WAIT))

    assert not races(mutants.original)
    needed = [(name, file) for name, file in dropped_waits(mutants.original, 6, mutants.rng) if races(file)]
    assert needed
    assert not [name for name, file in needed if not mutants.is_reported(file)]


def test_a_moved_address_is_reported_if_it_changes_the_result(mutants):
    moves = moved_addresses(mutants.original, 25, mutants.rng)
    harmful = [(name, file) for name, file in moves if mutants.changes_result(file.data)]
    # Some are sound streams for another model, which only the source can tell.
    sound = [(name, file) for name, file in harmful if not mutants.is_reported(file)]
    assert len(sound) <= len(harmful) / 5
    assert not [name for name, file in sound if not mutants.is_reported(file, "--source", mutants.case.model)]


def test_an_enlarged_block_is_reported_if_it_overflows_or_changes_the_result(mutants):
    blocks = enlarged_blocks(mutants.original, 12, mutants.rng)
    harmful = [
        (name, file) for name, file in blocks if file.overflows_accumulators() or mutants.changes_result(file.data)
    ]
    assert harmful
    for name, file in harmful:
        flags = [] if file.overflows_accumulators() else ["--source", mutants.case.model]
        assert mutants.is_reported(file, *flags), name


def test_a_tensor_that_two_streams_fill_in(tmp_path):
    model = ModelBuilder()
    graph = model.main
    x = add_dense(graph, add_input(graph))
    real, negated, y = graph.tensor(x.shape, "float32"), graph.tensor(x.shape, "float32"), add_like(graph, x)
    graph.operator("DEQUANTIZE", [x], [real])
    graph.operator("NEG", [real], [negated])
    graph.operator("QUANTIZE", [negated], [y])
    both = graph.tensor([1, 2, WIDTH], "int8", x.scale, x.zero_point)
    constant = graph.constant(sample_input(), x.scale, x.zero_point)
    graph.operator("PACK", [y, constant], [both], options("Pack", valuesCount=2, axis=1))
    graph.output(both)
    source = model.write(tmp_path / "model.tflite")
    path = compiled_by_vela(source, "ethos-u55-128")
    first, second = npu_operators(load_model(path))
    assert set(first.outputs) & set(second.outputs)
    assert not rules_broken(path)
    assert cli.report("compare", source, path)["ok"]


@pytest.mark.parametrize(("shape", "faults"), [([1, 60, 14, 8], []), ([1, 32, 64, 8], [("illegal-block", False)])])
def test_a_second_input_of_one_element_is_suspect_only_without_a_bank(shape, faults, tmp_path):
    model = ModelBuilder()
    graph = model.main
    x = graph.input(shape, "int8", 0.05)
    y = add_like(graph, x)
    graph.operator("MUL", [x, graph.input([1, 1, 1, 1], "int8", 0.01)], [y], options("Mul"))
    graph.output(y)
    path = compiled_by_vela(model.write(tmp_path / "model.tflite"), "ethos-u55-32")
    found = json.loads(cli.call("check", path, "--json").stdout)["faults"]
    assert [(fault["rule"], fault["certain"]) for fault in found] == faults


@pytest.mark.parametrize("case", select("trained_lstm_int8"))
def test_state_that_an_npz_lists_for_each_time_step_is_no_overlap(case):
    assert not rules_broken(compiled_by_vela(case.model, "ethos-u55-128", "--output-format", "raw"))


@pytest.mark.parametrize("case", select("kws_int8"))
def test_an_estimate_for_a_memory_mode_that_the_file_cannot_run_in_warns(case):
    entry = Entry(case, "regor", "ethos-u65-256", "Performance", "Dedicated_Sram")

    def warns(mode):
        warnings = cli.report("estimate", entry.compiled(), *entry.memory_flags[:-1], mode)["warnings"]
        return any("needs a dedicated SRAM" in warning for warning in warnings)

    assert warns("Shared_Sram")
    assert not warns("Dedicated_Sram")


def test_a_compiled_file_is_no_source(tmp_path):
    path = compiled_by_vela(dense_chain().write(tmp_path / "model.tflite"), "ethos-u55-128")
    with pytest.raises(cli.CommandFailed, match="--source takes a model before compilation"):
        cli.report("check", path, "--source", path)
