#include "operators/view/views.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// How many parts from `first` on are the pieces of one whole tensor, in order. 0 if they are not.
std::size_t pieces_from(const Rewriter& rewriter, const Tensors& parts, std::size_t first, std::size_t axis) {
  const auto start = rewriter.producer<view::Slice>(parts[first]);
  std::int64_t covered = 0;
  for (std::size_t index = first; start && index < parts.size(); ++index) {
    const auto piece = rewriter.producer<view::Slice>(parts[index]);
    const Shape& whole = start->input()->shape();
    if (!piece || piece->input() != start->input()) {
      return 0;
    }
    const view::Slice& slice = piece->attributes();
    for (std::size_t i = 0; i < whole.size(); ++i) {
      if (slice.step[i] != 1 || slice.begin[i] != (i == axis ? covered : 0) ||
          (i != axis && slice.size[i] != whole[i])) {
        return 0;
      }
    }
    covered += slice.size[axis];
    if (covered == whole[axis]) {
      return index + 1 - first;
    }
  }
  return 0;
}

void join(Rewriter& rewriter, const Op<view::Concat>& op) {
  const std::size_t axis = resolve_axis(op.attributes().axis, op.output()->rank());
  Tensors parts;
  for (std::size_t index = 0; index < op->inputs.size();) {
    const std::size_t pieces = pieces_from(rewriter, op->inputs, index, axis);
    parts.push_back(pieces > 0 ? rewriter.producer(op.input(index))->input() : op.input(index));
    index += std::max<std::size_t>(pieces, 1);
  }
  if (parts != op->inputs) {
    rewriter.replace(rewriter.add(op.attributes(), parts, op.output()->type));
  }
}

}  // namespace

Pass join_slices() {
  return {.name = "join-slices",
          .summary = "Concatenates a tensor in place of its slices, so that it can be written there and not copied",
          .run = for_each<view::Concat>(join)};
}

}  // namespace npuscope::passes
