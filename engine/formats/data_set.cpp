#include "formats/data_set.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "formats/input_file.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;

constexpr int most_depth = 8;
constexpr std::int64_t most_header_bytes = 1 << 16;

std::string shown(const fs::path& path) { return printable(path.string()); }

// Fewer bytes where the file ends sooner, or cannot be read.
Bytes read_part(const fs::path& path, std::int64_t offset, std::int64_t size) {
  std::ifstream file(path, std::ios::binary);
  Bytes bytes(size);
  file.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), size);
  bytes.resize(file.gcount());
  return bytes;
}

std::optional<npy::Header> stack_in(const fs::path& path, const Tensor& input) {
  std::error_code error;
  const Bytes start = fs::is_regular_file(path, error) ? read_part(path, 0, most_header_bytes) : Bytes();
  if (!npy::has_magic(start)) {
    return std::nullopt;
  }
  const npy::Header header = at(shown(path), [&] { return npy::header_of(start); });
  return is_stack_for(header.shape, input) ? std::optional(header) : std::nullopt;
}

void check_stack(const fs::path& path, const npy::Header& stack, const Tensor& input) {
  std::error_code error;
  const auto bytes = static_cast<std::int64_t>(fs::file_size(path, error)) - stack.bytes;
  const std::int64_t each = input.size() * stack.element_bytes;
  require(each > 0 && bytes % each == 0 && bytes / each == stack.shape.front(),
          "it has {} bytes of data, which is not what its shape {} needs", bytes, shape_text(stack.shape));
}

bool has_sample_suffix(const fs::path& path) {
  const std::string suffix = suffix_of(path);
  return suffix == ".npy" || suffix == ".bin" || suffix == ".raw" || image::is_picture(path);
}

struct Listing {
  const DataSetFiles& files;
  const Progress& progress;
  std::vector<std::string> samples;
  std::int64_t skipped = 0;
  std::string first_skipped;

  void add(const fs::path& folder, const std::string& prefix, int depth) {
    require(depth <= most_depth, "{}: folders lie more than {} deep, so a link may lead in a circle", shown(folder),
            most_depth);
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      progress.stop_if_asked();
      const fs::path& path = entry->path();
      const std::string name = prefix + path.filename().string();
      const bool is_hidden = name[prefix.size()] == '.';
      std::error_code ignored;
      const auto is = [&](const fs::path& other) {
        return path.filename() == other.filename() && fs::equivalent(path, other, ignored);
      };
      if (is(files.labels) || is(files.classes)) {
        continue;
      }
      if (!is_hidden && entry->is_directory(ignored)) {
        add(path, name + '/', depth + 1);
      } else if (!is_hidden && has_sample_suffix(path)) {
        samples.push_back(name);
      } else if (skipped++ == 0 || name < first_skipped) {
        first_skipped = name;
      }
    }
    require(!error, "{}: cannot list it: {}", shown(folder), error.message());
  }
};

// Takes the digits from the front of `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

std::string folder_of(const std::string& name) { return fs::path(name).parent_path().string(); }

}  // namespace

bool is_stack(const fs::path& path, const Tensor& input) { return stack_in(path, input).has_value(); }

bool is_naturally_before(std::string_view first, std::string_view second) {
  std::string_view a = first;
  std::string_view b = second;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view ours = take_number(a);
      const std::string_view theirs = take_number(b);
      if (ours != theirs) {
        return std::pair(ours.size(), ours) < std::pair(theirs.size(), theirs);
      }
    } else if (a.front() != b.front()) {
      // A name comes before the longer ones that start with it, whatever follows it.
      const auto rank = [](char c) { return std::pair(c != '/' && c != '.', static_cast<unsigned char>(c)); };
      return rank(a.front()) < rank(b.front());
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? first < second : a.empty();
}

std::string DataSet::Source::place(std::size_t sample) const {
  return stack ? fmt::format("{}[{}]", shown(path), sample) : shown(path / names[sample]);
}

Bytes DataSet::Source::read(std::size_t sample, const Tensor& input) const {
  if (!stack) {
    return read_file(path / names[sample]);
  }
  const std::int64_t bytes = input.size() * stack->element_bytes;
  const std::int64_t offset = static_cast<std::int64_t>(sample) * bytes;
  if (whole) {
    const auto start = whole->bytes.begin() + offset;
    return npy::write({whole->type, input.shape(), {start, start + bytes}});
  }
  return npy::write(stack->type, input.shape(), read_part(path, stack->bytes + offset, bytes));
}

DataSet::DataSet(DataSetFiles files, Tensors inputs, bool takes_raw_floats, std::vector<std::string>& notes,
                 const Progress& progress)
    : files_(std::move(files)), inputs_(std::move(inputs)), takes_raw_floats_(takes_raw_floats) {
  std::error_code error;
  const bool is_shared = files_.inputs.size() == 1 && inputs_.size() > 1 && fs::is_directory(files_.inputs[0], error);
  require(!inputs_.empty() && (is_shared || files_.inputs.size() == inputs_.size()),
          "{}: the model takes {}, and there are samples for {}",
          files_.inputs.empty() ? "" : shown(files_.inputs.back()), count_of(std::ssize(inputs_), "input"),
          files_.inputs.size());
  sources_.reserve(inputs_.size());
  for (std::size_t i = 0; i < files_.inputs.size(); ++i) {
    sources_.push_back(open(files_.inputs[i], *inputs_[i], notes, progress));
  }
  if (is_shared) {
    share_out_subfolders(notes);
  } else {
    check_pairing(notes);
  }
}

