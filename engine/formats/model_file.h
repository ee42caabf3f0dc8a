#pragma once

#include "graph/module.h"

namespace npuscope {

// Reads a model in whichever format its content shows. Formats that are known but not read are refused by name.
Module read_model(ByteView file);

}  // namespace npuscope
