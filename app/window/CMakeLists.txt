find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport Svg)
find_package(QCustomPlotQt6 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(npuscope_window STATIC ${sources})
set_target_properties(npuscope_window PROPERTIES AUTOMOC ON)
target_include_directories(npuscope_window PUBLIC ${PROJECT_SOURCE_DIR}/app)
target_link_libraries(npuscope_window PUBLIC npuscope::engine Qt6::Widgets npuscope_resources
                      PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport)
target_link_libraries(npuscope_window INTERFACE $<LINK_ONLY:Qt6::Svg>)
# Qt's `emit` macro would break the pass of that name.
target_compile_definitions(npuscope_window PUBLIC QT_NO_EMIT)
# The time goes in Qt and in the engine, not here.
target_compile_options(npuscope_window PRIVATE -O1)
target_precompile_headers(
  npuscope_window PRIVATE <QApplication> <QBoxLayout> <QComboBox> <QHeaderView> <QLabel> <QPainter> <QSplitter>
  <QStackedWidget> <QTableView> <QTreeWidget> <filesystem> <ranges> <set> <span> <stop_token> <fmt/format.h>)

add_executable(npuscope main.cpp)
target_link_libraries(npuscope PRIVATE npuscope_window npuscope_app_common)
# CLI11 takes long to optimise, and runs once.
target_compile_options(npuscope PRIVATE -O0)
add_dependencies(npuscope npuscope-layout)
install(TARGETS npuscope)
