#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ethosu/stream.h"
#include "graph/module.h"

// Vela's raw output: command streams with their operands' addresses, and no model around them.
namespace npuscope::raw {

struct Operand {
  Shape shape;
  std::int64_t element_bytes = 1;
  std::int64_t region = 1;
  std::int64_t offset = 0;
  std::optional<DataType> type;  // absent: inferred from the commands
  Quantization quantization;
  std::optional<std::size_t> source;  // for an input, which earlier output it is, counted over all calls
  bool is_result = true;              // for an output, false if only later calls read it
};

struct Call {
  Bytes payload;
  Bytes constants;
  std::int64_t scratch_bytes = 0;
  std::optional<std::int64_t> fast_scratch_bytes;  // absent: as much as the commands use
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Operand> variables;
};

struct Network {
  std::vector<Call> calls;
  std::vector<std::string> caveats;
};

// How much of the fast scratch the commands write.
std::int64_t fast_bytes_used(const ethosu::Stream& stream);

// One ethos-u operator for each call.
Module module_of(Network network);

// What was assumed or left out in making `module`, for the user to read.
std::vector<std::string> caveats_of(const Module& module);

// `padded` without the axes of 1 in front that bring it past four.
Shape without_padding(Shape padded);

}  // namespace npuscope::raw
