# cmake -DCOMMAND=a;b -DFAILS=ON|OFF -DMESSAGE=regex -P expect_message.cmake
# Expects that outcome, and exactly one line that starts with "orrery: " and matches; or none, for no regex.

execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status ERROR_VARIABLE printed TIMEOUT 100)
if(NOT status MATCHES "^[0-9]+$" OR (FAILS AND status EQUAL 0) OR (NOT FAILS AND NOT status EQUAL 0))
  message(FATAL_ERROR "The outcome was ${status}:\n${printed}")
endif()

string(REPLACE ";" "," lines "${printed}")
string(REPLACE "\n" ";" lines "${lines}")
list(FILTER lines INCLUDE REGEX "^orrery: .*${MESSAGE}")
list(LENGTH lines count)
if((MESSAGE AND NOT count EQUAL 1) OR (NOT MESSAGE AND NOT count EQUAL 0))
  message(FATAL_ERROR "${count} messages match '${MESSAGE}':\n${printed}")
endif()
