# Run with cmake -P. Fails unless README.md has consumer.cpp, whole, as one of its listings.

file(READ ${CMAKE_CURRENT_LIST_DIR}/consumer.cpp program)
file(READ ${CMAKE_CURRENT_LIST_DIR}/../../README.md readme)
string(FIND "${readme}" "```cpp\n${program}```\n" position)
if(position EQUAL -1)
  message(FATAL_ERROR "The program in README.md differs from tests/consumer/consumer.cpp")
endif()
