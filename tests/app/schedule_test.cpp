#include <QLineEdit>
#include <QTabWidget>
#include <QTextBrowser>

#include "base/text.h"
#include "fixture.h"
#include "window/widgets/box_chart.h"

namespace npuscope::window {

class ScheduleTest : public QObject {
  Q_OBJECT

  // 4 KiB in, 1 KiB out, and two feature maps of 64 KiB between them, which a cascade needs only a few rows of.
  static QString hourglass() {
    const auto layer = [](const QString& to, const QString& from, int depth, int from_depth) {
      QStringList weights;
      for (int i = 0; i < depth * 9 * from_depth; ++i) {
        weights << QString::number(i * i * 37 % 255 - 127);
      }
      return QString(
                 "%{to}w = constant : i8[%1,3,3,%2] scale 0.002 = [%3]\n"
                 "%{to} = tfl.conv_2d %{from}, %{to}w {stride_x = %4, stride_y = %4} : i8[1,%5,%5,%1] scale 0.1\n")
          .replace("{to}", to)
          .replace("{from}", from)
          .arg(depth)
          .arg(from_depth)
          .arg(weights.join(','))
          .arg(depth == 1 ? 2 : 1)
          .arg(depth == 1 ? 32 : 64);
    };
    return write("hourglass.txt", ("%x = input : i8[1,64,64,1] scale 0.1\n" + layer("a", "x", 16, 1) +
                                   layer("b", "a", 16, 16) + layer("y", "b", 1, 16) + "output %y\n")
                                      .toUtf8());
  }

  static std::int64_t sram_of(Driver& driver) { return driver.workspace().compilation()->summary->sram_bytes; }

 private Q_SLOTS:
  void applies_the_point_that_is_clicked() {
    Driver driver({.accelerator = "ethos-u55-128"});
    driver.drop(hourglass());
    driver.show_tab("Sweep");
    const auto& plot = driver.find<Plot>("sweep_plot");
    QCOMPARE(plot.labels(), QStringList({"SRAM (KiB)", "NPU cycles (estimated)"}));
    const Plot::Curve curve = plot.curves().front();
    const QStringList rows = driver.rows("sweep_points");
    QVERIFY(curve.x.size() >= 3 && std::ssize(curve.x) == rows.size());
    QVERIFY(curve.x.front() < 32);

    QTest::mouseClick(&plot.canvas(), Qt::LeftButton, {}, plot.pixel_of(0).toPoint());
    QVERIFY(!driver.workspace().background().is_running("Sweeping budgets"));
    driver.settle();
    QCOMPARE(sram_of(driver), curve.x[0] * 1024);
    QCOMPARE(driver.workspace().compilation()->summary->cycles, curve.y[0]);
    QCOMPARE(plot.curves().at(1).x.front(), curve.x[0]);

    const int row = static_cast<int>(rows.indexOf(QRegularExpression(".*--max-sram.*")));
    driver.click_row("sweep_points", row);
    QCOMPARE(sram_of(driver), curve.x[row] * 1024);
    const std::int64_t budget = rows[row].section(' ', 3, 3).toLongLong();
    QCOMPARE(plot.curves().at(2).x.front() * 1024, budget);
    QCOMPARE(driver.workspace().budget().sram, budget);
    QCOMPARE(driver.rows("sweep_points"), rows);

    driver.choose("accelerator", "ethos-u65-256");
    QCOMPARE(plot.labels().front(), "Dedicated SRAM (KiB)");
    QVERIFY(driver.rows("sweep_points") != rows);
    driver.drop(compiled_example());
    CHECK_CONTAINS(driver.view_message(), "compiled already");
  }

  void sweeps_again_after_cancel() {
    Driver driver;
    driver.drop(hourglass());
    driver.find<QTabWidget>("views").setCurrentWidget(&driver.find<QWidget>("sweep"));
    driver.workspace().background().cancel_all();
    CHECK_CONTAINS(driver.view_message(), "Cancelled");
    driver.show_tab("Graph");
    driver.show_tab("Sweep");
    QCOMPARE(driver.view_message(), "");
    QVERIFY(!driver.rows("sweep_points").empty());
  }

