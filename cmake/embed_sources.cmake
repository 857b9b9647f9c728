# cmake -DFOLDER=... -DOUTPUT=... -P: writes the definition of kernels/network/sources.h.
file(GLOB files RELATIVE "${FOLDER}" "${FOLDER}/*.cl")
foreach(name IN LISTS files)
  file(READ "${FOLDER}/${name}" text)
  string(APPEND entries "    {\"${name}\", R\"opencl(#line 1 \"${name}\"\n${text})opencl\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <map>
#include \"kernels/network/sources.h\"
std::string_view ebbscale::kernels::kernel_source(std::string_view file) {
  static const std::map<std::string_view, std::string_view> sources{\n${entries}};
  return sources.at(file);
}\n")
