# Writes a Fortran module from its table, MODULE.txt. A table has comments, which begin with #, and these lines:
#
#   prefix TEXT                  What the names of the procedures begin with.
#   constants NAME...            FSTARPU_NAME, with the value that STARPU_NAME has in the C headers.
#   integers NAME...             The same, as integers.
#   size NAME EXPRESSION         FSTARPU_SZ_NAME, the bytes of that expression.
#   fortran TEXT                 A line of the module's specification.
#   RESULT name(TYPE name, ...)  A procedure, bound to the C function starpu_name. "glue" after it binds it to
#                                fstarpu_name instead, and "= symbol" to that symbol.
#
# A procedure with the parameter "int mpi_comm" or "int[] mpi_comms" is bound to a wrapper that converts the
# communicators for its C function. The wrappers go to MODULE.inc, in the current build folder.
#
# A type is a kind of iso_c_binding without its "c_", or "void". It is passed by value, or with & by reference, with
# [] as an array, and with ? as an optional reference. The API's constants have the type ptr, as in StarPU.

function(fortran_type kind result)
  if(kind MATCHES "^(ptr|funptr)$")
    set(${result} "type(c_${kind})" PARENT_SCOPE)
  elseif(kind MATCHES "^(float|double)$")
    set(${result} "real(c_${kind})" PARENT_SCOPE)
  elseif(kind STREQUAL "char")
    set(${result} "character(kind=c_char)" PARENT_SCOPE)
  else()
    set(${result} "integer(c_${kind})" PARENT_SCOPE)
  endif()
endfunction()

function(c_wrapper returns name parameters callee result)
  list(TRANSFORM parameters REPLACE "^(ptr|funptr|[^ ]+[]&])[^ ]* " "void* ")
  list(TRANSFORM parameters REPLACE "^void[*] (.+)" "Untyped{\\1}" OUTPUT_VARIABLE arguments)
  list(TRANSFORM arguments REPLACE "^[^ ]+ " "")
  list(TRANSFORM arguments REPLACE "^mpi_comm$" "MPI_Comm_f2c(mpi_comm)")
  list(TRANSFORM arguments REPLACE "^Untyped{mpi_comms}$" "from_fortran(Untyped{mpi_comms}, array_size).data()")
  list(JOIN parameters ", " parameters)
  list(JOIN arguments ", " arguments)
  set(${result} "${returns} ${name}(${parameters}) { return static_cast<${returns}>(${callee}(${arguments})); }\n" PARENT_SCOPE)
endfunction()

function(fortran_interface prefix line result wrapper_result)
  if(NOT line MATCHES "^([a-z0-9_]+) ([a-z0-9_]+)\\((.*)\\)( glue| = ([a-z0-9_]+))?$")
    message(FATAL_ERROR "Not a procedure: ${line}")
  endif()
  set(returns ${CMAKE_MATCH_1})
  set(name ${prefix}${CMAKE_MATCH_2})
  set(symbol starpu_${CMAKE_MATCH_2})
  if(CMAKE_MATCH_4 STREQUAL " glue")
    set(symbol f${symbol})
  elseif(CMAKE_MATCH_5)
    set(symbol ${CMAKE_MATCH_5})
  endif()
  string(REPLACE ", " ";" parameters "${CMAKE_MATCH_3}")
  set(wrapper "")
  if("int mpi_comm" IN_LIST parameters OR "int[] mpi_comms" IN_LIST parameters)
    c_wrapper(${returns} ${name} "${parameters}" ${symbol} wrapper)
    set(symbol ${name})
  endif()
  set(${wrapper_result} "${wrapper}" PARENT_SCOPE)

  set(names)
  set(body "      import\n")
  foreach(parameter IN LISTS parameters)
    string(REGEX MATCH "^([a-z0-9_]+)([^ ]*) (.+)$" ignored "${parameter}")
    set(passing "${CMAKE_MATCH_2}")
    set(dummy ${CMAKE_MATCH_3})
    fortran_type(${CMAKE_MATCH_1} type)
    if(passing STREQUAL "")
      string(APPEND type ", value, intent(in)")
    elseif(passing STREQUAL "[]")
      string(APPEND type ", dimension(*)")
    elseif(passing STREQUAL "?")
      string(APPEND type ", optional")
    endif()
    list(APPEND names ${dummy})
    string(APPEND body "      ${type} :: ${dummy}\n")
  endforeach()
  set(keyword subroutine)
  if(NOT returns STREQUAL "void")
    set(keyword function)
    fortran_type(${returns} type)
    string(APPEND body "      ${type} :: ${name}\n")
  endif()
  list(JOIN names ", " names)
  set(${result}
    "    ${keyword} ${name}( &\n        ${names}) &\n        bind(C, name=\"${symbol}\")\n${body}    end ${keyword}\n"
    PARENT_SCOPE)
