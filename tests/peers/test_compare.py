"""What compare, info, estimate, tables and disassemble make of Vela's files, which carry no debug information."""

import json

import numpy as np
import pytest

import cli
from arrays import difference
from corpus import select
from model_file import buffer_bytes, constant_values, load_model, npu_operators, operator_names, write_model
from vela_compiler import compiled_by_vela

ACCELERATOR = "ethos-u55-128"
WEIGHTED = {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}
SIZE = ("--optimise", "Size")
LEGACY = ("--debug-force-legacy-core",)


def compare(first, second, *flags):
    result = cli.call("compare", first, second, *flags, "--json")
    reply = json.loads(result.stdout)
    assert result.returncode == (0 if reply["ok"] else 1)
    return reply


def weighted_operators(source):
    model = load_model(source)
    graph = model.subgraphs[0]
    return {
        index: [constant_values(model, graph.tensors[tensor]) for tensor in graph.operators[index].inputs[1:]]
        for index, name in enumerate(operator_names(model))
        if name in WEIGHTED
    }


def live_channels(case):
    """For each operator, its channels, those that are least often clamped first. A dead one would hide a change."""
    tensors = cli.trace(case.model, case.inputs).tensors
    outputs = [tensors[operator.outputs[0]] for operator in load_model(case.model).subgraphs[0].operators]
    free = [((values > values.min()) & (values < 127)).reshape(-1, values.shape[-1]).sum(0) for values in outputs]
    return [np.argsort(-counts, kind="stable") for counts in free]


def with_bias_altered(compiled, biases, channels, output):
    """Moves one bias by about eight output steps. Its record is found by its bytes alone, so npuscope has no say."""
    model = load_model(compiled)
    buffer = model.subgraphs[0].tensors[npu_operators(model)[0].inputs[1]].buffer
    constants = buffer_bytes(model, buffer)
    for channel in channels:
        stored = int(biases[channel]).to_bytes(5, "little", signed=True)
        if constants.count(stored) == 1:
            start = constants.index(stored)
            multiplier = int.from_bytes(constants[start + 5 : start + 9], "little") / 2 ** constants[start + 9]
            altered = (int(biases[channel]) + round(8 / multiplier)).to_bytes(5, "little", signed=True)
            model.buffers[buffer].data = np.frombuffer(constants.replace(stored, altered), np.uint8)
            output.write_bytes(write_model(model))
            return int(channel)
    raise LookupError("no bias of the layer is unique in the file")


def labels(reply):
    return [[source["index"] for source in layer["sources"]] for layer in reply["layers"]]


def assert_names_altered_layers(case, compiled, which, folder):
    inputs = cli.input_flags(case.inputs, folder)
    right = compare(case.model, compiled, *inputs)
    assert right["ok"]
    channels = live_channels(case)
    for index, (_, biases) in list(weighted_operators(case.model).items())[which]:
        channel = with_bias_altered(compiled, biases, channels[index], folder / "altered.tflite")
        reply = compare(case.model, folder / "altered.tflite", *inputs)
        [found] = reply["differences"]
        assert found["operator"]["index"] == index
        assert found["element"][-1] == channel
        assert found["offset"] in reply["layers"][found["layer"]]["offsets"]
        assert labels(reply) == labels(right)


@pytest.mark.parametrize("flags", [(), SIZE], ids=["performance", "size"])
@pytest.mark.parametrize("case", select("mobilenet_v2_224_int8"))
def test_names_the_layer_of_an_altered_bias(case, flags, tmp_path):
    assert_names_altered_layers(case, compiled_by_vela(case.model, ACCELERATOR, *flags), slice(4, None, 26), tmp_path)


@pytest.mark.parametrize("case", select("kws_int8", "resnet8_int8", "mixed_long_cascade_int8"))
def test_names_each_layer_in_turn(case, tmp_path):
    assert_names_altered_layers(case, compiled_by_vela(case.model, ACCELERATOR, *SIZE), slice(None), tmp_path)


@pytest.mark.parametrize("case", select("transpose_to_nchw_uint8", "strided_slice_new_axis_int8"))
def test_finds_velas_faults(case):
    reply = compare(case.model, compiled_by_vela(case.model, ACCELERATOR))
    assert not reply["ok"]
    assert (reply.get("fault") or reply["first_difference"])["operator"][
        "operator"
    ] == f"tfl.{case.operators[0].lower()}"


@pytest.mark.parametrize("case", select("random_14_uint8"))
def test_blames_a_wrong_transpose_and_not_what_reads_it(case):
    reply = compare(case.model, compiled_by_vela(case.model, ACCELERATOR))
    assert [found["operator"]["operator"] for found in reply["differences"]] == ["tfl.transpose"]