DataSet::Source DataSet::open(const fs::path& path, const Tensor& input, std::vector<std::string>& notes,
                              const Progress& progress) const {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  require(!error, "{}: cannot open: {}", shown(path), error.message());
  if (!fs::is_directory(status)) {
    const std::optional<npy::Header> stack = files_.sequence ? std::nullopt : stack_in(path, input);
    if (!stack) {
      return {path.parent_path(), {path.filename().string()}};
    }
    at(shown(path), [&] { check_stack(path, *stack, input); });
    const Bytes whole = stack->is_fortran_order ? read_file(path) : Bytes();
    return {path, {}, stack, whole.empty() ? nullptr : share(at(shown(path), [&] { return npy::read(whole); }))};
  }
  Listing listing{files_, progress};
  listing.add(path, "", 0);
  if (listing.samples.empty()) {
    throw InputError(fmt::format("{}: it holds no samples", shown(path)),
                     "A sample is a .npy, .bin, .raw, .png, .jpg, .jpeg, .bmp, .gif, .pgm or .ppm file.");
  }
  if (listing.skipped > 0) {
    notes.push_back(fmt::format("{}: skipped {}, hidden or neither an array nor a picture, such as '{}'", shown(path),
                                count_of(listing.skipped, "file"), abbreviated(listing.first_skipped)));
  }
  std::ranges::sort(listing.samples, is_naturally_before);
  return {path, std::move(listing.samples)};
}

void DataSet::share_out_subfolders(std::vector<std::string>& notes) {
  const Source all = std::move(sources_.front());
  std::map<std::string, std::vector<std::string>, decltype(&is_naturally_before)> folders(is_naturally_before);
  for (const std::string& name : all.names) {
    folders[folder_of(name)].push_back(name);
  }
  sources_.assign(inputs_.size(), {all.path});
  bool has_noted_order = false;
  for (const auto& [folder, names] : folders) {
    if (names.size() != inputs_.size()) {
      throw InputError(fmt::format("{}: it holds {}, and the model takes {}", shown(all.path / folder),
                                   count_of(std::ssize(names), "file"), count_of(std::ssize(inputs_), "input")),
                       "Give a folder for each input, or one with a subfolder for each sample.");
    }
    const auto file_for = [&](const TensorRef& input) {
      return std::ranges::find(names, input->name,
                               [](const std::string& name) { return fs::path(name).stem().string(); });
    };
    std::set<std::vector<std::string>::const_iterator> named;
    std::ranges::transform(inputs_, std::inserter(named, named.end()), file_for);
    const bool is_by_name = named.size() == names.size() && !named.contains(names.end());
    if (!is_by_name && !std::exchange(has_noted_order, true)) {
      notes.push_back(
          fmt::format("a sample's files are not named after the inputs, and so go to them in order: {} to {}",
                      shown(all.path / names.front()), inputs_.front()->label()));
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      sources_[i].names.push_back(is_by_name ? *file_for(inputs_[i]) : names[i]);
    }
  }
}

void DataSet::check_pairing(std::vector<std::string>& notes) const {
  const Source& first = sources_.front();
  const auto stem = [](const std::string& name) { return fs::path(name).replace_extension(); };
  for (std::size_t i = 1; i < sources_.size(); ++i) {
    const Source& other = sources_[i];
    require(other.size() == first.size(), "{}: it has {}, and {} has {}", shown(files_.inputs[i]),
            count_of(static_cast<std::int64_t>(other.size()), "sample"), shown(files_.inputs[0]), first.size());
    const auto [ours, theirs] = std::ranges::mismatch(first.names, other.names, {}, stem, stem);
    if (size() > 1 && ours != first.names.end() && theirs != other.names.end()) {
      notes.push_back(fmt::format("inputs are paired by their order, so {} goes with {}", shown(first.path / *ours),
                                  shown(other.path / *theirs)));
    }
  }
}

std::string DataSet::key(std::size_t sample) const {
  const Source& first = sources_.front();
  if (first.stack) {
    return std::to_string(sample);
  }
  return files_.inputs.size() < inputs_.size() ? folder_of(first.names[sample]) : first.names[sample];
}

std::string DataSet::name(std::size_t sample) const {
  const Source& first = sources_.front();
  return first.stack ? first.place(sample) : shown(first.path / key(sample));
}

std::vector<fs::path> DataSet::paths(std::size_t sample) const {
  std::vector<fs::path> found;
  found.reserve(sources_.size());
  for (const Source& source : sources_) {
    if (source.stack) {
      return {};
    }
    found.push_back(source.path / source.names[sample]);
  }
  return found;
}

std::vector<SampleInput> DataSet::read(std::size_t sample) const {
  std::vector<SampleInput> result(sources_.size());
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Source& source = sources_[i];
    const Tensor& input = *inputs_[i];
    Bytes file = source.read(sample, input);
    result[i].place = source.place(sample);
    result[i].values = at(result[i].place, [&]() -> Array {
      if (!source.stack && image::is_picture(source.names[sample])) {
        return picture_values(file, input, files_.pixel_range, result[i].how);
      }
      if (takes_raw_floats_ && !files_.sequence && is_quantized(input.element()) && !npy::has_magic(file) &&
          std::ssize(file) == input.size() * size_of(DataType::f32)) {
        return {DataType::f32, input.shape(), std::move(file)};
      }
      return array_values(std::move(file), input, files_.sequence ? FrameCount::sequence : FrameCount::one);
    });
  }
  return result;
}

}  // namespace npuscope
