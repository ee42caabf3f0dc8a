// Lays out the DOT text on its input with dot's defaults, as the `dot` command does, and writes nothing.
// Its argument is the seconds of CPU time after which it is killed.

#include <gvc.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  const rlim_t seconds = argc == 2 ? std::strtoul(argv[1], nullptr, 10) : 0;
  const rlimit limit{seconds, seconds};
  if (seconds == 0 || setrlimit(RLIMIT_CPU, &limit) != 0) {
    return 2;
  }
  GVC_t* context = gvContext();
  Agraph_t* graph = agread(stdin, nullptr);
  return graph != nullptr && gvLayout(context, graph, "dot") == 0 ? 0 : 2;
}
