set(NPUSCOPE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")
option(NPUSCOPE_FUZZ "Instrument the code so that libFuzzer can follow it" OFF)

if(NPUSCOPE_SANITIZE)
  add_compile_options(-fsanitize=${NPUSCOPE_SANITIZE} -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NPUSCOPE_SANITIZE})
  # An index past a vector's size but within its capacity is invisible to the sanitizers.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(NPUSCOPE_FUZZ)
  # Tracing the comparisons of arithmetic loops would slow them tenfold, and lead to nothing new.
  add_compile_options(-fsanitize=fuzzer-no-link
                      -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/unguided.txt)
endif()
