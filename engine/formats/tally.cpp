#include "formats/tally.h"

#include "base/error.h"
#include "base/limits.h"
#include "ethosu/stream.h"
#include "graph/tensor.h"

namespace npuscope {

void Tally::add_operators(std::int64_t count) {
  operators_ += count;
  require(operators_ <= limits::operators, "it passes the limit of {} operators", limits::operators);
}

void Tally::add_tensors(std::int64_t count) {
  tensors_ += count;
  require(tensors_ <= limits::tensors, "it passes the limit of {} tensors", limits::tensors);
}

void Tally::add_operands(std::int64_t count) { add_structure(count * std::int64_t{sizeof(TensorRef)}); }

void Tally::add_data(std::int64_t bytes) {
  data_bytes_ += bytes;
  require(data_bytes_ <= limits::file_bytes, "its constants, options and metadata pass the limit of {} bytes",
          limits::file_bytes);
}

void Tally::add_structure(std::int64_t bytes) {
  structure_bytes_ += bytes;
  require(structure_bytes_ <= limits::structure_bytes, "its names, shapes and lists pass the limit of {} bytes",
          limits::structure_bytes);
}

void Tally::add_stream(ByteView driver_payload) {
  add_structure(std::ssize(driver_payload) / 4 * std::int64_t{sizeof(ethosu::Command)});
  npu_operations_ += ethosu::count_jobs(driver_payload);
  require(npu_operations_ <= limits::npu_operations, "it passes the limit of {} NPU operations",
          limits::npu_operations);
}

}  // namespace npuscope
