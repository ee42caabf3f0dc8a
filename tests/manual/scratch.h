#pragma once

#include <filesystem>
#include <string>

namespace npuscope::manual {

inline constexpr bool has_window = NPUSCOPE_HAS_WINDOW != 0;

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

// A temporary folder with a shell in it, which has the programs on its PATH and no display.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Adds what a built checkout has, and a file for each name that the manual uses for one of the reader's.
  void stock();
  void write(const std::string& name, const std::string& text);

  // The folder and the exported variables carry over to the next command. Any part of a pipeline gives the status.
  Outcome run(const std::string& command);

 private:
  std::filesystem::path root_;
  std::filesystem::path work_;
};

}  // namespace npuscope::manual