  void schedules_for_the_budget_and_exports_nothing_past_it() {
    {
      Driver driver({.accelerator = "ethos-u55-128"});
      driver.drop(hourglass());
      driver.workspace().set_budget({.sram = 1 << 20});
      driver.workspace().background().cancel_all();
      driver.settle();
      QCOMPARE(driver.workspace().budget().sram, std::nullopt);

      driver.show_tab("Report");
      driver.type("sram_budget", "4 KiB");
      CHECK_CONTAINS(driver.label("figures"),
                     QString::fromStdString("OVER budget by " + size_text(sram_of(driver) - 4096)));
      CHECK_CONTAINS(driver.find<QTextBrowser>("findings").toPlainText(), "rolling buffer: #1 tfl.conv_2d");
      driver.choose_file("export", scratch("tight.tflite"));
      QCOMPARE(driver.take_dialogs().filter("more than the budget").size(), 1);
      QVERIFY(!QFile::exists(scratch("tight.tflite")));

      driver.type("sram_budget", "24 KiB");
      CHECK_CONTAINS(driver.label("fit_verdict"), "Yes, it fits.");
      driver.choose_file("save_workspace", scratch("tight.npuscope"));
    }
    Driver driver;
    driver.drop(scratch("tight.npuscope"));
    QCOMPARE(driver.find<QLineEdit>("sram_budget").text(), "24 KiB");
    QVERIFY(sram_of(driver) <= 24 * 1024);
    driver.choose_file("export", scratch("tight.tflite"));
    QCOMPARE(run_program("npuscope-cli", {"compile", hourglass(), "-o", scratch("same.tflite"), "--max-sram", "24576",
                                          "--accelerator-config", "ethos-u55-128"})
                 .status,
             0);
    QCOMPARE(read(scratch("tight.tflite")), read(scratch("same.tflite")));
  }

  void explains_each_decision() {
    Driver driver({.accelerator = "ethos-u55-128", .max_sram = 32 * 1024});
    driver.drop(hourglass());
    driver.click_pass("schedule");
    const auto cascaded = driver.rows("pass_log").indexOf(QRegularExpression(".*the 1 before it and the 1 after.*"));
    driver.click_row("pass_log", static_cast<int>(cascaded));
    CHECK_CONTAINS(driver.label("decisions"), QRegularExpression("^After schedule, .* stripes .*saves .* rolling"));
    for (const auto& [pass, words] :
         {std::pair("choose-layouts", "NHCWB16"), std::pair("compress-weights", "2304 weights"),
          std::pair("allocate", "in the arena")}) {
      driver.click_pass(pass);
      CHECK_CONTAINS(driver.label("decisions"), words);
      QVERIFY(!driver.rows("pass_log").filter(words).empty());
    }

    driver.show_tab("Timeline");
    const Chart& lanes = driver.find<BoxChart>("lanes").chart();
    QCOMPARE(std::ranges::count_if(lanes.boxes,
                                   [](const ChartBox& box) { return box.label.starts_with("Cascade of 3 layers"); }),
             1);
    driver.show_tab("Memory");
    driver.press("go_to_peak");
    QCOMPARE(driver.rows("alive").filter("| rolling buffer |").size(), 2);
  }

  void explains_work_in_place_and_prefetching() {
    Driver driver({.accelerator = "ethos-u55-128"});
    driver.trigger("open_example");
    for (const auto& [pass, words] :
         {std::pair("work-in-place", "writes over its input"), std::pair("prefetch", "weights copied to SRAM")}) {
      driver.click_pass(pass);
      driver.click_row("pass_log", 0);
      CHECK_CONTAINS(driver.label("decisions"), words);
    }
  }
};

static const bool is_known = add_suite<ScheduleTest>();

}  // namespace npuscope::window

#include "schedule_test.moc"
