#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"
#include "ethosu/job.h"

namespace npuscope::ethosu {

// One region. It knows which of its bytes hold a value, and any other access is an ExecutionFault.
class Memory {
 public:
  explicit Memory(std::int64_t size);
  // Read-only. `constants` is not copied: it must outlive this, unchanged.
  explicit Memory(ByteView constants);

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_constant() const { return is_constant_; }

  void write(std::int64_t offset, ByteView bytes);
  [[nodiscard]] Bytes read(std::int64_t offset, std::int64_t length) const;
  // read() without the copy.
  [[nodiscard]] ByteView view(std::int64_t offset, std::int64_t length) const;

  // Makes bytes count as never written.
  void forget(std::int64_t offset, std::int64_t length);
  // Unlike a read and a write, this may move bytes that hold no value, such as padding. They then hold none here.
  void copy_from(const Memory& source, std::int64_t source_offset, std::int64_t offset, std::int64_t length);

 private:
  void require_inside(std::int64_t offset, std::int64_t length) const;
  void require_writable(std::int64_t offset, std::int64_t length) const;

  bool is_constant_ = false;
  ByteView constants_;
  Bytes bytes_;
  Bytes written_;  // 0 or 1 for each byte
};

// Null where a region has no memory. Two regions may be the same memory.
using Regions = std::array<Memory*, region_count>;

}  // namespace npuscope::ethosu
