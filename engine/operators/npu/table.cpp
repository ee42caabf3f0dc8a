#include "operators/npu/table.h"

#include <utility>

#include "base/error.h"
#include "numerics/array.h"

namespace npuscope::npu {

void Table::fields(Fields& field) {
  field("table_function", meaning.function);
  field("table_parameter", meaning.parameter);
  field("table_input_scale", meaning.input_scale);
  field("table_input_zero", meaning.input_zero);
  field("table_output_scale", meaning.output_scale);
  field("table_output_zero", meaning.output_zero);
  field("table", entries);
}

void Table::check(DataType output) const {
  const std::size_t needed = output == DataType::i16 ? 513 : 256;
  require(entries.size() == needed, "the table has {} entries, and an {} output needs {}", entries.size(),
          name_of(output), needed);
  for (const std::int64_t entry : entries) {
    require(entry >= lowest_of(output) && entry <= highest_of(output), "the table entry {} does not fit {}", entry,
            name_of(output));
  }
}

Bytes Table::bytes(DataType output) const {
  if (output != DataType::i16) {
    return Array::of(output, {256}, entries).bytes;
  }
  Bytes bases_and_slopes;
  for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
    append(bases_and_slopes, static_cast<std::int16_t>(entries[i]));
    append(bases_and_slopes, static_cast<std::int16_t>(entries[i + 1] - entries[i]));
  }
  return bases_and_slopes;
}

}  // namespace npuscope::npu
