#pragma once

#include <QTableView>
#include <functional>

namespace npuscope::window {

// A read-only table that asks for each cell as it is drawn, so that its size costs nothing.
class Grid : public QTableView {
 public:
  struct Content {
    int rows = 0;
    int columns = 0;
    std::function<QString(int row, int column)> cell;
    std::function<QString(int column)> column_title;
    std::function<QString(int row)> row_title;        // optional
    std::function<QColor(int row, int column)> fill;  // optional
    int text_columns = 0;                             // the first few are aligned left, and the rest right
  };

  explicit Grid(const char* object_name);

  // The functions own what they read.
  void set_content(Content content);
  // For a list: the first column takes the room that the others leave.
  void fit_as_list();
  // `chosen` hears only of the user's choices, not of show_row().
  void on_row_chosen(const std::function<void(int row)>& chosen);
  // -1 for none.
  void show_row(int row);

 private:
  class Model;

  Model* model_;
  bool is_showing_row_ = false;
};

}  // namespace npuscope::window
