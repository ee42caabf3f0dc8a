"""Vela's compilations execute to the reference outputs, except where docs/numerics.md says why not."""

import numpy as np
import pytest

import cli
from arrays import assert_same, difference, distance
from corpus import select
from isolation import PeerFailed
from model_file import load_model, metadata, npu_operators, write_model
from sample_models import dense_chain, sample_input
from vela_compiler import compiled_by_vela
from vela_matrix import CORES, ENTRIES, Entry

UNWRITTEN = "is read, but holds no value"
EXTRA_AXIS = "the output has one more axis"
NO_FILE = "Vela fails"

# For a case and a core, the largest difference from the reference, or what happens instead.
DEPARTURES = {
    ("argmax_channel_int8", "legacy"): EXTRA_AXIS,
    ("argmax_channel_uint8", "legacy"): EXTRA_AXIS,
    ("argmax_int64_output_int8", "legacy"): EXTRA_AXIS,
    ("argmax_ties_int8", "legacy"): EXTRA_AXIS,
    ("concatenation_fused_relu_int8", "legacy"): NO_FILE,
    ("conv_asymmetric_weights_int8", "regor"): 38,
    ("conv_int32_bias_int16", "legacy"): 1,
    ("depthwise_asymmetric_weights_int8", "regor"): 11,
    ("fully_connected_rounding_uint8", "legacy"): 1,
    ("fully_connected_rounding_uint8", "regor"): 1,
    ("logistic_near_tie_int8", "legacy"): 1,
    ("logistic_near_tie_int8", "regor"): 1,
    ("mul_max_large_alpha_int8", "legacy"): 49,
    ("mul_max_negative_alpha_int8", "legacy"): 72,
    ("pack_axis1_int16", "legacy"): UNWRITTEN,
    ("pack_negative_axis_int8", "legacy"): UNWRITTEN,
    ("prelu_per_channel_uint8", "regor"): NO_FILE,
    ("random_09_uint8", "regor"): 228,
    ("random_14_uint8", "regor"): 191,
    ("relu_rescaled_int16", "legacy"): 1,
    ("relu_rescaled_int16", "regor"): 1,
    ("slice_to_end_int8", "legacy"): NO_FILE,
    ("squared_difference_broadcast_int8", "legacy"): UNWRITTEN,
    ("strided_slice_new_axis_int8", "legacy"): 240,
    ("strided_slice_new_axis_int8", "regor"): UNWRITTEN,
    ("transpose_to_nchw_uint8", "regor"): 255,
    ("unpack_negative_axis_int16", "legacy"): UNWRITTEN,
    ("unpack_negative_axis_int8", "legacy"): UNWRITTEN,
}
# The same, for those that depend on the accelerator.
DEPARTURES_ON = {
    ("random_04_uint8", "legacy", "ethos-u55-32"): 229,
    ("random_04_uint8", "legacy", "ethos-u55-64"): 229,
}


def departure(entry):
    """None if the outputs are the reference's."""
    try:
        outputs = cli.run(entry.compiled(), entry.case.inputs)
    except PeerFailed:
        return NO_FILE
    except cli.CommandFailed as error:
        return UNWRITTEN if UNWRITTEN in str(error) else str(error)
    expected = entry.case.expected
    if [output.shape for output in outputs] == [(*values.shape, 1) for values in expected]:
        assert_same([output[..., 0] for output in outputs], expected)
        return EXTRA_AXIS
    assert [(output.dtype, output.shape) for output in outputs] == [(values.dtype, values.shape) for values in expected]
    return distance(outputs, expected) if difference(outputs, expected) else None


def listed_departure(entry):
    key = (entry.case.name, entry.core)
    return DEPARTURES.get(key, DEPARTURES_ON.get((*key, entry.accelerator)))


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if not entry.case.has_custom_operators])
def test_the_sample_gives_the_reference_outputs_or_a_listed_departure(entry):
    assert departure(entry) == listed_departure(entry)


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("case", select(*sorted({key[0] for key in [*DEPARTURES, *DEPARTURES_ON]})))
def test_no_departure_vanishes_or_changes(case, core):
    entry = Entry(case, core, "ethos-u55-32", "Performance", "Shared_Sram")
    assert departure(entry) == listed_departure(entry)


SEPARATE_IO = ("--separate-io-regions", "--cop-format", "COP2")


@pytest.mark.parametrize("accelerator", ["ethos-u55-128", "ethos-u65-512"])
@pytest.mark.parametrize("case", select("add_broadcast_both_int8", "mixed_*", "split_*", "kws_int8"))
def test_separate_input_and_output_regions(case, accelerator):
    assert_same(cli.run(compiled_by_vela(case.model, accelerator, *SEPARATE_IO), case.inputs), case.expected)


def with_offset(compiled, tensor, offset, path):
    model = load_model(compiled)
    [entry] = [entry for entry in model.metadata if entry.name == b"OfflineMemoryAllocation"]
    plan = offsets_of(model).copy()
    plan[3 + tensor] = offset
    model.buffers[entry.buffer].data = plan.view(np.uint8)
    path.write_bytes(write_model(model))
    return path


def offsets_of(model):
    return np.frombuffer(dict(metadata(model))["OfflineMemoryAllocation"], np.int32)


def test_an_output_planned_over_the_input_gives_the_inputs_bytes_as_a_board_would(tmp_path):
    source = dense_chain()
    source.main.table.operators.pop()
    source.main.table.outputs = source.main.table.operators[0].outputs
    compiled = compiled_by_vela(source.write(tmp_path / "model.tflite"), "ethos-u55-128")
    model = load_model(compiled)
    [operator] = npu_operators(model)
    moved = with_offset(compiled, operator.outputs[0], offsets_of(model)[3 + operator.inputs[4]], tmp_path / "moved")
    assert difference(cli.run(compiled, [sample_input()]), [sample_input()])
    assert_same(cli.run(moved, [sample_input()]), [sample_input()])


def test_an_input_planned_elsewhere_leaves_the_stream_reading_unwritten_bytes(tmp_path):
    compiled = compiled_by_vela(dense_chain().write(tmp_path / "model.tflite"), "ethos-u55-128")
    [operator] = npu_operators(load_model(compiled))
    moved = with_offset(compiled, operator.inputs[4], 1 << 16, tmp_path / "moved")
    with pytest.raises(cli.CommandFailed, match=f"command at 0x.*{UNWRITTEN}"):
        cli.run(moved, [sample_input()])
