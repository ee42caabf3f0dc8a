#include "formats/labels.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/text_file.h"
#include "formats/fields.h"
#include "formats/label_table.h"
#include "formats/name_index.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;

using Notes = std::vector<std::string>;

bool is_number(const TextLine& label) { return number_in(label.text).has_value(); }

bool is_class(double number, std::int64_t classes) {
  return number >= 0 && number < static_cast<double>(classes) && number == std::floor(number);
}

// Damaged names would sort in another order, or be taken for one another.
void require_decoded(const TextLine& name) {
  if (name.text.find("\uFFFD") != std::string::npos) {
    throw InputError(fmt::format("line {}: '{}' has letters that are not UTF-8", name.number, abbreviated(name.text)),
                     "Save it as UTF-8. A spreadsheet calls that \"CSV UTF-8\".");
  }
}

class LabelReader {
 public:
  LabelReader(const DataSet& samples, std::int64_t classes, Notes& notes)
      : samples_(samples), classes_(classes), notes_(notes), file_(printable(samples.files().labels.string())) {}

  std::vector<std::int64_t> read() {
    if (const fs::path& path = samples_.files().classes; !path.empty()) {
      const Bytes list = read_file(path);
      at(printable(path.string()), [&] { take_names(lines_of(list)); });
    }
    if (samples_.files().labels.empty()) {
      return from_subfolders();
    }
    const Bytes file = read_file(samples_.files().labels);
    return at(file_, [&] { return npy::has_magic(file) ? from_array(npy::read(file)) : from_text(lines_of(file)); });
  }

 private:
  void take_names(const std::vector<TextLine>& lines) {
    require(std::ssize(lines) == classes_, "it names {} classes, and the model has {}", lines.size(), classes_);
    for (std::int64_t i = 0; i < classes_; ++i) {
      names_.add(lines[i].text, i);
    }
  }

