#include <QAction>
#include <QScopeGuard>
#include <QToolButton>
#include <QXmlStreamReader>

#include "fixture.h"
#include "window/panels/weight_histogram.h"

namespace npuscope::window {
namespace {

// Each operation also reads one from far before it, which is what makes Graphviz slow.
QByteArray long_graph_text(int operations) {
  QString text = "%0 = input : i8[1,16,16,16] scale 0.1\n";
  for (int i = 1; i <= operations; ++i) {
    text += QString("%") + QString("%1 = tfl.add ").arg(i) + "%" + QString::number(i - 1) + ", %" +
            QString::number(i % 20 == 0 ? i / 3 : std::max(0, i - 3)) + "\n";
  }
  return (text + "output %" + QString::number(operations) + "\n").toUtf8();
}

bool has_overlaps(const Drawing& drawing) {
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (drawing.nodes[i].box.intersects(drawing.nodes[j].box)) {
        return true;
      }
    }
  }
  return false;
}

// An empty script cannot be run.
QScopeGuard<std::function<void()>> use_layout_script(const QByteArray& script) {
  const QString path = write("layout.sh", script);
  QFile::setPermissions(
      path, QFile::ReadOwner | QFile::WriteOwner | (script.isEmpty() ? QFile::Permissions() : QFile::ExeOwner));
  qputenv("NPUSCOPE_LAYOUT", path.toLocal8Bit());
  return QScopeGuard<std::function<void()>>([] { qunsetenv("NPUSCOPE_LAYOUT"); });
}

// A tanh and a sigmoid side by side, their sum, and a sine that the NPU cannot do.
QString branching_model() {
  return write("branching.txt",
               "%x = input : i8[1,4,4,16] scale 0.1\n"
               "%t = tfl.tanh %x : i8[1,4,4,16] scale 0.0078125 name \"<b>&x\"\n"
               "%l = tfl.logistic %x : i8[1,4,4,16] scale 0.00390625 zero -128\n"
               "%s = tfl.add %t, %l : i8[1,4,4,16] scale 0.02\n"
               "%f = tfl.dequantize %s : f32[1,4,4,16]\n"
               "%y = tfl.sin %f : f32[1,4,4,16]\n"
               "output %y\n");
}

std::size_t node_titled(const Canvas& canvas, const QString& title) {
  const std::vector<Drawing::Node>& nodes = canvas.drawing().nodes;
  return std::ranges::find(nodes, title, &Drawing::Node::title) - nodes.begin();
}

double figure_of(const Canvas& canvas, const QString& title) {
  return canvas.marks().nodes.at(node_titled(canvas, title)).figure.value_or(-1);
}

double sum_of_figures(const Canvas& canvas) {
  double sum = 0;
  for (const Marks::Node& mark : canvas.marks().nodes) {
    sum += mark.figure.value_or(0);
  }
  return sum;
}

QString title_after_key(Driver& driver, Qt::Key key) {
  auto& canvas = driver.find<Canvas>("after");
  QTest::keyClick(&canvas, key);
  driver.settle();
  return canvas.drawing().nodes.at(canvas.selected().value_or(-1)).title;
}

}  // namespace

class GraphTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void opens_on_what_changed_and_links_both_sides() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_pass("lower-softmax");
    const auto& before = driver.find<Canvas>("before");
    const std::size_t softmax = before.drawing().nodes.size() - 2;
    QCOMPARE(before.change_of(softmax), Change::removed);
    QVERIFY(before.is_in_view(softmax));
    QCOMPARE(before.zoom(), 1.0);

    driver.click_node("after", "npu.clz");
    QCOMPARE(before.selected(), softmax);
    CHECK_CONTAINS(driver.label("remark"), "leading zeros");
    QVERIFY(driver.rows("properties").contains("Came from | in lower-softmax"));
    driver.click_property("tfl.softmax");
    QCOMPARE(driver.label("inspected"), "#13 tfl.softmax");
    QVERIFY(driver.rows("properties").contains("Became | in lower-softmax"));
    QVERIFY(driver.rows("properties").contains("zero point | -128"));
  }

  void shows_multipliers_as_integers_and_reals() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_node("after", "tfl.mul");
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("inspected"), "npu.mul");
    // The scales are 0.045 and 1/256 in, and 0.03 out.
    const QString multiplier = driver.rows("properties").filter("Multiplier").value(0);
    CHECK_CONTAINS(multiplier, QRegularExpression("[0-9]{10} >> 38 = 0.0058593"));
  }

  void folds_a_lowering_until_it_is_opened() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_pass("lower-softmax");
    QVERIFY(driver.nodes("after", Change::added).contains("npu.clz"));
    driver.trigger("run_to_end");
    const auto is_open = [&] { return driver.nodes("after", Change::none).contains("npu.clz"); };
    QVERIFY(!is_open());
    driver.click_node("after", "tfl.softmax");
    QCOMPARE(driver.label("inspected"), "#13 tfl.softmax");
    title_after_key(driver, Qt::Key_Return);
    QVERIFY(is_open());
    QCOMPARE(title_after_key(driver, Qt::Key_Return), "tfl.softmax");
    QVERIFY(!is_open());

    auto& canvas = driver.find<Canvas>("after");
    QTest::mouseClick(&canvas, Qt::LeftButton, {},
                      canvas.pixels_of(node_titled(canvas, "tfl.softmax")).topRight().toPoint());
    driver.settle();
    QVERIFY(is_open());
    title_after_key(driver, Qt::Key_Return);
    driver.type("search", "clz");
    QVERIFY(is_open());
    QCOMPARE(driver.label("matches"), "1 of 1");
    QVERIFY(canvas.is_in_view(node_titled(canvas, "npu.clz")));
    driver.type("search", "no such thing");
    QCOMPARE(driver.label("matches"), "Not found");
  }

  void draws_one_rewrite() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_pass("tabulate");
    const std::size_t step = driver.workspace().step();
    driver.workspace().go_to({step, 0});
    driver.settle();
    QCOMPARE(driver.nodes("before", Change::removed), QStringList("tfl.logistic"));
    QVERIFY(driver.nodes("after", Change::none).contains("tfl.tanh"));
    driver.workspace().go_to({step, 1});
    driver.settle();
    QCOMPARE(driver.nodes("before", Change::removed), QStringList("tfl.tanh"));
    QVERIFY(!driver.nodes("before", Change::none).contains("tfl.logistic"));
  }

  void shows_a_step_as_text() {
    Driver driver;
    driver.drop(branching_model());
    driver.choose("graph_form", "Text diff");
    driver.click_pass("tabulate");
    const QStringList lines = driver.rows("text_diff");
    QCOMPARE(lines.filter(QRegularExpression("^- .*tfl.(tanh|logistic)")).size(), 2);
    QCOMPARE(lines.filter(QRegularExpression("^[+] .*table = 256 values")).size(), 2);
    QCOMPARE(lines.filter(QRegularExpression("^  .*tfl.add")).size(), 1);
    driver.click_row("text_diff", 1);
    QCOMPARE(driver.label("inspected"), "#0 tfl.tanh");
    driver.click_pass("allocate");
    QVERIFY(!driver.rows("text_diff").filter(QRegularExpression("^[+] # buffer .* at [0-9]")).empty());
    driver.choose("graph_form", "Drawing");
    // The two branches and their sum have become one table.
    QCOMPARE(driver.nodes("after", Change::none).filter("npu.").size(), 1);
  }

  void follows_edges_by_keyboard() {
    Driver driver;
    driver.drop(branching_model());
    QCOMPARE(title_after_key(driver, Qt::Key_Down), "input");
    QStringList branches{title_after_key(driver, Qt::Key_Down)};
    branches << title_after_key(driver, Qt::Key_Right);
    QCOMPARE(title_after_key(driver, Qt::Key_Left), branches.front());
    branches.sort();
    QCOMPARE(branches, QStringList({"tfl.logistic", "tfl.tanh"}));
    QCOMPARE(title_after_key(driver, Qt::Key_Down), "tfl.add");
    QCOMPARE(title_after_key(driver, Qt::Key_End), "output");
    QCOMPARE(title_after_key(driver, Qt::Key_Up), "tfl.sin");
  }

  void says_why_an_operator_is_on_the_cpu() {
    Driver driver;
    driver.drop(branching_model());
    const auto& canvas = driver.find<Canvas>("after");
    QVERIFY(canvas.marks().nodes.at(node_titled(canvas, "tfl.sin")).on_cpu != nullptr);
    QVERIFY(canvas.marks().nodes.at(node_titled(canvas, "tfl.add")).on_cpu == nullptr);
    driver.press("next_on_cpu");
    driver.press("next_on_cpu");
    QCOMPARE(driver.label("matches"), "2 of 2");
    QCOMPARE(driver.label("inspected"), "#4 tfl.sin");
    CHECK_CONTAINS(driver.label("remark"), "On the CPU: ");
  }

  void colours_by_cycles_memory_and_error() {
    Driver driver;
    driver.drop(branching_model());
    const auto& canvas = driver.find<Canvas>("after");
    driver.choose("overlay", "Colour by cycles");
    QCOMPARE(sum_of_figures(canvas), static_cast<double>(driver.workspace().compilation()->timeline.cycles));
    QCOMPARE(figure_of(canvas, "tfl.sin"), -1.0);
    driver.choose("overlay", "Colour by memory");
    // 256 bytes in, and 256 floats out.
    QCOMPARE(figure_of(canvas, "tfl.dequantize"), 1280.0);
    driver.choose("overlay", "Colour by error");
    // A table rounds to the nearest step, but tanh reaches 1 and the table only 127/128.
    QVERIFY(figure_of(canvas, "tfl.tanh") > 0.9 && figure_of(canvas, "tfl.tanh") <= 1.001);
    CHECK_CONTAINS(driver.label("overlay_meaning"), "error against float so far");
  }

  void saves_a_picture() {
    Driver driver;
    driver.drop(branching_model());
    driver.click_pass("tabulate");
    driver.press("save_graph");
    driver.choose_file(scratch("graph.svg"));
    QStringList texts;
    QXmlStreamReader svg(read(scratch("graph.svg")));
    while (!svg.atEnd()) {
      if (svg.readNext() == QXmlStreamReader::Characters) {
        texts << svg.text().toString();
      }
    }
    QVERIFY(!svg.hasError());
    QVERIFY(texts.contains("<b>&x") && texts.contains("tfl.tanh") && texts.contains("+ added"));
    QCOMPARE(texts.count("tfl.add"), 2);
    driver.press("save_graph");
    driver.choose_file(scratch("graph.png"));
    QVERIFY(QImage(scratch("graph.png")).height() > driver.find<Canvas>("after").drawing().bounds.height());
  }

  void inspects_weights_in_a_source_and_in_a_compiled_file() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_node("after", "tfl.fully_connected");
    const auto& shown = driver.find<WeightHistogram>();
    QVERIFY(shown.isVisible());
    const ConstantHistogram source = shown.histogram();
    QCOMPARE(source.total, 320);

    driver.drop(compiled_example());
    QVERIFY(!shown.isVisible());
    const std::vector<Drawing::Node>& layers = driver.find<Canvas>("after").drawing().nodes;
    int last_convolution = -1;
    for (const Drawing::Node& layer : layers) {
      last_convolution = layer.family == Family::convolution ? layer.operation->id : last_convolution;
    }
    driver.type("search", QString("#%1").arg(last_convolution));
    QCOMPARE(shown.histogram().counts, source.counts);
    QVERIFY(driver.rows("properties").contains("Multiplier | 10 channels"));
    QVERIFY(!driver.rows("properties").filter("Registers").empty());
    driver.choose("overlay", "Colour by cycles");
    QCOMPARE(sum_of_figures(driver.find<Canvas>("after")),
             static_cast<double>(driver.workspace().compilation()->timeline.cycles));
    driver.choose("overlay", "Colour by error");
    CHECK_CONTAINS(driver.label("overlay_meaning"), "needs the model");
  }

  void lays_out_again_after_a_kill() {
    Driver driver;
    {
      const auto restore = use_layout_script("#!/bin/sh\nkill -KILL $$\n");
      driver.trigger("open_example");
    }
    driver.press("lay_out_again");
    QVERIFY(driver.find<QLabel>("layout_notice").isHidden());
    QCOMPARE(driver.find<Canvas>("after").drawing().layout_failure, "");
  }

  void survives_the_layout_program_data() {
    QTest::addColumn<QByteArray>("script");
    QTest::newRow("crashes") << QByteArray("#!/bin/sh\nkill -KILL $$\n");
    QTest::newRow("says nonsense") << QByteArray("#!/bin/sh\necho nonsense\n");
    QTest::newRow("is missing") << QByteArray();
  }

  void survives_the_layout_program() {
    QFETCH(const QByteArray, script);
    const auto restore = use_layout_script(script);
    Driver driver;
    driver.trigger("open_example");
    QVERIFY(driver.find<QLabel>("layout_notice").isVisible());
    QVERIFY(!has_overlaps(driver.find<Canvas>("after").drawing()));
    driver.click_node("after", "tfl.add");
    CHECK_CONTAINS(driver.label("inspected"), "tfl.add");
  }

  void cancels_a_layout_that_hangs() {
    Driver driver;
    driver.trigger("open_example");
    {
      const auto restore = use_layout_script("#!/bin/sh\nexec sleep 100\n");
      driver.find<QAction>("run_to_end").trigger();
      QVERIFY(driver.find<QToolButton>("cancel").isVisible());
      QTest::mouseClick(&driver.find<QToolButton>("cancel"), Qt::LeftButton);
      CHECK_CONTAINS(driver.view_message(), "Cancelled");
    }
    driver.click_pass("fold-pad");
    QCOMPARE(driver.nodes("after", Change::changed), QStringList("npu.conv"));
  }

  void lays_out_a_long_graph() {
    Driver driver;
    driver.drop(write("long.txt", long_graph_text(900)));
    const Drawing& drawing = driver.find<Canvas>("after").drawing();
    QCOMPARE(drawing.layout_failure, "");
    QCOMPARE(drawing.nodes.size(), 902U);
    QVERIFY(!has_overlaps(drawing));
    for (const Drawing::Edge& edge : drawing.edges) {
      QVERIFY(drawing.nodes[edge.from].box.bottom() < drawing.nodes[edge.to].box.top());
      QVERIFY(drawing.nodes[edge.to].box.adjusted(-2, -2, 2, 2).contains(edge.path.currentPosition()));
    }
  }
};

static const bool is_known = add_suite<GraphTest>();

}  // namespace npuscope::window

#include "graph_test.moc"
