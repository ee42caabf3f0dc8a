#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/module.h"

namespace npuscope::fuzz {

// By target.
using Seeds = std::map<std::string, std::set<Bytes>, std::less<>>;

// Each model in every form that it can take, and samples of the files that are not models.
Seeds seeds_from(const std::vector<Module>& modules);

}  // namespace npuscope::fuzz