  // Empty unless every sample is in a subfolder.
  [[nodiscard]] std::vector<TextLine> subfolders() const {
    std::vector<TextLine> folders;
    folders.reserve(samples_.size());
    for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
      const std::string key = samples_.key(sample);
      if (key.find('/') == std::string::npos) {
        return {};
      }
      folders.push_back({0, key.substr(0, key.find('/'))});
    }
    return folders;
  }

  std::vector<std::int64_t> from_subfolders() {
    const std::string folder = printable(samples_.files().inputs.front().string());
    const std::vector<TextLine> labels = subfolders();
    if (!names_.empty()) {
      require(!labels.empty(),
              "{}: the classes are named, but there are no labels, and not every sample is in a subfolder", folder);
      return at(folder, [&] { return numbered(labels, folder); });
    }
    // Subfolders need not be classes at all.
    try {
      std::vector<std::int64_t> numbers = labels.empty() ? std::vector<std::int64_t>() : numbered(labels, folder);
      if (!labels.empty() && names_.empty()) {
        notes_.push_back(fmt::format("{}: the subfolders' names are taken as class numbers", folder));
      }
      return numbers;
    } catch (const InputError& error) {
      notes_.push_back(fmt::format("{}: the subfolders are not taken as classes, since {}", folder, error.cause()));
      return {};
    }
  }

  void require_one_each(std::int64_t count) const {
    require(std::cmp_equal(count, samples_.size()), "it has {}, for {}", count_of(count, "label"),
            count_of(static_cast<std::int64_t>(samples_.size()), "sample"));
  }

  [[nodiscard]] std::vector<std::int64_t> from_array(const Array& array) const {
    const std::int64_t count = array.shape.empty() ? 1 : array.shape.front();
    require_one_each(count);
    const std::int64_t width = array.size() / count;
    require(width == 1 || width == classes_, "it has the shape {}, and labels are [{}] or, one-hot, [{},{}]",
            shape_text(array.shape), count, count, classes_);
    const std::vector<double> values = array.as<double>();
    std::vector<std::int64_t> labels(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto row = values.begin() + i * width;
      require(width > 1 || is_class(*row, classes_), "element {}: {} is not a class, from 0 to {}", i, *row,
              classes_ - 1);
      const auto largest = std::max_element(row, row + width);
      require(std::all_of(row, row + width, [](double x) { return std::isfinite(x); }) &&
                  std::count(row, row + width, *largest) == 1,
              "row {}: no one class has the largest value", i);
      labels[i] = width > 1 ? largest - row : static_cast<std::int64_t>(*row);
    }
    return labels;
  }

  std::vector<std::int64_t> from_text(std::vector<TextLine> lines) {
    // A spreadsheet's blank rows still have their separators.
    std::erase_if(lines,
                  [](const TextLine& line) { return line.text.find_first_not_of("\t,; \"") == std::string::npos; });
    require(!lines.empty(), "it is empty");
    if (lists_the_classes(lines)) {
      take_names(lines);
      notes_.push_back(fmt::format("{}: it is taken as the classes in order, and the subfolders as the labels", file_));
      return numbered(subfolders(), file_);
    }
    if (const auto labels = labels_by_name(lines, samples_, notes_)) {
      return numbered(*labels, file_);
    }
    return numbered(in_order(std::move(lines)), file_);
  }

  [[nodiscard]] bool lists_the_classes(const std::vector<TextLine>& lines) const {
    if (!names_.empty() || std::ssize(lines) != classes_ || std::ranges::all_of(lines, is_number)) {
      return false;
    }
    std::set<std::string> names;
    std::ranges::transform(lines, std::inserter(names, names.end()), caseless, &TextLine::text);
    const std::vector<TextLine> folders = subfolders();
    return !folders.empty() &&
           std::ranges::all_of(folders, [&](const TextLine& own) { return names.contains(caseless(own.text)); });
  }

  [[nodiscard]] std::vector<TextLine> in_order(std::vector<TextLine> lines) const {
    // Rows for some other folder must not pass for the names of classes.
    for (const char separator : label_separators) {
      const std::vector<std::string> row = row_of(lines.back(), separator);
      require(row.size() == 1 || names_.find(lines.back().text) ||
                  (!number_in(row.back()) && separator != '\t' && !fs::path(row.front()).has_extension()),
              "line {}: there is no sample '{}', and no other line names one, such as '{}'", lines.back().number,
              abbreviated(row.front()), abbreviated(samples_.key(0)));
    }
    for (TextLine& line : lines) {
      line.text = fields_of(line.text, '\n').front();
    }
    if (lines.size() == samples_.size() + 1 && !is_number(lines.front()) && !names_.find(lines.front().text) &&
        std::ranges::count(lines, lines.front().text, &TextLine::text) == 1) {
      lines.erase(lines.begin());
    }
    require_one_each(std::ssize(lines));
    return lines;
  }

  // As Keras and PyTorch number the subfolders that they train on.
  void name_alphabetically(const std::vector<TextLine>& labels, const std::string& origin) {
    std::set<std::string> names;
    std::ranges::transform(labels, std::inserter(names, names.end()), &TextLine::text);
    std::set<std::string> in_any_case;
    std::ranges::transform(names, std::inserter(in_any_case, in_any_case.end()), caseless);
    // "Cat" and "cat" are one class, unless only that way there is a name for each.
    if (in_any_case.size() < names.size() && std::ssize(names) != classes_) {
      names = std::move(in_any_case);
    }
    if (std::ssize(names) != classes_) {
      throw InputError(fmt::format("{} cannot be numbered as the model's {} classes without a list of those",
                                   count_of(std::ssize(names), "name"), classes_),
                       "Give class numbers, or the classes' names in order with --classes.");
    }
    for (std::int64_t next = 0; const std::string& name : names) {
      names_.add(name, next++);
    }
    notes_.push_back(fmt::format("{}: classes are numbered in the order of their names, from '{}' as 0 to '{}' as {}",
                                 origin, abbreviated(*names.begin()), abbreviated(*names.rbegin()), classes_ - 1));
  }

  std::vector<std::int64_t> numbered(const std::vector<TextLine>& labels, const std::string& origin) {
    std::ranges::for_each(labels, require_decoded);
    if (names_.empty() && std::ranges::none_of(labels, is_number)) {
      name_alphabetically(labels, origin);
    }
    std::vector<std::int64_t> numbers;
    numbers.reserve(labels.size());
    for (const TextLine& label : labels) {
      const auto place = [&] {
        return (label.number > 0 ? fmt::format("line {}: ", label.number) : "") + "'" + abbreviated(label.text) + "'";
      };
      if (const std::optional<std::int64_t> named = names_.find(label.text)) {
        if (*named == NameIndex::several) {
          fail("{} is the name of several classes", place());
        }
        numbers.push_back(*named);
      } else if (const std::optional<double> number = number_in(label.text); number && is_class(*number, classes_)) {
        numbers.push_back(static_cast<std::int64_t>(*number));
      } else {
        fail("{} is not {}a class from 0 to {}", place(), names_.empty() ? "" : "in the list of classes, nor ",
             classes_ - 1);
      }
    }
    return numbers;
  }

  const DataSet& samples_;
  std::int64_t classes_;
  Notes& notes_;
  std::string file_;
  NameIndex names_;
};

}  // namespace

std::vector<std::int64_t> read_labels(const DataSet& samples, std::int64_t classes, std::vector<std::string>& notes) {
  return LabelReader(samples, classes, notes).read();
}

}  // namespace npuscope
