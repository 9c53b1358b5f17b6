#include "symbols/macho/unwind/x86_64/instruction.h"

namespace rsvp::x86 {
namespace {

constexpr std::size_t kLongestInstruction = 15;

// What follows each opcode, in rows of sixteen.
//   .  nothing          b  one byte       z  two or four bytes, by the operand size
//   m  ModRM            B  ModRM and b    Z  ModRM and z      t  ModRM, and b or z if it is `test`
//   w  two bytes        e  three bytes    d  four bytes       v  as z, or eight bytes
//   a  an address       p  it is a prefix                     x  it is invalid, or leads to another map
constexpr std::string_view kOneByteForms =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp"
    "................"
    "xxxmppppzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx."
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbddxb...."
    "p.pp..tt......mm";
constexpr std::string_view kTwoByteForms =
    "mmmmx.....x.xm.B"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

class InstructionReader {
 public:
  explicit InstructionReader(Bytes code) : reader_(slice(code, 0, kLongestInstruction)) {}

  std::optional<Instruction> read() {
    read_opcode();
    const char form = form_of_opcode();
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't') read_operands();
    result_.immediate = signed_value(immediate_bytes(form));
    result_.size = reader_.offset();
    return reader_.failed() || form == 'x' ? std::nullopt : std::optional(result_);
  }

 private:
  unsigned byte() { return reader_.read<std::uint8_t>(); }

  std::int64_t signed_value(std::size_t bytes) {
    const Bytes value = reader_.take(bytes);
    return bytes == 1 ? value_at<std::int8_t>(value, 0) : value_at<std::int32_t>(value, 0);
  }

  void read_opcode() {
    unsigned first = byte();
    for (; kOneByteForms[first] == 'p'; first = byte()) {
      result_.rex = (first & 0xf0U) == 0x40 ? first : 0;
      has_short_operand_ |= first == 0x66;
      has_short_address_ |= first == 0x67;
    }
    if (first == 0x0f) {
      const unsigned second = byte();
      result_.map = second == 0x38 ? 2 : (second == 0x3a ? 3 : 1);
      result_.opcode = result_.map == 1 ? second : byte();
    } else if (first == 0xc5 || first == 0xc4 || first == 0x62) {  // VEX in two or three bytes, and EVEX
      const unsigned second = byte();
      result_.map = first == 0xc5 ? 1 : std::max(1U, second & 7U);
      reader_.take(first == 0xc5 ? 0 : (first == 0xc4 ? 1 : 2));
      result_.opcode = byte();
    } else {
      result_.opcode = first;
    }
  }

  char form_of_opcode() const {
    if (result_.map > 1) return result_.map == 3 ? 'B' : 'm';
    return (result_.map == 0 ? kOneByteForms : kTwoByteForms)[result_.opcode];
  }

  void read_operands() {
    result_.modrm = byte();
    const unsigned mode = result_.modrm >> 6U;
    if (mode == 3) return;
    unsigned base = result_.modrm & 7U;
    bool has_index = false;
    if (base == 4) {
      const unsigned scaled = byte();
      base = scaled & 7U;
      has_index = (scaled & 0x38U) != 0x20 || (result_.rex & 2U) != 0;
    }
    const bool lacks_base = mode == 0 && base == 5;
    result_.displacement = signed_value(mode == 2 || lacks_base ? 4 : mode);
    if (!has_index && !lacks_base) result_.base = base | ((result_.rex & 1U) << 3U);
  }

  std::size_t immediate_bytes(char form) const {
    const std::size_t operand = has_short_operand_ && !result_.is_wide() ? 2 : 4;
    if (form == 't' && result_.extension() < 2) form = result_.opcode == 0xf6 ? 'b' : 'z';
    switch (form) {
      case 'b':
      case 'B':
        return 1;
      case 'w':
        return 2;
      case 'e':
        return 3;
      case 'd':
        return 4;
      case 'z':
      case 'Z':
        return operand;
      case 'v':
        return result_.is_wide() ? 8 : operand;
      case 'a':
        return has_short_address_ ? 4 : 8;
      default:
        return 0;
    }
  }

  ByteReader reader_;
  Instruction result_;
  bool has_short_operand_ = false;
  bool has_short_address_ = false;
};

}  // namespace

std::optional<Instruction> instruction_at(Bytes code) {
  return InstructionReader(code).read();
}

}  // namespace rsvp::x86
