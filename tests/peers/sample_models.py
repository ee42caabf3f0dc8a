"""Small models that need no corpus."""

import numpy as np

from arrays import Array
from model_builder import GraphBuilder, ModelBuilder, Tensor, options

WIDTH = 8


def sample_input(seed: int = 0) -> Array:
    return np.random.default_rng(seed).integers(-128, 128, (1, WIDTH), np.int8)


def add_input(graph: GraphBuilder) -> Tensor:
    return graph.input([1, WIDTH], "int8", 0.05, 3)


def add_like(graph: GraphBuilder, x: Tensor) -> Tensor:
    return graph.tensor(x.shape, x.dtype, x.scale or None, x.zero_point)


def add_dense(graph: GraphBuilder, x: Tensor) -> Tensor:
    random = np.random.default_rng(len(graph.table.tensors))
    weights = graph.constant(random.integers(-127, 128, (WIDTH, WIDTH), np.int8), 0.004)
    bias = graph.constant(random.integers(-999, 999, WIDTH, np.int32), x.scale * weights.scale)
    y = add_like(graph, x)
    graph.operator("FULLY_CONNECTED", [x, weights, bias], [y], options("FullyConnected"))
    return y


def dense_chain() -> ModelBuilder:
    model = ModelBuilder()
    graph = model.main
    graph.output(add_dense(graph, add_dense(graph, add_input(graph))))
    return model


def with_if() -> ModelBuilder:
    """Takes the branch by its second input."""
    model = ModelBuilder()
    graph, branches = model.main, [model.subgraph("then"), model.subgraph("else")]
    branches[0].output(add_dense(branches[0], add_input(branches[0])))
    branches[1].output(add_dense(branches[1], add_dense(branches[1], add_input(branches[1]))))
    x = add_dense(graph, add_input(graph))
    y = add_like(graph, x)
    graph.operator("IF", [graph.input([1], "bool"), x], [y], options("If", thenSubgraphIndex=1, elseSubgraphIndex=2))
    graph.output(add_dense(graph, y))
    return model


def with_while() -> ModelBuilder:
    """Counts its second input up to 3."""
    model = ModelBuilder()
    graph, condition, body = model.main, model.subgraph("condition"), model.subgraph("body")
    add_input(condition)
    goes_on = condition.tensor([1], "bool")
    condition.operator("LESS", [condition.input([1], "int32"), condition.integers([3])], [goes_on])
    condition.output(goes_on)

    next_x, next_count = add_dense(body, add_input(body)), body.tensor([1], "int32")
    body.operator("ADD", [body.input([1], "int32"), body.integers([1])], [next_count], options("Add"))
    body.output(next_x, next_count)

    state = [add_dense(graph, add_input(graph)), graph.input([1], "int32")]
    final = [add_like(graph, tensor) for tensor in state]
    graph.operator("WHILE", state, final, options("While", condSubgraphIndex=1, bodySubgraphIndex=2))
    graph.output(add_dense(graph, final[0]), final[1])
    return model


def with_resource_variable() -> ModelBuilder:
    """Adds each frame to a total, which CALL_ONCE starts."""

    def add_handle(graph: GraphBuilder) -> Tensor:
        handle = graph.tensor([], "resource")
        graph.operator("VAR_HANDLE", [], [handle], options("VarHandle", container="", sharedName="total"))
        return handle

    model = ModelBuilder()
    graph, start = model.main, model.subgraph("start")
    start.operator("ASSIGN_VARIABLE", [add_handle(start), start.constant(sample_input(9) // 4, 0.05, 3)], [])

    graph.operator("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    handle, x = add_handle(graph), add_dense(graph, add_input(graph))
    before, after = add_like(graph, x), add_like(graph, x)
    graph.operator("READ_VARIABLE", [handle], [before])
    graph.operator("ADD", [x, before], [after], options("Add"))
    graph.operator("ASSIGN_VARIABLE", [handle, after], [])
    graph.output(add_dense(graph, after))
    return model
