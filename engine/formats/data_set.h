#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "formats/image.h"
#include "formats/npy.h"

// Many samples on disk, read one at a time. docs/accuracy.md gives the layouts.
namespace npuscope {

struct DataSetFiles {
  // For each of a model's inputs, a folder or a file. Or one folder, with a subfolder for each sample.
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path labels;   // may be empty
  std::filesystem::path classes;  // their names in order; may be empty
  std::optional<image::Range> pixel_range;
  bool sequence = false;  // each file is the frames of one sample
};

struct SampleInput {
  std::string place;  // for messages
  Array values;       // whole frames; real values are not yet rounded
  std::string how;    // for a picture
};

// True for a .npy file with several samples for `input`.
bool is_stack(const std::filesystem::path& path, const Tensor& input);

// "2.npy" comes before "10.npy".
bool is_naturally_before(std::string_view first, std::string_view second);

class DataSet {
 public:
  // Lists the samples, and reads none. `inputs` decide the size and the range of pictures, and the type of raw bytes,
  // which may also be float32 if `takes_raw_floats`.
  DataSet(DataSetFiles files, Tensors inputs, bool takes_raw_floats, std::vector<std::string>& notes,
          const Progress& progress = {});

  [[nodiscard]] const DataSetFiles& files() const { return files_; }
  [[nodiscard]] const Tensors& inputs() const { return inputs_; }
  [[nodiscard]] std::size_t size() const { return sources_.front().size(); }
  // Its path from the folder, or its index in a stack.
  [[nodiscard]] std::string key(std::size_t sample) const;
  // Its path, or "stack.npy[12]".
  [[nodiscard]] std::string name(std::size_t sample) const;
  // A file for each input; none if the sample is part of a stack.
  [[nodiscard]] std::vector<std::filesystem::path> paths(std::size_t sample) const;

  // One for each input.
  [[nodiscard]] std::vector<SampleInput> read(std::size_t sample) const;

 private:
  struct Source {
    std::filesystem::path path;      // the folder of `names`, or the stack
    std::vector<std::string> names;  // in order
    std::optional<npy::Header> stack;
    ArrayRef whole;  // a stack in Fortran order, whose samples are interleaved on disk

    [[nodiscard]] std::size_t size() const { return stack ? stack->shape.front() : names.size(); }
    [[nodiscard]] std::string place(std::size_t sample) const;
    // The sample as a file of its own.
    [[nodiscard]] Bytes read(std::size_t sample, const Tensor& input) const;
  };

  Source open(const std::filesystem::path& path, const Tensor& input, std::vector<std::string>& notes,
              const Progress& progress) const;
  void share_out_subfolders(std::vector<std::string>& notes);
  void check_pairing(std::vector<std::string>& notes) const;

  DataSetFiles files_;
  Tensors inputs_;
  bool takes_raw_floats_;
  std::vector<Source> sources_;  // one for each input
};

}  // namespace npuscope
