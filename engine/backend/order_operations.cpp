#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "backend/commands.h"
#include "backend/scheduling/footprints.h"
#include "backend/segments.h"
#include "base/text.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

struct Node {
  const Operation* operation = nullptr;
  std::vector<std::size_t> operands;
  int readers = 0;
  std::int64_t result = 0;
  std::int64_t need = 0;  // the most bytes alive while it, and all that serves it alone, runs
};

// Puts first the operands that need the most beyond what they leave behind, which is the best order for a tree.
void order_operands(const std::vector<Node>& nodes, Node& node) {
  const auto need_of = [&](std::size_t i) { return nodes[i].readers > 1 ? nodes[i].result : nodes[i].need; };
  std::ranges::stable_sort(node.operands, std::greater(), [&](std::size_t i) { return need_of(i) - nodes[i].result; });
  std::int64_t held = 0;
  for (const std::size_t operand : node.operands) {
    node.need = std::max(node.need, held + need_of(operand));
    held += nodes[operand].result;
  }
  node.need = std::max(node.need, held + node.result);
}

// The last one stands for the segment's end, and reads whatever nothing else does.
std::vector<Node> nodes_of(const Segment& segment) {
  std::vector<Node> nodes;
  std::unordered_map<int, std::size_t> producers;
  for (const OperationRef& operation : segment.operations) {
    Node& node = nodes.emplace_back(Node{operation.get()});
    for (const TensorRef& input : operation->inputs) {
      if (const auto producer = input ? producers.find(input->id) : producers.end(); producer != producers.end()) {
        node.operands.push_back(producer->second);
        ++nodes[producer->second].readers;
      }
    }
    for (const TensorRef& output : operation->outputs) {
      node.result += output->type.bytes();
      producers[output->id] = nodes.size() - 1;
    }
  }
  Node end;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    order_operands(nodes, nodes[i]);
    if (nodes[i].readers == 0) {
      end.operands.push_back(i);
    }
  }
  order_operands(nodes, end);
  nodes.push_back(std::move(end));
  return nodes;
}

// By operation id. Nothing leaves its segment.
std::unordered_map<int, std::size_t> depth_first_positions(const Graph& graph) {
  std::unordered_map<int, std::size_t> positions;
  for (const Segment& segment : segments_of(graph)) {
    const std::vector<Node> nodes = nodes_of(segment);
    std::vector<std::pair<std::size_t, std::size_t>> path{{nodes.size() - 1, 0}};  // each node, and its next operand
    while (!path.empty()) {
      const Node& node = nodes[path.back().first];
      if (path.back().second < node.operands.size()) {
        if (const std::size_t next = node.operands[path.back().second++];
            !positions.contains(nodes[next].operation->id)) {
          path.emplace_back(next, 0);
        }
        continue;
      }
      if (node.operation != nullptr) {
        positions.emplace(node.operation->id, positions.size());
      }
      path.pop_back();
    }
  }
  return positions;
}

struct Peaks {
  std::int64_t whole = 0;
  std::int64_t cascaded = 0;
};

Peaks peaks_of(Plan plan, const Graph& graph, const PassContext& context) {
  find_lifetimes(plan, graph);
  const std::vector<Unit> units = units_of(plan);
  std::vector<bool> in_sram(plan.buffers.size());
  for (std::size_t i = 0; i < in_sram.size(); ++i) {
    in_sram[i] = !plan.buffers[i].is_constant();
  }
  const Footprints footprints(plan, graph, units, in_sram, context.progress);
  return {footprints.whole_peak(), footprints.least_peak()};
}

Step run(const Step& step, const PassContext& context, Record& record) {
  const Graph& graph = step.module.main();
  // A state's old value must be read before its new one is written, which no tensor shows.
  if (!graph.states.empty()) {
    return step;
  }
  const std::unordered_map<int, std::size_t> positions = depth_first_positions(graph);
  const auto position_of = [&](const Task& task) { return positions.at(task.operation->id); };
  if (std::ranges::is_sorted(step.plan->tasks, {}, position_of)) {
    return step;
  }
  Plan plan = *step.plan;
  std::ranges::sort(plan.tasks, {}, position_of);
  const Peaks before = peaks_of(*step.plan, graph, context);
  const Peaks after = peaks_of(plan, graph, context);
  if (std::pair(after.cascaded, after.whole) >= std::pair(before.cascaded, before.whole)) {
    return step;
  }
  const std::string saving = after.cascaded < before.cascaded
                                 ? size_text(before.cascaded - after.cascaded) + " of the least SRAM"
                                 : size_text(before.whole - after.whole) + " of SRAM without cascades";
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    if (plan.tasks[i].operation != step.plan->tasks[i].operation) {
      plan.decisions[plan.tasks[i].operation->id].push_back("runs out of the model's order: the new one saves " +
                                                            saving);
    }
  }
  record.outcome = "reordered";
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

Pass order_operations() {
  return {.name = "order-operations",
          .summary = "Runs branches one after another, the hungriest first, if that needs less SRAM",
          .run = run};
}

}  // namespace npuscope::backend
