#include "formats/raw/bin_stream.h"

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "formats/tally.h"

namespace npuscope::raw {
namespace {

// A block is a name, a length, a flag and padding, then its content up to a multiple of 16 bytes.
constexpr std::size_t name_bytes = 16;
constexpr std::size_t external_flag = 20;
constexpr std::size_t header_bytes = 32;
constexpr std::size_t most_blocks = 64;

using Blocks = std::map<std::string_view, ByteView>;

Blocks split(ByteView bytes) {
  Blocks blocks;
  for (std::size_t offset = 0; !blocks.contains("vela_end_stream");) {
    require(offset + header_bytes <= bytes.size(), "the vela_bin_stream is cut short at byte {}", bytes.size());
    require(blocks.size() < most_blocks, "the vela_bin_stream passes the limit of {} blocks", most_blocks);
    std::string_view name = text_of(bytes.subspan(offset, name_bytes));
    name = name.substr(0, name.find('\0'));
    const std::size_t length = load<std::uint32_t>(&bytes[offset + name_bytes]);
    at(fmt::format("block '{}' at byte {}", printable(name), offset), [&] {
      require(length <= bytes.size() - offset - header_bytes, "its {} bytes go past the end", length);
      require<Unsupported>(bytes[offset + external_flag] == 0, "it is stored outside the stream, which is not read");
      require(blocks.emplace(name, bytes.subspan(offset + header_bytes, length)).second, "it comes twice");
    });
    offset += header_bytes + round_up(static_cast<std::int64_t>(length), 16);
  }
  return blocks;
}

ByteView take(Blocks& blocks, std::string_view name) {
  const auto block = blocks.extract(name);
  require(!block.empty(), "the vela_bin_stream has no block '{}'", name);
  return block.mapped();
}

// A count, then for each operand its axes, element size, offset and region. Older files have four axes, newer six.
std::vector<Operand> take_operands(Blocks& blocks, std::string_view name) {
  const ByteView block = take(blocks, name);
  const std::size_t count = block.size() < 4 ? 0 : load<std::uint32_t>(block.data());
  const std::size_t rank = block.size() == 4 + count * 4 * (4 + 3) ? 4 : 6;
  require(block.size() == 4 + count * 4 * (rank + 3), "block '{}' has {} bytes, which suits no known layout for {}",
          name, block.size(), count_of(static_cast<std::int64_t>(count), "tensor"));
  Tally().add_tensors(static_cast<std::int64_t>(count));
  std::size_t position = 0;
  const auto next = [&] { return load<std::int32_t>(&block[position += 4]); };
  std::vector<Operand> operands(count);
  for (Operand& operand : operands) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (const std::int32_t size = next(); size != 0) {  // The oldest files pad with zeros.
        operand.shape.push_back(size);
      }
    }
    operand.shape = without_padding(operand.shape);
    operand.element_bytes = next();
    operand.offset = next();
    operand.region = next();
  }
  return operands;
}

// Older files carry the scratch memory itself.
std::int64_t take_scratch_bytes(Blocks& blocks) {
  if (blocks.contains("scratch_data")) {
    return std::ssize(take(blocks, "scratch_data"));
  }
  const ByteView size = take(blocks, "scratch_size");
  require(size.size() == 4, "block 'scratch_size' has {} bytes, not 4", size.size());
  return load<std::uint32_t>(size.data());
}

}  // namespace

bool is_bin_stream(ByteView bytes) { return text_of(bytes).starts_with("vela_bin_stream"); }

Call read_bin_stream(ByteView bytes) {
  Blocks blocks = split(bytes);
  take(blocks, "vela_bin_stream");
  take(blocks, "vela_end_stream");
  const ByteView payload = take(blocks, "cmd_data");
  const ByteView constants = take(blocks, "weight_data");
  Call call{.payload = {payload.begin(), payload.end()},
            .constants = {constants.begin(), constants.end()},
            .scratch_bytes = take_scratch_bytes(blocks),
            .inputs = take_operands(blocks, "inputs"),
            .outputs = take_operands(blocks, "outputs")};
  if (!blocks.empty()) {
    fail<Unsupported>("the vela_bin_stream has a block '{}', which is not supported", printable(blocks.begin()->first));
  }
  return call;
}

}  // namespace npuscope::raw
