# cmake -DCOMMAND=a;b -DFAILS=ON|OFF [-DSTATUS=n] -DMESSAGE=regex -P expect_message.cmake
# Expects that outcome, and exactly one line that starts with "orrery: " and matches; or none, for no regex.

execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status ERROR_VARIABLE printed TIMEOUT 100)
if(NOT status MATCHES "^[0-9]+$" OR (FAILS AND status EQUAL 0) OR (NOT FAILS AND NOT status EQUAL 0)
    OR (DEFINED STATUS AND NOT status EQUAL STATUS))
  message(FATAL_ERROR "The outcome was ${status}:\n${printed}")
endif()

string(REPLACE ";" "," lines "${printed}")
string(REPLACE "\n" ";" lines "${lines}")
# Whether the ranks outnumber the cores depends on the host.
if(NOT MESSAGE)
  list(FILTER lines EXCLUDE REGEX "ranks of one host share")
endif()
list(FILTER lines INCLUDE REGEX "^orrery: .*${MESSAGE}")
list(LENGTH lines count)
if((MESSAGE AND NOT count EQUAL 1) OR (NOT MESSAGE AND NOT count EQUAL 0))
  message(FATAL_ERROR "${count} messages match '${MESSAGE}':\n${printed}")
endif()
