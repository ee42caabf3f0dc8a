#include "ethosu/memory.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"

namespace npuscope::ethosu {

Memory::Memory(std::int64_t size) {
  require<Unsupported>(size >= 0 && size <= limits::arena_bytes, "a memory of {} bytes is past the limit of {}", size,
                       limits::arena_bytes);
  bytes_ = Zeros(size);
  written_ = Zeros(size);
}

Memory::Memory(ByteView constants) : is_constant_(true), constants_(constants) {}

std::int64_t Memory::size() const { return is_constant_ ? std::ssize(constants_) : std::ssize(bytes_); }

void Memory::write(std::int64_t offset, ByteView bytes) {
  require_writable(offset, std::ssize(bytes));
  std::ranges::copy(bytes, bytes_.begin() + offset);
  std::fill_n(written_.begin() + offset, bytes.size(), 1);
}

Bytes Memory::read(std::int64_t offset, std::int64_t length) const {
  const ByteView bytes = view(offset, length);
  return {bytes.begin(), bytes.end()};
}

ByteView Memory::view(std::int64_t offset, std::int64_t length) const {
  require_inside(offset, length);
  if (is_constant_) {
    return constants_.subspan(offset, length);
  }
  if (const void* gap = length > 0 ? std::memchr(&written_[offset], 0, length) : nullptr) {
    fail<ExecutionFault>("byte {} is read, but holds no value",
                         static_cast<const std::uint8_t*>(gap) - written_.data());
  }
  return ByteView(bytes_).subspan(offset, length);
}

Bytes Memory::residue(std::int64_t offset, std::int64_t length) const {
  require_writable(offset, length);
  return {bytes_.begin() + offset, bytes_.begin() + offset + length};
}

void Memory::forget(std::int64_t offset, std::int64_t length) {
  require_writable(offset, length);
  if (length == size()) {
    written_ = Zeros(length);
  } else {
    std::fill_n(written_.begin() + offset, length, 0);
  }
}

void Memory::copy_from(const Memory& source, std::int64_t source_offset, std::int64_t offset, std::int64_t length) {
  if (source.is_constant_) {
    write(offset, source.view(source_offset, length));
    return;
  }
  source.require_inside(source_offset, length);
  require_writable(offset, length);
  if (&source == this && source_offset == offset) {
    return;
  }
  require<ExecutionFault>(&source != this || std::abs(offset - source_offset) >= length,
                          "the copy overwrites its own source");
  std::copy_n(source.bytes_.begin() + source_offset, length, bytes_.begin() + offset);
  std::copy_n(source.written_.begin() + source_offset, length, written_.begin() + offset);
}

void Memory::require_inside(std::int64_t offset, std::int64_t length) const {
  require<ExecutionFault>(offset >= 0 && length >= 0 && offset <= size() - length,
                          "{} bytes at {} do not lie within the {} of their memory", length, offset, size());
}

void Memory::require_writable(std::int64_t offset, std::int64_t length) const {
  require<ExecutionFault>(!is_constant_, "constants cannot be written");
  require_inside(offset, length);
}

}  // namespace npuscope::ethosu
