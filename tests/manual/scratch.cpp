#include "scratch.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "formats/npy.h"
#include "formats/text/graph_text.h"
#include "formats/tflite/tflite.h"
#include "page.h"

namespace npuscope::manual {
namespace {

constexpr std::string_view classifier = R"(
  %x = input : i8[1,1,2,3] scale 0.0078125
  %w = constant : i8[2,6] scale 0.01 = [90,-40,25,10,0,-7,-60,33,8,-90,41,5]
  %y = tfl.fully_connected %x, %w : i8[1,2] scale 0.02
  output %y)";
constexpr std::string_view float_classifier = R"(
  %x = input : f32[1,1,2,3]
  %w = constant : f32[2,6] = [0.9,-0.4,0.25,0.1,0,-0.07,-0.6,0.33,0.08,-0.9,0.41,0.05]
  %y = tfl.fully_connected %x, %w : f32[1,2]
  output %y)";

// What a command may change is copied, and not linked.
constexpr std::string_view stocking = R"(
  set -e
  mkdir build samples pictures
  ln -s "$built"/{bin,resources} build
  cp -r "$checkout"/{docs,plugins,resources} .
  cp plugins/{round_once.c,ties.txt} "$built"/plugins/round_once.so .
  cp build/resources/example.tflite model.tflite
  cp build/resources/compiled_example.tflite model_vela.tflite
  head -c 3072 model.tflite >input.bin
  npuscope-cli run model.tflite --input input.bin --output-dir board
  tail -c 40 board/output_0.npy >dump.bin
  printf abcdef >samples/1.bin
  printf fedcba >samples/2.bin
  printf 'name,label\n1.bin,0\n2.bin,1\n' >labels.csv
  printf 'P6 2 1 255 abcdef' >pictures/1.ppm
  printf 'P6 2 1 255 fedcba' >pictures/2.ppm
  npuscope-cli compile classifier.tflite -o classifier_vela.tflite)";

}  // namespace

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "npuscope-manual-XXXXXX";
  require(mkdtemp(pattern.data()) != nullptr, "{} cannot be made", pattern);
  root_ = pattern;
  work_ = root_ / "work";
  std::filesystem::create_directory(work_);
  write_file(root_ / "state", bytes_of(fmt::format(R"(
    export checkout='{0}' built='{1}' HOME='{2}' XDG_CONFIG_HOME='{2}' XDG_CACHE_HOME='{2}' XDG_RUNTIME_DIR='{2}'
    export PATH='{1}/bin':$PATH CPATH='{0}/engine/include' QT_QPA_PLATFORM=offscreen
    cd '{3}')",
                                                   NPUSCOPE_SOURCE, NPUSCOPE_BUILD, root_.string(), work_.string())));
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void Scratch::stock() {
  write_file(work_ / "classifier.tflite", tflite::write(text::parse(classifier)));
  write_file(work_ / "float.tflite", tflite::write(text::parse(float_classifier)));
  write_file(work_ / "x.npy", npy::write(Array::filled(DataType::i8, {2, 1, 2, 3}, 7)));
  write_file(work_ / "y.npy", npy::write(Array::filled(DataType::i32, {2}, 1)));
  const Outcome outcome = run(std::string(stocking));
  require(outcome.status == 0, "the scratch folder cannot be stocked: {}", outcome.errors);
}

void Scratch::write(const std::string& name, const std::string& text) { write_file(work_ / name, bytes_of(text)); }

Outcome Scratch::run(const std::string& command) {
  write_file(root_ / "script", bytes_of(fmt::format(R"(
    source '{0}/state' || exit
    trap 'status=$?; {{ export -p; printf "cd %q\n" "$PWD"; }} >"{0}/state"; exit $status' EXIT
    set -o pipefail
    {1})",
                                                    root_.string(), command)));
  const int status =
      // NOLINTNEXTLINE(bugprone-command-processor): the manual's commands are meant for a shell
      std::system(fmt::format("bash '{0}/script' </dev/null >'{0}/output' 2>'{0}/errors'", root_.string()).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text_in(root_ / "output"), text_in(root_ / "errors")};
}

}  // namespace npuscope::manual
