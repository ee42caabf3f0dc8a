"""Models that remember or branch: recurrent layers, resource variables and control flow, over several frames."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import cli
import corpus
from arrays import Array, assert_same
from model_builder import GraphBuilder, ModelBuilder, Tensor, options
from model_file import element_type, operator_names, read_model
from runtimes import micro_sequence
from vela_compiler import compiled_by_vela

LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
FRAMES = 4
TANH = 4


def seeded(shape: tuple[int, ...], dtype: str, seed: int, spread: float = 1) -> Array:
    random = np.random.default_rng(seed)
    if dtype == "float32":
        return random.uniform(-spread, spread, shape).astype(dtype)
    return np.round(random.uniform(-spread, spread, shape) * min(np.iinfo(dtype).max, 32767)).astype(dtype)


def sequence_for(model: Path) -> list[Array]:
    """For each input, its values with the frames along a first axis."""
    graph = read_model(model.read_bytes()).subgraphs[0]
    tensors = [graph.tensors[index] for index in graph.inputs]
    return [seeded((FRAMES, *tensor.shape), element_type(tensor).name, seed) for seed, tensor in enumerate(tensors)]


def in_micro(model: Path, sequence: list[Array]) -> list[Array]:
    frames = micro_sequence(model.read_bytes(), list(zip(*sequence, strict=True)))
    return [np.stack(output) for output in zip(*frames, strict=True)]


def check_everywhere(source: Path, folder: Path, *flags: str) -> list[str]:
    """Holds each form of the model to TFLite Micro, and returns the compiled file's operators."""
    sequence = sequence_for(source)
    expected = in_micro(source, sequence)
    assert_same(cli.run(source, sequence, "--sequence"), expected, "the source")
    for step in ["lower-lstm", "plan-storage", "allocate"]:
        assert_same(cli.run(source, sequence, "--sequence", "--after", step, *flags), expected, step)
    compiled, untouched = folder / "compiled.tflite", folder / "untouched.tflite"
    cli.compile_to(source, compiled, *flags)
    assert_same(cli.run(compiled, sequence, "--sequence"), expected, "the compiled file")
    verdict = cli.report("verify", source, *flags)
    assert verdict["exact"]
    assert not verdict["not_checked"]

    cli.compile_to(source, untouched, "--ignore-ops", ",".join(set(operator_names(read_model(source.read_bytes())))))
    assert_same(cli.run(untouched, sequence, "--sequence"), expected, "all on the CPU")
    assert_same(in_micro(untouched, sequence), expected, "all on the CPU, in TFLite Micro")
    return operator_names(read_model(compiled.read_bytes()))


def like(graph: GraphBuilder, tensor: Tensor, shape: tuple[int, ...] | None = None) -> Tensor:
    return graph.tensor(tensor.shape if shape is None else shape, tensor.dtype, tensor.scale or None, tensor.zero_point)


def add(graph: GraphBuilder, a: Tensor, b: Tensor, name: str = "Add") -> Tensor:
    result = like(graph, a)
    graph.operator(name.upper(), [a, b], [result], options(name))
    return result


def lstm_states(graph: GraphBuilder, dtype: str, shape: list[int], cell_scale: float = 2**-11) -> list[Tensor]:
    if dtype == "float32":
        return [graph.tensor(shape, dtype, variable=True) for _ in range(2)]
    hidden = (0.007, -9) if dtype == "int8" else (2.9e-5, 0)
    return [graph.tensor(shape, dtype, *hidden, variable=True), graph.tensor(shape, "int16", cell_scale, variable=True)]


def lstm(graph: GraphBuilder, x: Tensor, states: list[Tensor], *, time_major: bool = False, clip: float = 0) -> Tensor:
    units = states[0].shape[1]
    is_float = x.dtype == "float32"

    def weights(seed: int, width: int) -> Tensor:
        values = seeded((units, width), "float32" if is_float else "int8", seed)
        return graph.constant(values, None if is_float else 0.004 + 0.0013 * seed)

    def bias(seed: int) -> Tensor:
        dtype = {"float32": "float32", "int8": "int32", "int16": "int64"}[x.dtype]
        return graph.constant(seeded((units,), dtype, seed, 1 if is_float else 0.2), None if is_float else 1e-4)

    inputs = [x, *(weights(gate, x.shape[2]) for gate in range(4)), *(weights(4 + gate, units) for gate in range(4))]
    output = like(graph, states[0], (*x.shape[:2], units))
    graph.operator(
        LSTM,
        [*inputs, *[None] * 3, *map(bias, range(4)), None, None, *states, *[None] * 4],
        [output],
        options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, cellClip=clip, timeMajor=time_major),
    )
    return output


