#include "formats/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <map>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/escaping.h"
#include "base/text.h"

namespace npuscope {
namespace {

// In pixels, for a font of fixed width.
constexpr double letter_width = 7.3;
constexpr double line_height = 15;
constexpr double padding = 8;
constexpr std::size_t longest_line = 40;

struct Box {
  std::vector<std::string> lines;
  bool is_round = false;
  double x = 0;
  double y = 0;

  [[nodiscard]] double width() const {
    return 2 * padding + letter_width * static_cast<double>(std::ranges::max(lines, {}, &std::string::size).size());
  }
  [[nodiscard]] double height() const { return padding + line_height * static_cast<double>(lines.size()); }
};

class Drawing {
 public:
  explicit Drawing(const Graph& graph) {
    for (const TensorRef& input : graph.inputs) {
      add("input", {}, {input}, true);
    }
    for (const OperationRef& operation : graph.operations) {
      add(operation->op.title(), operation->inputs, operation->outputs, false);
    }
    for (const TensorRef& output : graph.outputs) {
      add("output", {output}, {}, true);
    }
  }

  [[nodiscard]] std::string request() const {
    std::string text = fmt::format("{} {}\n", boxes_.size(), arrows_.size());
    for (const Box& box : boxes_) {
      text += fmt::format("{} {}\n", box.width(), box.height());
    }
    for (const auto& [from, to] : arrows_) {
      text += fmt::format("{} {}\n", from, to);
    }
    return text;
  }

  std::string draw(const std::string& answer) && {
    std::istringstream numbers(answer);
    numbers.imbue(std::locale::classic());
    for (Box& box : boxes_) {
      numbers >> box.x >> box.y;
    }
    std::string body;
    for (const auto& [from, to] : arrows_) {
      body += arrow(boxes_[from], boxes_[to], numbers);
    }
    require(!numbers.fail(), "the layout is cut short");
    for (const Box& box : boxes_) {
      body += drawn(box);
    }
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='{0:.1f} {1:.1f} {2:.1f} {3:.1f}' width='{2:.0f}' "
        "height='{3:.0f}' font-family='monospace' font-size='12' text-anchor='middle'>\n"
        "<marker id='head' markerWidth='8' markerHeight='6' refX='8' refY='3' orient='auto'>"
        "<path d='M0,0 L8,3 L0,6' fill='#555'/></marker>\n"
        "<rect x='{0:.1f}' y='{1:.1f}' width='{2:.1f}' height='{3:.1f}' fill='white'/>\n{4}</svg>\n",
        left_ - padding, top_ - padding, right_ - left_ + 2 * padding, bottom_ - top_ + 2 * padding, body);
  }

 private:
  void add(const std::string& title, const Tensors& inputs, const Tensors& outputs, bool is_round) {
    Box box{{abbreviated(title, longest_line)}, is_round};
    if (const Tensors& shown = is_round && outputs.empty() ? inputs : outputs; !shown.empty()) {
      if (!shown.front()->name.empty()) {
        box.lines.push_back(abbreviated(shown.front()->name, longest_line));
      }
      box.lines.push_back(type_text(shown.front()->type));
    }
    for (const TensorRef& input : inputs) {
      if (input && writers_.contains(input->id)) {
        arrows_.emplace(writers_.at(input->id), boxes_.size());
      }
    }
    for (const TensorRef& output : outputs) {
      writers_[output->id] = boxes_.size();
    }
    boxes_.push_back(std::move(box));
  }

  std::string point(double x, double y) {
    left_ = std::min(left_, x);
    right_ = std::max(right_, x);
    top_ = std::min(top_, y);
    bottom_ = std::max(bottom_, y);
    return fmt::format("{:.1f},{:.1f} ", x, y);
  }

  // An arrow without a route is a long one, which goes round on the right.
  std::string arrow(const Box& from, const Box& to, std::istream& numbers) {
    std::size_t count = 0;
    numbers >> count;
    std::string path = "M";
    double x = 0;
    double y = 0;
    for (std::size_t i = 0; i < count && numbers >> x >> y; ++i) {
      path += (i == 1 ? "C" : "") + point(x, y);
    }
    if (count == 0) {
      const double start = from.x + from.width() / 2;
      const double end = to.x + to.width() / 2;
      const double side = std::max(start, end) + 20 * padding;
      path += point(start, from.y) + "C" + point(side, from.y) + point(side, to.y) + point(end, to.y);
    }
    return fmt::format("<path d='{}' fill='none' stroke='#555' marker-end='url(#head)'/>\n", path);
  }

  std::string drawn(const Box& box) {
    const double top = box.y - box.height() / 2;
    point(box.x - box.width() / 2, top);
    point(box.x + box.width() / 2, top + box.height());
    std::string text = fmt::format(
        "<g><rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' rx='{}' fill='#f4f4f4' stroke='#555'/>",
        box.x - box.width() / 2, top, box.width(), box.height(), box.is_round ? 16 : 2);
    for (std::size_t line = 0; line < box.lines.size(); ++line) {
      text += fmt::format("<text x='{:.1f}' y='{:.1f}'{}>{}</text>", box.x,
                          top + line_height * static_cast<double>(line + 1), line == 0 ? " font-weight='bold'" : "",
                          markup_text(box.lines[line]));
    }
    return text + "</g>\n";
  }

  std::vector<Box> boxes_;
  std::set<std::pair<std::size_t, std::size_t>> arrows_;
  std::map<int, std::size_t> writers_;  // by tensor id
  double left_ = 0;
  double right_ = 0;
  double top_ = 0;
  double bottom_ = 0;
};

}  // namespace

std::string svg_text(const Graph& graph, const LayOut& lay_out) {
  Drawing drawing(graph);
  const std::string answer = lay_out(drawing.request());
  return std::move(drawing).draw(answer);
}

}  // namespace npuscope
