#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace npuscope {

// Adds up what a file describes, and throws once that is past a limit. Parts of a file can be shared or repeated, so
// a small one may describe a great deal: count each use, and count it before making it.
class Tally {
 public:
  void add_operators(std::int64_t count);
  void add_tensors(std::int64_t count);
  void add_operands(std::int64_t count);
  // The values of constants, options and metadata.
  void add_data(std::int64_t bytes);
  // The memory for names, shapes, scales and other lists.
  void add_structure(std::int64_t bytes);
  void add_stream(ByteView driver_payload);

 private:
  std::int64_t operators_ = 0;
  std::int64_t tensors_ = 0;
  std::int64_t data_bytes_ = 0;
  std::int64_t structure_bytes_ = 0;
  std::size_t npu_operations_ = 0;
};

}  // namespace npuscope
