#pragma once

#include "graph/module.h"
#include "graph/record.h"

namespace npuscope {

// The module as a pass had left it after the first `count` of its rewrites.
Module after_rewrites(Module before, const Record& record, std::size_t count);

}  // namespace npuscope
