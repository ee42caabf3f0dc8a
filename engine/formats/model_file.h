#pragma once

#include "graph/module.h"

namespace npuscope {

// True if the file starts like a model, be it damaged or of a kind that is not read.
bool looks_like_model(ByteView file);

// Reads a model in whichever format its content shows. Formats that are known but not read are refused by name.
Module read_model(ByteView file);

}  // namespace npuscope
