# A script for cmake -P. Writes the file INPUT to OUTPUT as C++, which the function NAME returns.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include <span>
namespace rsvp {
std::span<const unsigned char> ${NAME}() {
  alignas(8) static constexpr unsigned char kBytes[] = {${bytes}};
  return kBytes;
}
}
")
