# The notices of the libraries in `copyright`. They are taken from the system, so they are those of the versions linked.
install(FILES copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(notices CLI11=libcli11-dev FlatBuffers=libflatbuffers-dev fmt=libfmt-dev gemmlowp=libgemmlowp-dev Highway=libhwy-dev
            ICU=libicu-dev inih=libinih-dev libzip=libzip-dev nlohmann-json=nlohmann-json3-dev oneTBB=libtbb-dev
            stb=libstb-dev)
set(full_texts Apache-2.0)
if(NPUSCOPE_WINDOW)
  list(APPEND notices Graphviz=libgraphviz-dev QCustomPlot=libqcustomplot-dev Qt=qt6-base-dev Qt-SVG=qt6-svg-dev)
  list(APPEND full_texts GPL-3 LGPL-3)
endif()

function(install_licence name path)
  if(EXISTS ${path})
    file(REAL_PATH ${path} path)
    install(FILES ${path} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${name}.txt)
  else()
    install(CODE "message(WARNING \"${path} is missing. Add the licence of ${name} before you distribute this.\")")
  endif()
endfunction()

foreach(notice IN LISTS notices)
  string(REGEX MATCH "(.+)=(.+)" _ ${notice})
  install_licence(${CMAKE_MATCH_1} /usr/share/doc/${CMAKE_MATCH_2}/copyright)
endforeach()
foreach(licence IN LISTS full_texts)
  install_licence(${licence} /usr/share/common-licenses/${licence})
endforeach()
