#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/limits.h"

namespace npuscope {

// The root of a flatbuffer whose tables all lie within it. `kind` is such as "a TFLite model".
template <class Root>
const Root& verified(ByteView file, std::string_view kind) {
  require(std::ssize(file) <= limits::file_bytes, "it passes the limit of {} bytes", limits::file_bytes);
  flatbuffers::Verifier verifier(file.data(), file.size(), limits::bracket_depth, limits::flatbuffer_tables);
  if (!verifier.VerifyBuffer<Root>()) {
    require(verifier.VerifyComplexity(), "it passes the limit of {} tables", limits::flatbuffer_tables);
    throw InputError(fmt::format("it starts as {}, but its tables do not fit in its {} bytes", kind, file.size()),
                     "The file is cut short or damaged: copy or convert it again.");
  }
  return *flatbuffers::GetRoot<Root>(file.data());
}

// Of a vector or a string that may be absent.
template <class T>
std::int64_t length_of(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}

// The items of a vector that may be absent. Converters do not always align 64-bit numbers.
template <class Result, class T>
std::vector<Result> list_of(const flatbuffers::Vector<T>* vector) {
  std::vector<Result> list(length_of(vector));
  for (std::size_t i = 0; i < list.size(); ++i) {
    list[i] = load<T>(vector->Data() + i * sizeof(T));
  }
  return list;
}

// The same for tables or strings.
template <class T>
std::vector<const T*> tables_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* vector) {
  return vector == nullptr ? std::vector<const T*>() : std::vector<const T*>(vector->begin(), vector->end());
}

}  // namespace npuscope
