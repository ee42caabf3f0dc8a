"""One seeded use of each TOSA operator, for each of its types, written as MLIR and as graph text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arrays import Array

STORAGE = {
    "bool": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i48": np.int64,
    "f32": np.float32,
    "shape": np.int64,
}
INTEGERS = ["i8", "i16", "i32"]
ACCUMULATORS = {"i8": "i32", "i16": "i48", "f32": "f32"}
ENUMERATIONS = {"mode": "resize_mode", "rounding_mode": "rounding_mode", "nan_mode": "nan_mode"}


def _mlir_type(element: str, shape: tuple[int, ...]) -> str:
    if element == "shape":
        return f"!tosa.shape<{shape[0]}>"
    return f"tensor<{''.join(f'{size}x' for size in shape)}{'i1' if element == 'bool' else element}>"


def _text_type(element: str, shape: tuple[int, ...]) -> str:
    return f"{'i64' if element == 'shape' else element}{list(shape)}"


@dataclass
class Operand:
    element: str
    values: Array
    is_constant: bool = False

    @property
    def mlir_type(self) -> str:
        return _mlir_type(self.element, self.values.shape)

    def mlir_constant(self) -> str:
        dense = f"dense<{str(self.values.tolist()).lower()}>"
        if self.element == "shape":
            return f'"tosa.const_shape"() <{{values = {dense} : tensor<{self.values.size}xindex>}}>'
        return f'"tosa.const"() <{{values = {dense} : {self.mlir_type}}}>'

    def text(self) -> str:
        declared = _text_type(self.element, self.values.shape)
        if not self.is_constant:
            return f"input : {declared}"
        return f"constant : {declared} = {(self.values + 0).tolist()}"


@dataclass
class Sample:
    operator: str
    operands: list[Operand]
    element: str
    shape: tuple[int, ...]
    attributes: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.operator}-{self.operands[0].element}-{self.element}"

    @property
    def mlir_type(self) -> str:
        return _mlir_type(self.element, self.shape)

    def mlir_attribute(self, name: str) -> str:
        value = self.attributes[name]
        if name in ENUMERATIONS:
            return f"#tosa.{ENUMERATIONS[name]}<{value.upper()}>"
        if isinstance(value, list):
            return f"array<{'i32' if name == 'perms' else 'i64'}: {str(value)[1:-1]}>"
        if isinstance(value, bool | str):
            return str(value).lower()
        return f"{value} : {'i32' if name == 'axis' else self.element}"


def as_mlir(samples: list[Sample]) -> str:
    arguments, lines = [], []
    for index, sample in enumerate(samples):
        names = [f"%x{index}_{place}" for place in range(len(sample.operands))]
        for name, operand in zip(names, sample.operands, strict=True):
            if operand.is_constant:
                lines.append(f"{name} = {operand.mlir_constant()} : () -> {operand.mlir_type}")
            else:
                arguments.append(f"{name}: {operand.mlir_type}")
        attributes = ", ".join(f"{name} = {sample.mlir_attribute(name)}" for name in sample.attributes)
        properties = f"<{{{attributes}}}> " if attributes else ""
        types = ", ".join(operand.mlir_type for operand in sample.operands)
        call = f'"tosa.{sample.operator}"({", ".join(names)})'
        lines.append(f"%y{index} = {call} {properties}: ({types}) -> {sample.mlir_type}")
    results = ", ".join(sample.mlir_type for sample in samples)
    lines.append(f"return {', '.join(f'%y{index}' for index in range(len(samples)))} : {results}")
    return "\n".join([f"func.func @main({', '.join(arguments)}) -> ({results}) {{", *lines, "}\n"])


def as_graph_text(samples: list[Sample]) -> str:
    lines = []
    for index, sample in enumerate(samples):
        names = [f"%x{index}_{place}" for place in range(len(sample.operands))]
        lines += [f"{name} = {operand.text()}" for name, operand in zip(names, sample.operands, strict=True)]
        attributes = ", ".join(f"{name} = {str(value).lower()}" for name, value in sample.attributes.items())
        braced = f"{{{attributes}}} " if attributes else ""
        result = _text_type(sample.element, sample.shape)
        lines.append(f"%y{index} = tosa.{sample.operator} {', '.join(names)} {braced}: {result}")
    return "\n".join([*lines, f"output {', '.join(f'%y{index}' for index in range(len(samples)))}\n"])


def inputs_of(samples: list[Sample]) -> list[Array]:
    return [operand.values for sample in samples for operand in sample.operands if not operand.is_constant]


def _constant(element: str, *values: float) -> Operand:
    return Operand(element, np.array(values, STORAGE[element]), is_constant=True)


def _shape(*values: int) -> Operand:
    return _constant("shape", *values)


def _zero(element: str, value: int) -> Operand:
    return _constant(element, value if element == "i8" else 0)


class Samples:
    """Each public method adds a group of operators."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.all: list[Sample] = []

    def _add(self, operator: str, operands: list[Operand], element: str, shape: tuple[int, ...], **given: Any) -> None:
        self.all.append(Sample(operator, operands, element, shape, given))

    def _data(self, element: str, *shape: int, bits: int = 0, positive: bool = False) -> Operand:
        if element == "bool":
            return Operand(element, np.asarray(self.random.random(shape) < 0.5))
        # Floats are quarters, so that sums are exact in any order.
        limit = 2 ** ((bits or (7 if element == "f32" else int(element[1:]))) - 1)
        values = self.random.integers(1 if positive else -limit, limit, shape)
        return Operand(element, np.asarray(values / 4 if element == "f32" else values, STORAGE[element]))

    def _with_specials(self, *shape: int) -> Operand:
        choices = np.array([np.nan, np.nan, -np.inf, -np.inf, np.inf, -1, 2, 3], np.float32)
        return Operand("f32", self.random.choice(choices, shape))

    def weighted(self) -> None:
        for element, wide in ACCUMULATORS.items():
            weight = "f32" if element == "f32" else "i8"
            flat = {"pad": [1, 2, 0, 1], "stride": [2, 1], "dilation": [1, 2]}
            deep = {"pad": [2, 1, 0, 1, 1, 0], "stride": [2, 1, 2], "dilation": [2, 1, 1]}
            spread = {"out_pad": [-1, 2, 1, -1], "stride": [2, 3]}
            for operator, source, kernel, biases, result, attributes in [
                ("conv2d", (2, 6, 5, 3), (4, 3, 2, 3), 1, (2, 4, 4, 4), flat),
                ("depthwise_conv2d", (2, 6, 5, 3), (3, 2, 3, 2), 6, (2, 4, 4, 6), flat),
                ("conv3d", (2, 4, 3, 6, 2), (3, 2, 2, 3, 2), 3, (2, 3, 3, 3, 3), deep),
                ("transpose_conv2d", (2, 3, 4, 3), (5, 3, 2, 3), 5, (2, 8, 11, 5), spread),
            ]:
                bias = self._data(wide, biases, bits={"i32": 20, "i48": 40, "f32": 7}[wide])
                bias.is_constant = True
                operands = [self._data(element, *source), self._data(weight, *kernel), bias]
                operands += [_zero(element, -128), _zero(weight, 127)]
                self._add(operator, operands, wide, result, acc_type=wide, **attributes)
            factors = [
                self._data(element, 2, 3, 9),
                self._data(element, 2, 9, 4),
                _zero(element, 5),
                _zero(element, -9),
            ]
            self._add("matmul", factors, wide, (2, 3, 4))

    def windows(self) -> None:
        window = {"kernel": [3, 4], "stride": [2, 1], "pad": [2, 1, 0, 3]}
        for element, wide in ACCUMULATORS.items():
            source = self._data(element, 2, 8, 7, 5)
            operands = [source, _zero(element, -20), _zero(element, 70)]
            self._add("avg_pool2d", operands, element, (2, 5, 7, 5), acc_type=wide.replace("48", "32"), **window)
            self._add("max_pool2d", [source], element, (2, 5, 7, 5), **window)
            for scale, offset, border, shape in [
                ((4, 2, 8, 3), (-1, -8), (1, 7), (2, 16, 22, 5)),
                ((2, 3, 1, 2), (1, 0), (-1, 0), (2, 5, 4, 5)),
            ]:
                operands = [source, _shape(*scale), _shape(*offset), _shape(*border)]
                self._add("resize", operands, wide, shape, mode="bilinear")
                self._add("resize", operands, element, shape, mode="nearest_neighbor")

    def elementwise(self) -> None:
        wide = (2, 3, 2, 2, 3, 2)
        for element in ["i32", "f32"]:
            pair = [self._data(element, 2, 1, 2, 1, 3, 2, bits=3), self._data(element, 1, 3, 2, 2, 1, 2, bits=3)]
            for operator in ["equal", "greater", "greater_equal"]:
                self._add(operator, pair, "bool", wide)
            for operator in ["add", "sub", "maximum", "minimum"]:
                self._add(operator, pair, element, wide)
            self._add("sub", [self._data(element, bits=9), self._data(element, bits=9)], element, ())
            self._add("mul", [*pair, _constant("i8", 0)], element, wide)
            self._add("abs", [self._data(element, 40)], element, (40,))
        for element in INTEGERS:
            self._add("bitwise_not", [self._data(element, 40)], element, (40,))
            amounts = Operand(element, np.arange(int(element[1:]), dtype=STORAGE[element])[None])
            pair, shape = [self._data(element, 9, 1), amounts], (9, amounts.values.size)
            self._add("logical_left_shift", pair, element, shape)
            self._add("logical_right_shift", pair, element, shape)
            self._add("arithmetic_right_shift", pair, element, shape, round=True)
        for element in [*INTEGERS, "f32"]:
            self._add("negate", [self._data(element, 99), _zero(element, 30), _zero(element, 11)], element, (99,))
        for element in ["bool", *INTEGERS, "f32"]:
            operands = [self._data("bool", 4, 1, 3), self._data(element, 1, 5, 3), self._data(element, 4, 5, 1)]
            self._add("select", operands, element, (4, 5, 3))
        for element, low, high in [("i8", -30, 77), ("i16", -9000, 5), ("f32", -1.5, 6.0)]:
            self._add("clamp", [self._data(element, 40)], element, (40,), min_val=low, max_val=high)
        self._add("clz", [Operand("i32", np.array([0, -1, *(1 << np.arange(31))], np.int32))], "i32", (33,))
        self._add("logical_not", [self._data("bool", 9)], "bool", (9,))
        for operator in ["ceil", "floor", "exp", "sin", "cos", "erf", "sigmoid", "tanh", "log", "rsqrt", "reciprocal"]:
            source = self._data("f32", 30, bits=5, positive=operator in ("log", "rsqrt", "reciprocal"))
            self._add(operator, [source], "f32", (30,))

    def reductions(self) -> None:
        for axis, element in enumerate([*INTEGERS, "f32"]):
            source = self._data(element, 3, 4, 5, 6, bits=28 if element == "i32" else 0)
            kept = source.values.max(axis, keepdims=True).shape
            operators = {"i32": ["sum"], "f32": ["sum", "product"]}.get(element, [])
            for operator in ["max", "min", *operators]:
                self._add(f"reduce_{operator}", [source], element, kept, axis=axis)
            if element != "i32":
                ties = self._data(element, 3, 4, 5, 6, bits=2)
                self._add("argmax", [ties], "i32", ties.values.max(axis).shape, axis=axis)
        for operator in ["reduce_all", "reduce_any"]:
            self._add(operator, [self._data("bool", 5, 2, 4)], "bool", (5, 1, 4), axis=1)

    def not_a_number(self) -> None:
        window = {"kernel": [2, 1], "stride": [1, 1], "pad": [0, 0, 0, 0]}
        for mode in ["propagate", "ignore"]:
            source = self._with_specials(1, 2, 9, 9)
            for operator in ["maximum", "minimum"]:
                self._add(operator, [source, self._with_specials(1, 2, 9, 9)], "f32", (1, 2, 9, 9), nan_mode=mode)
            for operator in ["reduce_max", "reduce_min"]:
                self._add(operator, [source], "f32", (1, 1, 9, 9), axis=1, nan_mode=mode)
            self._add("argmax", [source], "i32", (1, 9, 9), axis=1, nan_mode=mode)
            self._add("max_pool2d", [source], "f32", (1, 1, 9, 9), nan_mode=mode, **window)
            self._add("clamp", [source], "f32", (1, 2, 9, 9), min_val=0.0, max_val=2.5, nan_mode=mode)

    def layout(self) -> None:
        for element in ["bool", "i8", "i32", "f32"]:
            source = self._data(element, 2, 3, 4)
            self._add("concat", [source, self._data(element, 2, 1, 4)], element, (2, 4, 4), axis=1)
            self._add("pad", [source, _shape(1, 0, 0, 2, 3, 1), _constant(element, 7)], element, (3, 5, 8))
            self._add("reshape", [source, _shape(6, 4)], element, (6, 4))
            self._add("reverse", [source], element, (2, 3, 4), axis=1)
            self._add("slice", [source, _shape(1, 0, 1), _shape(1, 2, 3)], element, (1, 2, 3))
            self._add("tile", [source, _shape(2, 1, 3)], element, (4, 3, 12))
            self._add("transpose", [source], element, (4, 2, 3), perms=[2, 0, 1])
            self._add("identity", [source], element, (2, 3, 4))
            if element != "bool":
                indices = Operand("i32", np.array([[2, 0], [1, 2]], np.int32))
                self._add("gather", [source, indices], element, (2, 2, 4))
                self._add("scatter", [source, indices, self._data(element, 2, 2, 4)], element, (2, 3, 4))

    def conversions(self) -> None:
        for source in ["bool", *INTEGERS, "f32"]:
            for target in ["bool", *INTEGERS, "f32"]:
                if source != target and {source, target} != {"bool", "f32"}:
                    bits = 2 if target == "bool" else 12 if source == "f32" else 0
                    self._add("cast", [self._data(source, 60, bits=bits)], target, (60,))
        for source, bits in [("i8", 8), ("i16", 16), ("i32", 24), ("i48", 40)]:
            for target in INTEGERS:
                self._rescale(source, target, bits, scale32=False)
                if source != "i48":
                    self._rescale(source, target, bits)
                    self._rescale(source, target, bits, rounding_mode="double_round", per_channel=False)
        for source, target in [("i8", "i8"), ("i8", "i16"), ("i16", "i8"), ("i16", "i16")]:
            self._rescale(source, target, int(source[1:]), input_unsigned=True)
            self._rescale(source, target, int(source[1:]), output_unsigned=True)

    def _rescale(self, source: str, target: str, bits: int, **given: Any) -> None:
        attributes = {"scale32": True, "rounding_mode": "single_round", "per_channel": True}
        attributes |= {"input_unsigned": False, "output_unsigned": False, **given}
        channels = 3 if attributes["per_channel"] else 1
        width = 32 if attributes["scale32"] else 16
        multipliers = self.random.integers(2 ** (width - 2), 2 ** (width - 1), channels)
        # Some results saturate, and most do not.
        shifts = width + max(bits - min(int(target[1:]), 22), 1) - 1 + np.arange(channels) - channels // 2
        operands = [
            self._data(source, 70, 3, bits=bits),
            _constant(f"i{width}", *multipliers),
            _constant("i8", *shifts),
        ]
        for element, flag in [(source, "input_unsigned"), (target, "output_unsigned")]:
            operands.append(_constant("i16", -32768) if element == "i16" and attributes[flag] else _zero(element, -100))
        self._add("rescale", operands, target, (70, 3), **attributes)


def seeded(seed: int) -> list[Sample]:
    samples = Samples(seed)
    samples.weighted()
    samples.windows()
    samples.elementwise()
    samples.reductions()
    samples.not_a_number()
    samples.layout()
    samples.conversions()
    return samples.all
