#include "formats/label_table.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/fields.h"
#include "formats/name_index.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;

using Row = std::vector<std::string>;

// Finds a sample by its path or its file's name, with or without the suffix.
class SampleIndex {
 public:
  explicit SampleIndex(const DataSet& samples) {
    for (std::int64_t sample = 0; sample < std::ssize(samples); ++sample) {
      const fs::path key = samples.key(sample);
      paths_.add(key, sample);
      stems_.add(fs::path(key).replace_extension(), sample);
      for (const fs::path& alias : {key.filename(), key.stem()}) {
        file_names_.add(alias, sample);
      }
    }
  }

  [[nodiscard]] std::optional<std::int64_t> find(std::string name) const {
    std::optional<std::int64_t> found = paths_.find(name);
    std::ranges::replace(name, '\\', '/');
    found = found ? found : paths_.find(name);
    found = found ? found : file_names_.find(name);
    found = found ? found : stems_.find(name);
    // The path may start further up, but it must then end in the sample's whole path.
    for (std::size_t slash = name.find('/'); !found && slash != std::string::npos; slash = name.find('/', slash + 1)) {
      found = paths_.find(name.substr(slash + 1));
      found = found ? found : stems_.find(name.substr(slash + 1));
    }
    return found;
  }

 private:
  NameIndex paths_;
  NameIndex stems_;  // paths without their suffixes
  NameIndex file_names_;
};

std::optional<std::size_t> column_headed_label(Row header) {
  std::ranges::transform(header, header.begin(), lower_case);
  for (const std::string_view title : {"label", "class", "target"}) {
    if (const auto found = std::ranges::find(header, title); found != header.end()) {
      return found - header.begin();
    }
  }
  return std::nullopt;
}

class LabelTable {
 public:
  LabelTable(std::span<const TextLine> lines, char separator, const SampleIndex& index)
      : lines_(lines), separator_(separator), index_(index) {
    const auto first = std::ranges::find_if(lines, [&](const TextLine& line) { return names_a_sample(line); });
    body_ = {first, lines.end()};
    // Above it may be comments, a spreadsheet's "sep=;", the header, and rows for other samples.
    for (auto line = lines.begin(); line != first && !label_column_; ++line) {
      if (Row row = row_of(*line, separator); row.size() > 1 && (header_.empty() || column_headed_label(row))) {
        label_column_ = column_headed_label(row);
        lines_ = {number_in(row.back()) ? line : line + 1, lines.end()};
        header_ = std::move(row);
      }
    }
    if (header_.empty()) {
      lines_ = body_;
    }
  }

  [[nodiscard]] bool empty() const { return body_.empty(); }

  [[nodiscard]] std::vector<TextLine> labels(const DataSet& samples, std::vector<std::string>& notes) const {
    const std::string file = printable(samples.files().labels.string());
    std::size_t width = 0;
    for (const TextLine& line : body_) {
      width = std::max(width, row_of(line, separator_).size());
    }
    const std::size_t name_column = column_of_names(width);
    const std::size_t label_column = label_column_.value_or(width - (name_column == width - 1 ? 2 : 1));
    if (!label_column_ && width > 2) {
      if (std::ranges::all_of(body_, [&](const TextLine& line) { return is_one_hot(line, name_column); })) {
        throw InputError("it seems to have a column for each class", "Give each sample's class in a column 'label'.");
      }
      notes.push_back(fmt::format("{}: column {} of {} is taken as the label", file, label_column + 1, width));
    }
    std::vector<TextLine> labels(samples.size());
    std::int64_t unused = 0;
    for (const TextLine& line : lines_) {
      const Row row = row_of(line, separator_);
      const std::optional<std::int64_t> sample =
          name_column < row.size() ? index_.find(row[name_column]) : std::nullopt;
      if (!sample) {
        ++unused;
        continue;
      }
      const std::string name = abbreviated(row[name_column]);
      require(*sample != NameIndex::several, "line {}: several samples are called '{}'", line.number, name);
      require(label_column < row.size() && !row[label_column].empty(), "line {}: '{}' has no label", line.number, name);
      TextLine& label = labels[*sample];
      require(label.number == 0 || label.text == row[label_column], "line {}: '{}' has another label on line {}",
              line.number, name, label.number);
      label = {line.number, row[label_column]};
    }
    if (const auto missing = std::ranges::find(labels, 0, &TextLine::number); missing != labels.end()) {
      fail("no line gives a label for {}", samples.name(missing - labels.begin()));
    }
    if (unused > 0) {
      notes.push_back(fmt::format("{}: skipped {} with no sample", file, count_of(unused, "label")));
    }
    return labels;
  }

