# The fixture "installed" is this build, installed and then moved to installed_prefix.
set(installed_prefix ${CMAKE_CURRENT_BINARY_DIR}/moved)
set(installed_prefix ${installed_prefix} PARENT_SCOPE)
add_test(NAME Package.InstallsAndMoves
  COMMAND sh -c [[rm -rf "$2" && "$0" --install "$1" --prefix "$2.first" && mv "$2.first" "$2"]]
    ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${installed_prefix})
set_tests_properties(Package.InstallsAndMoves PROPERTIES TIMEOUT 180 LABELS package FIXTURES_SETUP installed)

add_test(NAME Package.LibrariesAreSeparateAndSmall
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${installed_prefix})
set_tests_properties(Package.LibrariesAreSeparateAndSmall
  PROPERTIES TIMEOUT 180 LABELS package FIXTURES_REQUIRED installed)

add_test(NAME Package.NoFoldersIncludeEachOther COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/folders.sh ${PROJECT_SOURCE_DIR})
set_tests_properties(Package.NoFoldersIncludeEachOther PROPERTIES TIMEOUT 60 LABELS package)