def sequence_input(graph: GraphBuilder, dtype: str, shape: list[int]) -> Tensor:
    return graph.input(shape, dtype, *{"float32": (), "int8": (0.03, 11), "int16": (1.1e-4, 0)}[dtype])


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
@pytest.mark.parametrize(
    ("shape", "units", "time_major", "clip", "cell_scale", "accelerator"),
    [
        ([1, 1, 7], 5, False, 0, 2**-12, "ethos-u55-32"),
        ([3, 5, 9], 17, False, 0.8, 2**-15, "ethos-u55-128"),
        ([5, 3, 9], 17, True, 10, 2**-9, "ethos-u65-512"),
        ([2, 35, 40], 64, False, 0, 2**-14, "ethos-u55-256"),
        ([6, 1, 3], 1, True, 0, 0.0003, "ethos-u55-64"),
    ],
)
def test_lstm(
    dtype: str,
    shape: list[int],
    units: int,
    time_major: bool,
    clip: float,
    cell_scale: float,
    accelerator: str,
    tmp_path: Path,
) -> None:
    model = ModelBuilder()
    states = lstm_states(model.main, dtype, [shape[time_major], units], cell_scale)
    x = sequence_input(model.main, dtype, shape)
    model.main.output(lstm(model.main, x, states, time_major=time_major, clip=clip))
    operators = check_everywhere(model.write(tmp_path / "lstm.tflite"), tmp_path, *cli.target(accelerator))
    assert operators == [LSTM if dtype == "float32" else "ethos-u"]


@pytest.mark.parametrize("case", corpus.select("trained_lstm_int8", "dtln_noise_suppression"))
def test_trained_lstm(case: corpus.Case, tmp_path: Path) -> None:
    assert check_everywhere(case.model, tmp_path) == ["ethos-u"]
    assert LSTM in check_everywhere(case.model, tmp_path, "--ignore-ops", LSTM)


@pytest.mark.parametrize("case", corpus.select("trained_lstm_int8", "dtln_noise_suppression"))
def test_state_carries_over_in_velas_file(case: corpus.Case) -> None:
    sequence = sequence_for(case.model)
    compiled = compiled_by_vela(case.model, "ethos-u55-128")
    assert_same(cli.run(compiled, sequence, "--sequence"), in_micro(case.model, sequence))


def test_state_carries_over_where_the_file_plans_it(tmp_path: Path) -> None:
    model = ModelBuilder()
    graph = model.main
    states = lstm_states(graph, "int8", [1, 6])
    graph.output(lstm(graph, sequence_input(graph, "int8", [1, 3, 4]), states))
    count = len(graph.table.tensors)
    model.metadata("OfflineMemoryAllocation", np.array([0, 1, count, 0, 16, *[-1] * (count - 2)], "int32").tobytes())
    assert check_everywhere(model.write(tmp_path / "model.tflite"), tmp_path) == ["ethos-u"]


def test_states_are_saved_after_the_last_cpu_operator(tmp_path: Path) -> None:
    """TFLite Micro may put that operator's scratch buffer anywhere in the arena that no later operator names."""
    model = ModelBuilder()
    graph = model.main
    y = lstm(graph, sequence_input(graph, "int8", [1, 3, 4]), lstm_states(graph, "int8", [1, 6]))
    total = like(graph, y)
    graph.operator("ADD_N", [y, y], [total])
    graph.output(total)
    assert check_everywhere(model.write(tmp_path / "model.tflite"), tmp_path) == ["ethos-u", "ADD_N", "ethos-u"]


def test_layers_that_share_a_state_stay_on_the_cpu(tmp_path: Path) -> None:
    model = ModelBuilder()
    graph = model.main
    states = lstm_states(graph, "int8", [1, 6])
    before = add(graph, states[0], states[0])
    y = lstm(graph, lstm(graph, sequence_input(graph, "int8", [1, 3, 4]), states), states)
    graph.output(y, before, add(graph, states[0], before))
    assert check_everywhere(model.write(tmp_path / "model.tflite"), tmp_path) == ["ADD", LSTM, LSTM, "ADD"]


