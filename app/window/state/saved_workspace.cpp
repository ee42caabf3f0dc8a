#include "window/state/saved_workspace.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace npuscope::window {
namespace {

constexpr int format_version = 1;
constexpr std::size_t most_frames = 100'000;

// Each of these lists serves both directions.
template <class Archive, class Saved>
void each_field(Archive& field, Saved& saved) {
  field("model", saved.model);
  field("baseline", saved.baseline);
  field("pass", saved.pass);
  field("rewrite", saved.rewrite);
  field("view", saved.view);
  field("inputs", saved.inputs);
  field("seed", saved.seed);
  field("frame", saved.frame);
  field("selected_operation", saved.operation);
  field("selected_tensor", saved.tensor);
  field("selected_command", saved.command);
  field("max_sram", saved.max_sram);
  field("max_flash", saved.max_flash);
  field("plugins", saved.plugin_names);
}

template <class Archive, class OptionsType>
void each_option(Archive& field, OptionsType& options) {
  field("target", options.target);
  field("accelerator", options.accelerator);
  field("system_config", options.system_config);
  field("memory_mode", options.memory_mode);
  field("optimise", options.optimise);
  field("arena_cache_size", options.arena_cache_size);
  field("ignore_ops", options.ignore_ops);
  field("cpu_tensor_alignment", options.cpu_tensor_alignment);
  field("force_symmetric_int_weights", options.force_symmetric_int_weights);
  field("exact", options.exact);
  field("disabled_passes", options.disabled_passes);
  field("strip_float_io", options.strip_float_io);
  field("expose", options.expose);
  field("config_files", options.config_files);
}

struct Writer {
  QJsonObject object;

  void operator()(const char* key, const std::string& value) { object[key] = QString::fromStdString(value); }
  void operator()(const char* key, bool value) { object[key] = value; }
  void operator()(const char* key, std::int64_t value) { object[key] = qint64{value}; }
  void operator()(const char* key, Options::Target target) {
    object[key] = target == Options::Target::tosa ? "tosa" : "ethos-u";
  }
  void operator()(const char* key, Options::Goal goal) {
    object[key] = goal == Options::Goal::size ? "Size" : "Performance";
  }
  void operator()(const char* key, const std::vector<std::string>& values) {
    QJsonArray array;
    std::ranges::transform(values, std::back_inserter(array), &QString::fromStdString);
    object[key] = array;
  }
  template <class Number>
  void operator()(const char* key, const std::optional<Number>& value) {
    if (value) {
      object[key] = static_cast<qint64>(*value);
    }
  }
};

// A key that is absent leaves its value as it is.
struct Reader {
  QJsonObject object;

  [[nodiscard]] bool has(const char* key, QJsonValue::Type type, std::string_view kind) const {
    require(!object.contains(key) || object[key].type() == type, "'{}' is not {}", key, kind);
    return object.contains(key);
  }
  [[nodiscard]] Reader part(const char* key) const {
    return {has(key, QJsonValue::Object, "an object") ? object[key].toObject() : QJsonObject()};
  }

  void operator()(const char* key, std::string& value) const {
    value = has(key, QJsonValue::String, "text") ? object[key].toString().toStdString() : value;
  }
  void operator()(const char* key, bool& value) const {
    value = has(key, QJsonValue::Bool, "true or false") ? object[key].toBool() : value;
  }
  void operator()(const char* key, std::int64_t& value) const {
    if (has(key, QJsonValue::Double, "a number")) {
      value = object[key].toInteger(-1);
      require(value >= 0, "'{}' is not a whole number from 0 up", key);
    }
  }
  void operator()(const char* key, Options::Target& target) const {
    std::string name = "ethos-u";
    (*this)(key, name);
    require(name == "ethos-u" || name == "tosa", "'{}' is neither ethos-u nor tosa", key);
    target = name == "tosa" ? Options::Target::tosa : Options::Target::ethos_u;
  }
  void operator()(const char* key, Options::Goal& goal) const {
    std::string name = "Performance";
    (*this)(key, name);
    require(name == "Size" || name == "Performance", "'{}' is neither Size nor Performance", key);
    goal = name == "Size" ? Options::Goal::size : Options::Goal::performance;
  }
  void operator()(const char* key, std::vector<std::string>& values) const {
    for (const auto& value : has(key, QJsonValue::Array, "a list") ? object[key].toArray() : QJsonArray()) {
      require(value.isString(), "'{}' holds something other than text", key);
      values.push_back(value.toString().toStdString());
    }
  }
  template <class Number>
  void operator()(const char* key, std::optional<Number>& value) const {
    std::int64_t number = -1;
    (*this)(key, number);
    require(number < 0 || std::in_range<Number>(number), "'{}' is too large", key);
    value = number < 0 ? std::nullopt : std::optional(static_cast<Number>(number));
  }
};

}  // namespace

SavedWorkspace parse_workspace(ByteView file) {
  require(std::ssize(file) <= SavedWorkspace::most_bytes, "it is past the limit of {} for a workspace",
          size_text(SavedWorkspace::most_bytes));
  QJsonParseError error{};
  const Reader reader{QJsonDocument::fromJson(QByteArrayView(text_of(file)).toByteArray(), &error).object()};
  require(error.error == QJsonParseError::NoError, "byte {}: {}", error.offset, error.errorString().toStdString());
  require(reader.object["format"] == SavedWorkspace::format_name, "it is not an npuscope workspace");
  std::int64_t version = 0;
  reader("version", version);
  require(version == format_version, "its format version is {}, and this npuscope reads version {}", version,
          format_version);
  SavedWorkspace saved;
  each_field(reader, saved);
  const Reader target = reader.part("target");
  each_option(target, saved.options);
  saved.options.max_sram = saved.max_sram;
  require(!saved.model.empty(), "it names no model");
  require(std::cmp_less(saved.frame, most_frames), "its frame is past the limit of {}", most_frames);
  return saved;
}

std::string workspace_text(const SavedWorkspace& saved) {
  Writer writer{{{"format", SavedWorkspace::format_name}, {"version", format_version}}};
  each_field(writer, saved);
  Writer target;
  each_option(target, saved.options);
  writer.object["target"] = target.object;
  return QJsonDocument(writer.object).toJson().toStdString();
}

}  // namespace npuscope::window
