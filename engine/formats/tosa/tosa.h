#pragma once

#include <string>
#include <string_view>

#include "graph/module.h"

// TOSA's two forms: the flatbuffer, and MLIR text. An operator that is not known here is read as tosa::Opaque.
// Both writers take a module whose first graph has only tosa operators, and leave out scales.
namespace npuscope::tosa {

bool has_identifier(ByteView file);

// Reads version 1.x, and refuses any other by its number.
Module read(ByteView file);

// Writes version 1.0. Inputs and outputs are called TosaInput_0 and TosaOutput_0 and so on, as Arm's tools call them.
Bytes write(const Module& module);

bool looks_like_mlir(std::string_view text);

// Reads a module, a function, or bare operations, whose undefined values become inputs. Errors give line and column.
Module parse_mlir(std::string_view text);

enum class MlirForm : std::uint8_t {
  generic,  // "tosa.add"(%0, %1), which every tool for TOSA 1.0 reads
  custom,   // tosa.add %0, %1, as LLVM 22 spells it
};

std::string print_mlir(const Module& module, MlirForm form = MlirForm::generic);

}  // namespace npuscope::tosa
