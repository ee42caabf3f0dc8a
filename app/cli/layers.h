#pragma once

#include "analysis/compare.h"
#include "analysis/layer_costs.h"
#include "cli/commands.h"

// What the commands say about the layers of a compiled file.
namespace npuscope::cli {

struct Layers {
  Dataflow flow;
  std::vector<LayerLabel> labels;  // one for each layer, and all empty if the source is not known

  // The recovered layer, and the user's operator if it is known.
  [[nodiscard]] std::string text(std::size_t layer) const;
  [[nodiscard]] Json json(std::size_t layer) const;
  // json(), with all that is known about the layer.
  [[nodiscard]] Json details(std::size_t layer) const;
};

// Labels them if --source is given, which runs both files.
Layers layers_of(const Session& compiled, const Arguments& arguments, Reply& reply);

// The model that --source names.
Session open_source(const Arguments& arguments);

ComparedFile compared_file(const Session& session);

// "#3 tfl.conv_2d + #4 tfl.logistic 'gate'"
std::string named_title(const Operations& operations);
Json operations_json(const Operations& operations);

}  // namespace npuscope::cli
