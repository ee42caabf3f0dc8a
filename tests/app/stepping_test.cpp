#include <QAction>
#include <QTreeWidget>

#include "fixture.h"
#include "operators/npu/kernel.h"
#include "session/pipeline.h"

namespace npuscope::window {
namespace {

QTreeWidgetItem& pass_named(Driver& driver, const QString& name) {
  return *driver.find<QTreeWidget>("passes").findItems(name, Qt::MatchExactly).at(0);
}

// The example, with a pass that changes numbers and says so.
void open_with_inexact_pass(Driver& driver) {
  driver.trigger("open_example");
  const auto raise = [](Rewriter& rewriter, const Op<npu::Kernel>& op) {
    if (npu::Kernel kernel = op.attributes(); kernel.function == npu::Function::depthwise) {
      ++kernel.output_zero;
      rewriter.replace(rewriter.add(kernel, op->inputs, op.output()->type), Promise::within(1, "it adds one"));
    }
  };
  Pipeline pipeline = ethosu_pipeline();
  pipeline.insert(std::ranges::find(pipeline, "plan-storage", &Pass::name),
                  {"add-one", "Adds one", for_each<npu::Kernel>(raise)});
  const Module source = driver.workspace().compilation()->stages().front().step.module;
  driver.workspace().adopt(compiled(Session("example", source, {}, pipeline), {}));
  driver.settle();
}

}  // namespace

class SteppingTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void steps_forward_and_back_over_idle_passes() {
    Driver driver;
    CHECK_CONTAINS(driver.view_message(), "No model is open");
    driver.trigger("open_example");
    CHECK_CONTAINS(driver.label("figures"), "14 of 14 operators on the NPU");
    QVERIFY(driver.rows("passes").contains("fold-pad | −1 ~1 exact | yes"));
    QVERIFY(!driver.find<QAction>("back").isEnabled());

    QVERIFY(pass_named(driver, "fold-constants").isHidden());
    driver.trigger("forward");
    CHECK_CONTAINS(driver.label("pass_summary"), "place: ");
    driver.press("hide_idle");
    QVERIFY(!pass_named(driver, "fold-constants").isHidden());
    driver.trigger("back");
    CHECK_CONTAINS(driver.label("pass_summary"), "fold-constants: ");
    driver.trigger("next_change");
    QCOMPARE(driver.find<QTreeWidget>("passes").currentItem()->text(0), "tabulate");
    QCOMPARE(driver.nodes("before", Change::removed), QStringList({"tfl.logistic", "tfl.tanh"}));
    QCOMPARE(driver.rows("pass_log").filter("exact").size(), 2);

    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("pass_summary"), "emit: ");
    QVERIFY(!driver.find<QAction>("forward").isEnabled());
    driver.trigger("first");
    QVERIFY(driver.nodes("after", Change::none).contains("tfl.softmax"));
  }

  void steps_one_rewrite_at_a_time() {
    Driver driver;
    driver.trigger("open_example");
    driver.trigger("next_rewrite");
    CHECK_CONTAINS(driver.label("pass_summary"), "tabulate, rewrite 1 of 2");
    QCOMPARE(driver.nodes("before", Change::removed), QStringList("tfl.logistic"));
    QVERIFY(driver.nodes("after", Change::none).contains("tfl.tanh"));
    driver.trigger("next_rewrite");
    QCOMPARE(driver.nodes("before", Change::removed), QStringList("tfl.tanh"));
    CHECK_CONTAINS(driver.find<QTreeWidget>("passes").currentItem()->text(0), "tfl.tanh");
    driver.trigger("next_rewrite");
    CHECK_CONTAINS(driver.label("pass_summary"), "lower-softmax, rewrite 1 of 1");
    driver.trigger("previous_rewrite");
    driver.trigger("forward");
    QCOMPARE(driver.nodes("before", Change::removed).size(), 2);
  }

  void switches_a_pass_off_and_shows_the_cost() {
    Driver driver;
    driver.trigger("open_example");
    pass_named(driver, "fuse-activations").setCheckState(0, Qt::Unchecked);
    driver.settle();
    QCOMPARE(pass_named(driver, "fuse-activations").text(1), "switched off");
    CHECK_CONTAINS(driver.label("figures"), "ms estimated (+");
    pass_named(driver, "fuse-activations").setCheckState(0, Qt::Checked);
    driver.settle();
    CHECK_CONTAINS(driver.label("figures"), "ms estimated (−");
  }

  void breaks_where_the_selected_operator_is_touched() {
    Driver driver;
    driver.trigger("open_example");
    driver.click_node("after", "tfl.tanh");
    driver.trigger("break_on_selection");
    driver.trigger("run_to_end");
    QCOMPARE(driver.label("pass_summary"), "Stopped: tabulate touches the selected operator.");
    QCOMPARE(driver.nodes("before", Change::removed), QStringList("tfl.tanh"));
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("pass_summary"), "fuse-activations touches");
  }

  void breaks_where_a_number_changes() {
    Driver driver;
    open_with_inexact_pass(driver);
    driver.trigger("break_on_number");
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("pass_summary"), "Stopped: add-one changes 'block/depthwise'");
    CHECK_CONTAINS(driver.label("inspected"), "npu.depthwise");
    driver.trigger("run_to_end");
    CHECK_CONTAINS(driver.label("pass_summary"), "no number changed");
  }
};

static const bool is_known = add_suite<SteppingTest>();

}  // namespace npuscope::window

#include "stepping_test.moc"