 private:
  // A number at the end is a label, and the last of several words may be part of one.
  [[nodiscard]] bool names_a_sample(const TextLine& line) const {
    const Row row = row_of(line, separator_);
    const bool ends_in_label = separator_ == ' ' || number_in(row.back());
    return row.size() > 1 && std::any_of(row.begin(), row.end() - (ends_in_label ? 1 : 0),
                                         [&](const std::string& cell) { return index_.find(cell).has_value(); });
  }

  [[nodiscard]] bool is_one_hot(const TextLine& line, std::size_t name_column) const {
    const Row row = row_of(line, separator_);
    const auto count = [&](double value) {
      return std::ranges::count(row | std::views::drop(name_column + 1), value, number_in);
    };
    return count(0) > 0 && count(1) == 1 && std::cmp_equal(count(0) + name_column + 2, row.size());
  }

  // Row numbers and folds also match samples that are called 0, 1 and so on.
  [[nodiscard]] std::size_t column_of_names(std::size_t width) const {
    struct Matches {
      bool has_words = false;
      std::set<std::pair<std::int64_t, std::int64_t>> lines_and_samples;
      std::set<std::int64_t> samples;
    };
    std::map<std::size_t, Matches> columns;
    for (const TextLine& line : body_) {
      const Row row = row_of(line, separator_);
      for (std::size_t column = 0; column < row.size(); ++column) {
        const bool is_word = !number_in(row[column]);
        const bool is_label = label_column_ ? column == label_column_ : column == width - 1 && !is_word;
        if (const std::optional<std::int64_t> sample = is_label ? std::nullopt : index_.find(row[column])) {
          columns[column].has_words |= is_word;
          columns[column].lines_and_samples.emplace(line.number, *sample);
          columns[column].samples.insert(*sample);
        }
      }
    }
    require(!columns.empty(), "no column but the labels' names a sample");
    const auto merit = [&](const auto& entry) {
      const auto& [column, matches] = entry;
      return std::tuple(matches.has_words, matches.samples.size(),
                        column >= header_.size() || !header_[column].empty());
    };
    const auto& best = *std::ranges::max_element(columns, {}, merit);
    for (const auto& other : columns) {
      if (merit(other) == merit(best) && other.second.lines_and_samples != best.second.lines_and_samples) {
        throw InputError(fmt::format("column {} names the samples, but so does column {}, in another order",
                                     best.first + 1, other.first + 1),
                         "Keep only the names and the labels.");
      }
    }
    return best.first;
  }

  std::span<const TextLine> lines_;  // below the header
  std::span<const TextLine> body_;   // from the first that names a sample
  char separator_;
  const SampleIndex& index_;
  Row header_;
  std::optional<std::size_t> label_column_;
};

}  // namespace

std::vector<std::string> row_of(const TextLine& line, char separator) {
  std::vector<std::string> fields = fields_of(line.text, separator);
  if (separator == ' ' && fields.size() > 2) {
    return {fields_of(line.text.substr(0, line.text.rfind(' ')), '\n').front(), fields.back()};
  }
  return fields;
}

std::optional<std::vector<TextLine>> labels_by_name(std::span<const TextLine> lines, const DataSet& samples,
                                                    std::vector<std::string>& notes) {
  if (std::ranges::all_of(
          lines, [](const TextLine& line) { return line.text.find_first_of(label_separators) == std::string::npos; })) {
    return std::nullopt;
  }
  const SampleIndex index(samples);
  for (const char separator : label_separators) {
    if (const LabelTable table(lines, separator, index); !table.empty()) {
      return table.labels(samples, notes);
    }
  }
  return std::nullopt;
}

}  // namespace npuscope
