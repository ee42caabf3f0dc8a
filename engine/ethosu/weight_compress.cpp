#include "base/error.h"
#include "ethosu/weight_codec.h"
#include "ethosu/weight_slices.h"

namespace npuscope::ethosu {
namespace {

using namespace codec;

constexpr std::uint64_t ones(int count) { return (std::uint64_t{1} << count) - 1; }

// Up to 64 bits, first in and first out.
class BitQueue {
 public:
  [[nodiscard]] int size() const { return size_; }
  void push(std::uint64_t bits, int count) {
    bits_ |= bits << size_;
    size_ += count;
  }
  // Zeros make up for bits that are not there.
  std::uint32_t pop(int count) {
    const auto bits = static_cast<std::uint32_t>(bits_ & ones(count));
    bits_ >>= count;
    size_ = std::max(size_ - count, 0);
    return bits;
  }

 private:
  std::uint64_t bits_ = 0;
  int size_ = 0;
};

class BitWriter {
 public:
  void put(std::uint32_t bits, int count) {
    pending_.push(bits, count);
    if (pending_.size() >= 32) {
      words_.push_back(pending_.pop(32));
    }
  }
  // The end marker is all ones, as is the filling after it.
  Bytes finish() {
    put(end_marker, 3);
    while (pending_.size() != 0 || words_.size() % 4 != 0) {
      put(1, 1);
    }
    Bytes bytes(4 * words_.size());
    std::memcpy(bytes.data(), words_.data(), bytes.size());
    return bytes;
  }

 private:
  std::vector<std::uint32_t> words_;
  BitQueue pending_;
};

// Hands out the unary steps of a slice's indices, a chunk at a time. A step is a flag, and an extra bit if it is set.
class IndexSteps {
 public:
  IndexSteps(std::span<const std::uint16_t> indices, int remainder_bits, bool truncated)
      : indices_(indices), remainder_bits_(remainder_bits), truncated_(truncated) {}

  [[nodiscard]] int finished() const { return queued_ - (flags_.size() > 0 ? 1 : 0); }

  std::uint32_t next_flags(int steps) {
    for (; flags_.size() < steps && queued_ < std::ssize(indices_); ++queued_) {
      const int quotient = indices_[queued_] >> remainder_bits_;
      const int twos = quotient / 2;
      const int set_flags = twos + quotient % 2;
      flags_.push(ones(set_flags), truncated_ ? 1 : twos + 1);
      extras_.push(ones(twos), set_flags);
    }
    return flags_.pop(steps);
  }
  std::uint32_t next_extras(int count) { return extras_.pop(count); }

 private:
  std::span<const std::uint16_t> indices_;
  int remainder_bits_;
  bool truncated_;
  int queued_ = 0;
  BitQueue flags_;
  BitQueue extras_;
};

class RunSteps {
 public:
  RunSteps(std::span<const std::uint32_t> runs, int remainder_bits) : runs_(runs), remainder_bits_(remainder_bits) {}

  [[nodiscard]] int finished() const { return finished_; }

  std::uint32_t next(int steps) {
    std::uint32_t bits = 0;
    for (int step = 0; step < steps && finished_ < std::ssize(runs_); ++step) {
      const bool goes_on = sent_ < runs_[finished_] >> remainder_bits_;
      bits |= (goes_on ? 1U : 0U) << step;
      sent_ = goes_on ? sent_ + 1 : 0;
      finished_ += goes_on ? 0 : 1;
    }
    return bits;
  }

 private:
  std::span<const std::uint32_t> runs_;
  int remainder_bits_;
  int finished_ = 0;
  std::uint32_t sent_ = 0;
};

void write_chunks(BitWriter& writer, const Slice& slice, const Palette& palette, std::span<const std::uint16_t> indices,
                  std::span<const std::uint32_t> runs) {
  const int remainder_bits = slice.remainder_bits(palette);
  const int steps = slice.index_steps(palette);
  IndexSteps index_steps(indices, remainder_bits, slice.truncated);
  RunSteps run_steps(runs, slice.run_bits);
  int whole_indices = 0;
  int whole_runs = 0;
  while (whole_indices < std::ssize(indices) || whole_runs < std::ssize(runs)) {
    const int earlier_indices = index_steps.finished();
    const int earlier_runs = run_steps.finished();
    const int lead = slice.has_runs() ? earlier_indices - earlier_runs : 0;
    std::uint32_t flags = 0;
    if (lead < most_lead && earlier_indices < std::ssize(indices)) {
      flags = index_steps.next_flags(steps);
      writer.put(flags, slice.index_bits == uncompressed ? 0 : steps);
    }
    if (lead >= 0 && earlier_runs < std::ssize(runs)) {
      writer.put(run_steps.next(slice.run_steps()), slice.run_steps());
    }
    const int extras = std::popcount(flags);
    writer.put(index_steps.next_extras(extras), extras);
    for (; whole_indices < earlier_indices; ++whole_indices) {
      writer.put(indices[whole_indices] & ones(remainder_bits), remainder_bits);
    }
    for (; whole_runs < earlier_runs; ++whole_runs) {
      writer.put(runs[whole_runs] & ones(slice.run_bits), slice.run_bits);
    }
  }
}

void write_palette(BitWriter& writer, const Palette& palette) {
  writer.put(palette.direct_offset, 5);
  writer.put(std::max(palette.size() - 1, 0), 5);
  writer.put(palette.entry_bits - 2, 3);
  for (const std::uint16_t entry : palette.entries) {
    writer.put(entry, palette.entry_bits);
  }
}

void write_section(BitWriter& writer, const Section& section) {
  std::span indices(section.indices);
  std::span runs(section.runs);
  for (const Slice& slice : section.slices) {
    const int new_palette = &slice == section.slices.data() ? 1 : 0;
    writer.put(slice.run_bits, 3);
    writer.put(slice.length - 1, 15);
    writer.put(slice.index_bits, 3);
    writer.put(slice.truncated ? 1 : 0, 1);
    writer.put(new_palette, 1);
    if (new_palette != 0) {
      write_palette(writer, section.palette);
    }
    const int run_count = slice.has_runs() ? slice.length + new_palette : 0;
    write_chunks(writer, slice, section.palette, indices.first(slice.length), runs.first(run_count));
    indices = indices.subspan(slice.length);
    runs = runs.subspan(run_count);
  }
}

}  // namespace

Bytes compress_weights(std::span<const std::int16_t> weights) {
  if (weights.empty()) {
    return {};
  }
  std::vector<std::uint16_t> codes(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    require(std::abs(weights[i]) <= 255, "a weight of {} is outside -255 to 255", weights[i]);
    codes[i] = code_of(weights[i]);
  }
  BitWriter writer;
  for (const Section& section : plan_sections(codes)) {
    write_section(writer, section);
  }
  return writer.finish();
}

}  // namespace npuscope::ethosu
