#include "analysis/layer_drafts.h"

#include <algorithm>
#include <span>

#include "analysis/stripes.h"

namespace npuscope {
namespace {

using ethosu::Kernel;

constexpr std::size_t most_siblings = 8;

}  // namespace

// A layer reads only layers that began before it, which keeps the graph in order and free of cycles.
bool LayerDrafts::may_join(std::size_t draft, const Kernel& kernel, const KernelReads& reads) const {
  const LayerDraft& open = drafts_[draft];
  return stripes::alike(kernel_of(open.layer.pieces.front()), kernel) && open.layer.table == reads.table &&
         open.operands.size() == reads.operands.size() &&
         std::ranges::all_of(reads.operands, [&](const std::set<int>& tensors) {
           return tensors.empty() || *tensors.rbegin() < tensor_of(draft);
         });
}

bool LayerDrafts::is_striped(int tensor) const {
  return tensor >= first_tensor_ && drafts_[tensor - first_tensor_].stripe > 0;
}

bool LayerDrafts::is_next_stripe(std::size_t draft, const Kernel& kernel, const KernelReads& reads) const {
  const LayerDraft& open = drafts_[draft];
  const Piece& above = open.layer.pieces[open.stripe];
  if (!may_join(draft, kernel, reads) || above.weights != reads.piece.weights || above.scales != reads.piece.scales ||
      kernel_of(above).extent.depth != kernel.extent.depth) {
    return false;
  }
  // Where a rolling buffer wraps, the rows are no older, and come from the same producer.
  const std::set<int>& read = reads.operands.front();
  const bool has_same_producer = !read.empty() && std::ranges::includes(open.operands.front(), read);
  const bool wraps = reads.input_time > open.input_time ||
                     (reads.input_time == open.input_time && kernel.input.bases[0] < kernel_of(above).input.bases[0] &&
                      std::ranges::all_of(read, [&](int tensor) { return is_striped(tensor); }));
  return stripes::reads_on(kernel_of(above), kernel) || (has_same_producer && wraps);
}

// Where the address does not tell, because another layer shares the rolling buffer or the rows lie apart. A layer in
// a cascade reads newer rows of the same producer, or has been reading on stripe by stripe. Of several that fit, the
// one whose turn it is has waited longest.
std::optional<std::size_t> LayerDrafts::cascade_member(const Kernel& kernel, const KernelReads& reads) const {
  const auto readers = reads.operands.empty() || reads.operands.front().empty()
                           ? readers_.end()
                           : readers_.find(*reads.operands.front().begin());
  if (readers == readers_.end()) {
    return std::nullopt;
  }
  std::optional<std::size_t> oldest;
  const auto last_job = [&](std::size_t draft) { return drafts_[draft].layer.pieces.back().job; };
  for (const std::size_t draft : std::span(readers->second).last(std::min(readers->second.size(), most_siblings))) {
    const LayerDraft& open = drafts_[draft];
    const bool has_newer_rows = reads.input_time > last_job(draft) && is_striped(readers->first);
    const bool wraps_to_start =
        open.stripe > 0 && kernel.output.bases[0] == kernel_of(open.layer.pieces.front()).output.bases[0];
    if ((has_newer_rows || wraps_to_start) && is_next_stripe(draft, kernel, reads) &&
        (!oldest || last_job(draft) < last_job(*oldest))) {
      oldest = draft;
    }
  }
  return oldest;
}

// The layer that the kernel belongs to, which may be new. Sets the piece's place in it.
std::size_t LayerDrafts::place(const Kernel& kernel, KernelReads& reads) {
  const auto start_stripe = [&](std::size_t draft) {
    LayerDraft& open = drafts_[draft];
    reads.piece.row = open.layer.extent.height;
    open.stripe = open.layer.pieces.size();
    open.input_time = reads.input_time;
    by_address_below_[{kernel.output.region, stripes::address_below(kernel)}] = draft;
    return draft;
  };
  if (latest_ && may_join(*latest_, kernel, reads)) {
    const Piece& previous = drafts_[*latest_].layer.pieces.back();
    if (stripes::continues_channels(kernel_of(previous), kernel) && previous.scales != reads.piece.scales) {
      reads.piece.row = previous.row;
      reads.piece.channel = previous.channel + kernel_of(previous).extent.depth;
      return *latest_;
    }
    if (stripes::continues_transposing(kernel_of(previous), kernel)) {
      return start_stripe(*latest_);
    }
  }
  const std::pair start{kernel.output.region, kernel.output.bases[0]};
  for (const auto* addresses : {&by_address_below_, &by_first_address_}) {
    if (const auto found = addresses->find(start);
        found != addresses->end() && is_next_stripe(found->second, kernel, reads)) {
      return start_stripe(found->second);
    }
  }
  if (const std::optional<std::size_t> draft = cascade_member(kernel, reads)) {
    return start_stripe(*draft);
  }
  by_first_address_[start] = drafts_.size();
  for (const int tensor : reads.operands.empty() ? std::set<int>() : reads.operands.front()) {
    readers_[tensor].push_back(drafts_.size());
  }
  drafts_.push_back(
      {.layer = {.extent = {0, kernel.extent.width, 0}, .table = reads.table}, .operands = reads.operands});
  return start_stripe(drafts_.size() - 1);
}

std::size_t LayerDrafts::add(const Kernel& kernel, KernelReads& reads) {
  const std::size_t index = place(kernel, reads);
  latest_ = index;
  LayerDraft& draft = drafts_[index];
  draft.layer.pieces.push_back(reads.piece);
  kernels::Extent& extent = draft.layer.extent;
  extent.height = std::max(extent.height, reads.piece.row + kernel.extent.height);
  extent.depth = std::max(extent.depth, reads.piece.channel + kernel.extent.depth);
  for (std::size_t i = 0; i < reads.operands.size(); ++i) {
    draft.operands[i].merge(reads.operands[i]);
  }
  return index;
}

}  // namespace npuscope
