#pragma once

#include <stdexcept>
#include <vector>

#include "session/session.h"

// What users do with a file once it is read.
namespace npuscope::fuzz {

// Something that no input may cause, such as a wrong answer.
class Finding : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

// Between them, these reach both pipelines, each kind of memory, and both cores.
const std::vector<Options>& option_sets();

// Compiles, checks, verifies and reports, as far as the model is small enough for a fuzzer.
void exercise(Session session);

}  // namespace npuscope::fuzz