@pytest.mark.parametrize("case", select("mixed_*_int8", "random_0[0-3]_*", "trained_lstm_int8", "mul_same_shape_int16"))
def test_objects_exactly_where_the_outputs_are_wrong(case, compiled, tmp_path):
    for file in [compiled_by_vela(case.model, ACCELERATOR), compiled(case.model).path]:
        reply = compare(case.model, file, *cli.input_flags(case.inputs, tmp_path))
        assert reply["ok"] == (not difference(cli.run(file, case.inputs), case.expected))
        assert all(labels(reply))


@pytest.mark.parametrize("flags", [SIZE, SIZE + LEGACY], ids=["regor", "legacy"])
@pytest.mark.parametrize("case", select("mixed_long_cascade_int8"))
def test_the_stripes_of_a_cascade_make_whole_layers(case, flags):
    graph = load_model(case.model).subgraphs[0]
    layers = cli.report("info", compiled_by_vela(case.model, ACCELERATOR, *flags))["layers"]
    assert max(layer["kernels"] for layer in layers) > 10
    assert [layer["outputs"][0]["shape"] for layer in layers] == [
        list(graph.tensors[operator.outputs[0]].shape) for operator in graph.operators
    ]
    assert [layer["inputs"] for layer in layers[1:]] == [[layer["outputs"][0]["index"]] for layer in layers[:-1]]


@pytest.mark.parametrize("flags", [(), ("--separate-io-regions", "--cop-format", "COP2")], ids=["arena", "separate"])
@pytest.mark.parametrize("case", select("mixed_cpu_branch_int8"))
def test_a_branch_is_followed_past_the_cpu(case, flags):
    *_, add = layers = cli.report("info", compiled_by_vela(case.model, ACCELERATOR, *flags))["layers"]
    writers = {layer["outputs"][0]["index"]: layer["operation"].split()[0] for layer in layers}
    assert sorted(writers[tensor] for tensor in add["inputs"]) == ["DEPTHWISE", "tfl.gather"]


@pytest.mark.parametrize("accelerator", [ACCELERATOR, "ethos-u65-512"])
@pytest.mark.parametrize("case", select("vww_int8"))
def test_decoded_weights_are_the_sources(case, accelerator, tmp_path):
    compiled = compiled_by_vela(case.model, accelerator)
    reply = cli.report("disassemble", compiled, "--source", case.model, "--weights", tmp_path)
    files = {entry["layer"]["source"]["index"]: entry for entry in reply["weights"]}
    # Vela rearranges the first convolution, which has a stride and few channels.
    for index, (weights, biases) in list(weighted_operators(case.model).items())[1:]:
        assert np.array_equal(np.load(files[index]["weights"]).reshape(weights.shape), weights)
        assert np.array_equal(np.load(files[index]["biases"]), biases)


@pytest.mark.parametrize("case", select("mixed_long_cascade_int8", "mixed_cpu_branch_int8"))
def test_costs_add_up(case):
    compiled = compiled_by_vela(case.model, ACCELERATOR, *SIZE)
    for arguments in [[compiled], [compiled, "--source", case.model], [case.model]]:
        reply = cli.report("estimate", *arguments)
        assert sum(layer["cycles"] for layer in reply["layers"]) == reply["cycles"] > 0
        assert sum(operation["cycles"] for operation in reply["operations"]) == reply["cycles"]
        assert all(sum(layer["cycles_by_limit"].values()) == layer["cycles"] for layer in reply["layers"])
        assert len(reply["not_costed"]) == reply["cpu_operators"]


@pytest.mark.parametrize("case", select("mixed_long_cascade_int8"))
def test_an_offset_leads_to_the_users_operator(case):
    compiled = compiled_by_vela(case.model, ACCELERATOR, *SIZE)
    jobs = cli.report("disassemble", compiled)["streams"][0]["jobs"]
    pool = [job for job in jobs if job["summary"].startswith("MAX_POOL")][-1]
    [found] = cli.report("disassemble", compiled, "--at", pool["offset"] - 4, "--source", case.model)["at"]
    assert found["layer"]["source"]["operator"] == "tfl.max_pool_2d"


@pytest.mark.parametrize("case", select("logistic_table_int8", "tanh_table_uint8", "exp_table_int16"))
def test_a_loaded_table_is_measured_against_float(case):
    [theirs] = cli.report("tables", compiled_by_vela(case.model, ACCELERATOR), "--source", case.model)["tables"]
    [ours] = cli.report("tables", case.model)["tables"]
    assert len(theirs["values"]) in (256, 513)
    assert theirs["function"] == ours["function"]
    assert theirs["largest_error"] == pytest.approx(ours["largest_error"], rel=0.1)