endfunction()

function(c_constant headers name result)
  if(NOT headers MATCHES "[^A-Z_]STARPU_${name}( =)? (ORRERY_STARPU_WORD\\(([0-9]+)\\)|0x[0-9a-f]+|[0-9]+)")
    message(FATAL_ERROR "The headers give STARPU_${name} no literal value")
  endif()
  set(value ${CMAKE_MATCH_2})
  if(CMAKE_MATCH_3)
    set(word ${CMAKE_MATCH_3})
    c_constant("${headers}" MODE_SHIFT shift)
    set(value "${word} << ${shift}")
  endif()
  math(EXPR value "${value}")
  set(${result} ${value} PARENT_SCOPE)
endfunction()

function(generate_fortran_module module output)
  set(table ${CMAKE_CURRENT_SOURCE_DIR}/${module}.txt)
  set(headers)
  foreach(header data perfmodel sched_ctx task task_util worker)
    list(APPEND inputs ${CMAKE_CURRENT_SOURCE_DIR}/../include/starpu_${header}.h)
  endforeach()
  foreach(input ${inputs} ${CMAKE_CURRENT_SOURCE_DIR}/../starpu_config.h.in)
    file(READ ${input} text)
    string(APPEND headers "${text}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table} ${inputs})

  set(constant "  type(c_ptr), parameter ::")
  set(specification "")
  set(interfaces "")
  set(wrappers "")
  file(STRINGS ${table} lines REGEX "^[^#]")
  foreach(line IN LISTS lines)
    if(line MATCHES "^prefix (.+)")
      set(prefix ${CMAKE_MATCH_1})
    elseif(line MATCHES "^constants (.+)")
      string(REPLACE " " ";" names ${CMAKE_MATCH_1})
      foreach(name ${names})
        c_constant("${headers}" ${name} value)
        string(APPEND specification "${constant} FSTARPU_${name} = transfer(${value}_c_intptr_t, c_null_ptr)\n")
      endforeach()
    elseif(line MATCHES "^integers (.+)")
      string(REPLACE " " ";" names ${CMAKE_MATCH_1})
      foreach(name ${names})
        c_constant("${headers}" ${name} value)
        string(APPEND specification "  integer(c_int), parameter :: FSTARPU_${name} = ${value}\n")
      endforeach()
    elseif(line MATCHES "^size ([^ ]+) (.+)")
      string(APPEND specification "${constant} FSTARPU_SZ_${CMAKE_MATCH_1} = &\n"
        "      transfer(storage_size(${CMAKE_MATCH_2}, c_intptr_t) / 8, c_null_ptr)\n")
    elseif(line MATCHES "^fortran (.+)")
      string(APPEND specification "  ${CMAKE_MATCH_1}\n")
    else()
      fortran_interface(${prefix} "${line}" interface wrapper)
      string(APPEND wrappers "${wrapper}")
      string(APPEND interfaces "${interface}")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${module}.inc @ONLY CONTENT "${wrappers}")
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT "! Orrery's ${module}, generated from ${module}.txt.
module ${module}
  use iso_c_binding
${specification}
  interface
${interfaces}  end interface
end module
")
endfunction()
