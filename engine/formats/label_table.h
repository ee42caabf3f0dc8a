#pragma once

#include <optional>
#include <span>

#include "base/text_file.h"
#include "formats/data_set.h"

// Tables in which each row has a sample's name and its label.
namespace npuscope {

inline constexpr std::string_view label_separators = "\t,;|: ";

// Between spaces, all but the last word are one cell.
std::vector<std::string> row_of(const TextLine& line, char separator);

// Each sample's label, with the line that gave it. Nothing if no row names a sample.
std::optional<std::vector<TextLine>> labels_by_name(std::span<const TextLine> lines, const DataSet& samples,
                                                    std::vector<std::string>& notes);

}  // namespace npuscope
