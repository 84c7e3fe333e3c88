# Writes FILES to OUTPUT as string literals. `#line` keeps compiler messages pointing at the files.
file(WRITE ${OUTPUT} "")
foreach(path ${FILES})
  file(READ ${path} text)
  string(REPLACE "#pragma once" "" text "${text}")
  get_filename_component(name ${path} NAME)
  file(APPEND ${OUTPUT} "R\"kernel(#line 1 \"${name}\"\n${text})kernel\"\n")
endforeach()
