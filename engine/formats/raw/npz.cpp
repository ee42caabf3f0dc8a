#include "formats/raw/npz.h"

#include <zip.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/limits.h"
#include "ethosu/job.h"
#include "formats/npy.h"

namespace npuscope::raw {
namespace {

class Arrays {
 public:
  explicit Arrays(ByteView file) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, &error);
    archive_.reset(source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error));
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (archive_ == nullptr) {
      zip_source_free(source);
      fail("it is a ZIP archive that is damaged or cut short: {}", cause);
    }
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return zip_name_locate(archive_.get(), (name + ".npy").c_str(), 0) >= 0;
  }

  [[nodiscard]] Bytes bytes(const std::string& name) const {
    return at(name, [&] { return npy::data_of(member(name, limits::tensor_elements)); });
  }

  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& name) const {
    return at(name, [&] {
      const Array array = npy::read(member(name, limits::npz_list_bytes));
      if (array.size() == 0) {
        return std::vector<std::int64_t>();
      }
      require(is_integer(array.type), "it holds {}, not integers", name_of(array.type));
      return array.as<std::int64_t>();
    });
  }

  [[nodiscard]] std::int64_t integer(const std::string& name) const {
    const std::vector<std::int64_t> values = integers(name);
    require(values.size() == 1, "{} holds {} numbers, not one", name, values.size());
    return values.front();
  }

 private:
  [[nodiscard]] Bytes member(const std::string& name, std::uint64_t limit) const {
    const std::string path = name + ".npy";
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive_.get(), path.c_str(), 0),
                                                                  zip_fclose);
    zip_stat_t stated;
    if (file == nullptr || zip_stat(archive_.get(), path.c_str(), 0, &stated) != 0) {
      fail("it cannot be read: {}", zip_strerror(archive_.get()));
    }
    require(stated.size <= limit, "it unpacks to {} bytes, and the limit is {}", stated.size, limit);
    // The stated size may be damaged, so nothing is allocated for it.
    Bytes bytes;
    std::array<std::uint8_t, 1 << 16> piece{};
    while (const zip_int64_t count = zip_fread(file.get(), piece.data(), piece.size())) {
      if (count < 0) {
        fail("it cannot be read beyond byte {}: {}", bytes.size(), zip_file_strerror(file.get()));
      }
      require(bytes.size() + count <= stated.size, "it unpacks to more than the {} bytes that it states", stated.size);
      bytes.insert(bytes.end(), piece.begin(), piece.begin() + count);
    }
    return bytes;
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

std::vector<Operand> read_operands(const Arrays& arrays, const std::string& kind) {
  const std::vector<std::int64_t> axes = arrays.integers(kind + "_shape");
  const std::vector<std::int64_t> sizes = arrays.integers(kind + "_elem_size");
  const std::vector<std::int64_t> regions = arrays.integers(kind + "_region");
  const std::vector<std::int64_t> offsets = arrays.integers(kind + "_offset");
  const std::size_t count = sizes.size();
  require(regions.size() == count && offsets.size() == count && (count == 0 || axes.size() % count == 0),
          "its {}_ arrays differ in length", kind);
  std::vector<Operand> operands;
  operands.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto shape = std::span(axes).subspan(i * (axes.size() / count), axes.size() / count);
    operands.push_back({without_padding({shape.begin(), shape.end()}), sizes[i], regions[i], offsets[i]});
  }
  return operands;
}

}  // namespace

bool is_zip(ByteView file) { return text_of(file).starts_with("PK\x03\x04"); }

Network read_npz(ByteView file) {
  const Arrays arrays(file);
  if (!arrays.has("cmd_data")) {
    throw InputError("it is a ZIP archive, but has no cmd_data.npy",
                     "npuscope opens the .npz that `vela --output-format raw` writes.");
  }
  require<Unsupported>(!arrays.has("variable_data") || arrays.integers("variable_offset").empty(),
                       "variables with initial data are not supported");
  Call call{.payload = arrays.bytes("cmd_data"),
            .constants = arrays.bytes("weight_data"),
            .scratch_bytes = arrays.integer("scratch_shape"),
            .inputs = read_operands(arrays, "input"),
            .outputs = read_operands(arrays, "output")};
  if (arrays.integer("scratch_fast_region") == ethosu::fast_region) {
    call.fast_scratch_bytes = arrays.integer("scratch_fast_shape");
  }
  if (arrays.has("variable_shape")) {
    call.variables = read_operands(arrays, "variable");
  }
  return {.calls = {std::move(call)}};
}

}  // namespace npuscope::raw
