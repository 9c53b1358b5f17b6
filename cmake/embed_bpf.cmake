# A script for cmake -P. Writes the file INPUT to OUTPUT as C++.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include <span>
namespace rsvp {
std::span<const unsigned char> compiled_bpf_programs() {
  alignas(8) static constexpr unsigned char kBytes[] = {${bytes}};
  return kBytes;
}
}
")
