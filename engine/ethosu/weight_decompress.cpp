#include <array>

#include "base/error.h"
#include "ethosu/weight_codec.h"
#include "ethosu/weight_slices.h"

namespace npuscope::ethosu {
namespace {

using namespace codec;

class BitReader {
 public:
  explicit BitReader(ByteView bytes) : bytes_(bytes) {}

  // At most 24 bits.
  int take(int count) {
    require(position_ + count <= 8 * bytes_.size(), "it ends in the middle of a slice");
    const std::size_t byte = position_ / 8;
    std::uint32_t word = 0;
    if (byte + 4 <= bytes_.size()) {
      word = load<std::uint32_t>(&bytes_[byte]);
    } else {
      for (std::size_t i = byte; i < bytes_.size(); ++i) {
        word |= std::uint32_t{bytes_[i]} << (8 * (i - byte));
      }
    }
    word >>= position_ % 8;
    position_ += count;
    return static_cast<int>(word & ((1U << count) - 1));
  }
  void skip_to_byte() { position_ = (position_ + 7) / 8 * 8; }
  [[nodiscard]] std::size_t byte() const { return position_ / 8; }

 private:
  ByteView bytes_;
  std::size_t position_ = 0;
};

// The indices or the runs of one slice. Each is a quotient until its remainder arrives, one chunk later.
class Numbers {
 public:
  Numbers(int count, int remainder_bits) : values_(count + 13), count_(count), remainder_bits_(remainder_bits) {}

  [[nodiscard]] int finished() const { return finished_; }
  [[nodiscard]] bool lacks_quotients() const { return finished_ < count_; }
  [[nodiscard]] bool lacks_remainders() const { return whole_ < count_; }
  std::int64_t operator[](int i) const { return values_[i]; }

  void step(unsigned amount, bool finishes) {
    values_[finished_] += amount;
    finished_ += finishes ? 1 : 0;
  }
  void take_remainders(BitReader& reader, int end) {
    for (; whole_ < std::min(end, count_); ++whole_) {
      values_[whole_] = (values_[whole_] << remainder_bits_) | reader.take(remainder_bits_);
    }
  }

 private:
  std::vector<std::int64_t> values_;  // with room for the steps that fill out the last chunk
  int count_;
  int remainder_bits_;
  int finished_ = 0;
  int whole_ = 0;
};

void read_index_steps(BitReader& reader, unsigned flags, int steps, bool truncated, Numbers& indices) {
  unsigned extras = reader.take(std::popcount(flags));
  for (int step = 0; step < steps; ++step, flags >>= 1) {
    const unsigned flag = flags & 1;
    const unsigned extra = extras & flag;
    extras >>= flag;
    indices.step(flag + extra, extra == 0 || truncated);
  }
}

void read_run_steps(BitReader& reader, int steps, Numbers& runs) {
  unsigned bits = reader.take(steps);
  for (int step = 0; step < steps; ++step, bits >>= 1) {
    runs.step(bits & 1, (bits & 1) == 0);
  }
}

void read_chunks(BitReader& reader, const Slice& slice, const Palette& palette, Numbers& indices, Numbers& runs) {
  const int steps = slice.index_steps(palette);
  while (indices.lacks_remainders() || runs.lacks_remainders()) {
    const int earlier_indices = indices.finished();
    const int earlier_runs = runs.finished();
    const int lead = slice.has_runs() ? earlier_indices - earlier_runs : 0;
    const bool serves_indices = lead < most_lead && indices.lacks_quotients();
    const int flags = serves_indices && slice.index_bits != uncompressed ? reader.take(steps) : 0;
    if (lead >= 0 && runs.lacks_quotients()) {
      read_run_steps(reader, slice.run_steps(), runs);
    }
    if (serves_indices) {
      read_index_steps(reader, flags, steps, slice.truncated, indices);
    }
    indices.take_remainders(reader, earlier_indices);
    runs.take_remainders(reader, earlier_runs);
  }
}

Palette read_palette(BitReader& reader) {
  Palette palette;
  palette.direct_offset = reader.take(5);
  const int last = reader.take(5);
  palette.entry_bits = reader.take(3) + 2;
  palette.entries.resize(last == 0 ? 0 : last + 1);
  for (std::uint16_t& entry : palette.entries) {
    entry = reader.take(palette.entry_bits);
  }
  return palette;
}

class Decompressor {
 public:
  Decompressor(BitReader& reader, std::int64_t most) : reader_(reader), most_(most) {}

  std::vector<std::int16_t> read_up_to(std::size_t end) {
    while (reader_.byte() < end || has_palette_) {
      if (const int run_bits = reader_.take(3); run_bits != end_marker) {
        read_slice(run_bits);
      } else {
        reader_.skip_to_byte();
        has_palette_ = false;
      }
    }
    return std::move(weights_);
  }

 private:
  void read_slice(int run_bits) {
    Slice slice{.run_bits = run_bits};
    slice.length = reader_.take(15) + 1;
    slice.index_bits = reader_.take(3);
    slice.truncated = reader_.take(1) != 0;
    require((run_bits <= most_run_bits || run_bits == no_runs) && slice.index_bits != most_remainder_bits + 1,
            "a slice has an unknown coding");
    const bool new_palette = reader_.take(1) != 0;
    require(new_palette || (has_palette_ && has_runs_ == slice.has_runs()), "a slice lacks its palette");
    if (new_palette) {
      palette_ = read_palette(reader_);
      has_palette_ = true;
      has_runs_ = slice.has_runs();
    }

    const int leading = has_runs_ && new_palette ? 1 : 0;
    Numbers indices(slice.length, slice.remainder_bits(palette_));
    Numbers runs(has_runs_ ? slice.length + leading : 0, run_bits);
    read_chunks(reader_, slice, palette_, indices, runs);

    std::int64_t count = slice.length;
    for (int i = 0; has_runs_ && i < slice.length + leading; ++i) {
      count += runs[i];
    }
    std::int64_t next = std::ssize(weights_);
    require(count <= most_ - next, "it holds more than the {} weights that are needed", most_);
    weights_.resize(next + count);
    next += leading * runs[0];
    for (int i = 0; i < slice.length; ++i) {
      weights_[next] = weight_at(indices[i]);
      next += 1 + (has_runs_ ? runs[i + leading] : 0);
    }
  }

  [[nodiscard]] std::int16_t weight_at(std::int64_t index) const {
    const std::int64_t code =
        index < palette_.size() ? palette_.entries[index] : index - palette_.size() + palette_.direct_offset;
    require(std::max(index, code) < code_count, "a weight is outside -255 to 255");
    return static_cast<std::int16_t>(weight_of(static_cast<int>(code)));
  }

  BitReader& reader_;
  std::int64_t most_;
  Palette palette_;
  bool has_palette_ = false;
  bool has_runs_ = false;
  std::vector<std::int16_t> weights_;
};

}  // namespace

std::vector<std::int16_t> decompress_weights(ByteView stream, std::int64_t most) {
  BitReader reader(stream);
  try {
    return Decompressor(reader, most).read_up_to(stream.size());
  } catch (InputError& error) {
    error.add_place(fmt::format("byte {} of the weight stream", reader.byte()));
    throw;
  }
}

}  // namespace npuscope::ethosu
