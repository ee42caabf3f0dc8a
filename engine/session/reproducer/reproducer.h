#pragma once

#include "analysis/verify.h"
#include "base/files.h"
#include "session/session.h"

// A small model and input that show a difference, for a bug report. docs/compiled-files.md describes them.
namespace npuscope::reproducer {

struct Reproducer {
  std::vector<FileToWrite> files;  // relative to its folder
  std::string summary;             // how far it shrank, and what was confirmed
  std::string command;             // shows the difference when it is run in the folder
  std::int64_t operators = 0;
  std::int64_t original_operators = 0;
  // The small model itself was seen to differ. If not, `command` runs copies of the whole files.
  bool is_confirmed = false;
};

// For what verify() found in the session's stages on `frames`.
Reproducer of_breach(const Session& session, const Breach& breach, const std::vector<std::vector<ArrayRef>>& frames,
                     const Progress& progress = {});

// For two files as they were opened. If just one is a source, it is `first`. Throws if they agree on `frames`.
Reproducer of_difference(const Session& first, const Session& second, const std::vector<std::vector<ArrayRef>>& frames,
                         const Progress& progress = {});

// Throws unless the folder is new or empty, so that nothing of an earlier one goes into a report.
void require_free(const std::filesystem::path& folder);

// Whole or not at all.
void write(const std::filesystem::path& folder, const Reproducer& reproducer);

}  // namespace npuscope::reproducer