@pytest.mark.parametrize("memory_type", ["int8", "int16", "float32"])
def test_svdf(memory_type: str, tmp_path: Path) -> None:
    model = ModelBuilder()
    graph = model.main
    is_float = memory_type == "float32"
    dtype = "float32" if is_float else "int8"
    fine = 1 / 256 if memory_type == "int16" else 1

    def scale(value: float) -> float | None:
        return None if is_float else value

    x = sequence_input(graph, dtype, [2, 9])
    inputs = [
        add(graph, x, x),
        graph.constant(seeded((12, 9), dtype, 1), scale(0.004)),
        graph.constant(seeded((12, 3), memory_type, 2, 0.4), scale(0.01 * fine)),
        graph.constant(seeded((6,), "float32" if is_float else "int32", 3, 0.1), scale(0.0004 * fine * fine)),
        graph.tensor([2, 36], memory_type, scale(0.04 * fine), 5 if memory_type == "int8" else 0, variable=True),
    ]
    y = graph.tensor([2, 6], dtype, scale(0.05), -3)
    graph.operator("SVDF", inputs, [y], options("SVDF", rank=2, fusedActivationFunction=1))
    graph.output(add(graph, y, y))
    assert "SVDF" in check_everywhere(model.write(tmp_path / "svdf.tflite"), tmp_path)


def handle(graph: GraphBuilder, name: str) -> Tensor:
    result = graph.tensor([], "resource")
    graph.operator("VAR_HANDLE", [], [result], options("VarHandle", container="", sharedName=name))
    return result


@pytest.mark.parametrize("initialised", [True, False])
def test_resource_variables(initialised: bool, tmp_path: Path) -> None:
    model = ModelBuilder()
    graph = model.main
    x = graph.input([1, 8], "int8", 0.1, -5)
    names = ["last", "before last"]
    if initialised:
        start = model.subgraph("start")
        for seed, name in enumerate(names):
            first = start.constant(seeded(x.shape, "int8", seed), x.scale, x.zero_point)
            start.operator("ASSIGN_VARIABLE", [handle(start, name), first], [])
        graph.operator("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=start.index))
    for name in names:
        variable, old = handle(graph, name), like(graph, x)
        graph.operator("READ_VARIABLE", [variable], [old])
        graph.operator("ASSIGN_VARIABLE", [variable, add(graph, x, old, "Sub")], [])
        x = add(graph, old, x)
    graph.output(x)
    assert "ethos-u" in check_everywhere(model.write(tmp_path / "variables.tflite"), tmp_path)


def compare(graph: GraphBuilder, name: str, a: Tensor, b: Tensor) -> Tensor:
    result = graph.tensor(a.shape, "bool")
    graph.operator(name, [a, b], [result])
    return result


def function(model: ModelBuilder, inputs: list[Tensor], body: Callable[..., list[Tensor]]) -> int:
    graph = model.subgraph("function")
    own = [graph.input(tensor.shape, tensor.dtype, tensor.scale or None, tensor.zero_point) for tensor in inputs]
    graph.output(*body(graph, *own))
    return graph.index


def test_if_with_a_state_in_one_branch(tmp_path: Path) -> None:
    model = ModelBuilder()
    graph = model.main
    x = graph.input([1, 2, 6], "int8", 0.007, -9)
    level = graph.input([1], "float32")
    for _ in range(20):
        x = add(graph, x, x, "Mul")
    condition = compare(graph, "GREATER", level, graph.constant(np.zeros(1, "float32")))
    recurrent = function(model, [x], lambda own, value: [lstm(own, value, lstm_states(own, "int8", [1, 6]))])
    plain = function(model, [x], lambda own, value: [add(own, value, value)])
    y = like(graph, x)
    graph.operator("IF", [condition, x], [y], options("If", thenSubgraphIndex=recurrent, elseSubgraphIndex=plain))
    graph.output(add(graph, y, x, "Sub"))
    assert "ethos-u" in check_everywhere(model.write(tmp_path / "if.tflite"), tmp_path)


def loop(path: Path, step: int) -> Path:
    model = ModelBuilder()
    graph = model.main
    x = graph.input([1, 8], "int8", 0.01, 2)
    values = [graph.integers([0]), add(graph, x, x, "Mul"), x]
    condition = function(model, values, lambda own, count, *_: [compare(own, "LESS", count, own.integers([3]))])
    body = function(
        model, values, lambda own, count, a, b: [add(own, count, own.integers([step])), add(own, a, b, "Sub"), a]
    )
    results = [like(graph, value) for value in values]
    graph.operator("WHILE", values, results, options("While", condSubgraphIndex=condition, bodySubgraphIndex=body))
    graph.output(add(graph, results[1], x), results[0])
    return model.write(path)


def test_while(tmp_path: Path) -> None:
    assert "ethos-u" in check_everywhere(loop(tmp_path / "while.tflite", 1), tmp_path)


def test_a_loop_without_end_is_stopped(tmp_path: Path) -> None:
    with pytest.raises(cli.CommandFailed, match="may never end"):
        cli.run(loop(tmp_path / "while.tflite", 0), [np.zeros((1, 8), "int8")])
