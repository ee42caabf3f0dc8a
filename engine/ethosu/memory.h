#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

#include "base/bytes.h"
#include "ethosu/job.h"

namespace npuscope::ethosu {

// Equally long ranges of bytes, a step apart. There is at least one.
struct Runs {
  std::int64_t address = 0;
  std::int64_t length = 0;
  std::int64_t count = 1;
  std::int64_t step = 0;
};

// One region. It knows which of its bytes hold a value, and any other access is an ExecutionFault.
class Memory {
 public:
  explicit Memory(std::int64_t size);
  // Read-only. `constants` is not copied: it must outlive this, unchanged.
  explicit Memory(ByteView constants);

  [[nodiscard]] std::int64_t size() const;

  void write(std::int64_t offset, ByteView bytes);
  [[nodiscard]] Bytes read(std::int64_t offset, std::int64_t length) const;
  // read() without the copy.
  [[nodiscard]] ByteView view(std::int64_t offset, std::int64_t length) const;

  // The same for runs, which lie `step` apart among the values.
  void write(const Runs& runs, const std::uint8_t* values, std::int64_t step);
  void read(const Runs& runs, std::uint8_t* values, std::int64_t step) const;
  void require_values(const Runs& runs) const;
  void forget(const Runs& runs);

  // What a board would find there, whether or not it is a value: the last bytes written, or zeros.
  [[nodiscard]] Bytes residue(std::int64_t offset, std::int64_t length) const;

  // Makes bytes count as never written.
  void forget(std::int64_t offset, std::int64_t length);
  // Unlike a read and a write, this may move bytes that hold no value, such as padding. They then hold none here.
  void copy_from(const Memory& source, std::int64_t source_offset, std::int64_t offset, std::int64_t length);

 private:
  // Zeros that cost nothing until they are written, as a damaged file may ask for far more than it uses.
  template <class T>
  struct Untouched {
    using value_type = T;
    T* allocate(std::size_t count) {
      void* zeros = std::calloc(count, sizeof(T));
      return zeros != nullptr ? static_cast<T*>(zeros) : throw std::bad_alloc();
    }
    void deallocate(T* values, std::size_t /*count*/) { std::free(values); }
    void construct(T* /*value*/) {}
    bool operator==(const Untouched&) const = default;
  };
  using Zeros = std::vector<std::uint8_t, Untouched<std::uint8_t>>;

  void require_inside(std::int64_t offset, std::int64_t length) const;
  void require_writable(std::int64_t offset, std::int64_t length) const;

  void mark(const Runs& runs, std::uint8_t is_written);

  bool is_constant_ = false;
  ByteView constants_;
  Zeros bytes_;
  Zeros written_;  // 0 or 1 for each byte
};

// Null where a region has no memory. Two regions may be the same memory.
using Regions = std::array<Memory*, region_count>;

}  // namespace npuscope::ethosu
