#include "symbols/unwind/x86_64/encoding.h"

#include <array>
#include <string_view>

//   prefixes | REX | opcode, after 0F, 0F 38 or 0F 3A | ModRM | SIB | displacement | immediate
//
// A VEX or EVEX prefix takes the place of REX and the 0F bytes. ModRM names two operands: `reg`, a register
// or more of the opcode, and `rm`, a register or memory.
namespace rsvp::x86 {
namespace {

constexpr std::size_t kLongestInstruction = 15;
constexpr std::array kEncodedRegisters{Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi,
                                       R8,  R9,  R10, R11, R12, R13, R14, R15};

// What follows each opcode, in rows of 16:
//
//   .  nothing     b  a byte       w  2 bytes      z  4 bytes, or 2 after a 66 prefix   p  it is a prefix
//   m  ModRM       B  ModRM and b  Z  ModRM and z  v  as z, or 8 bytes after REX.W      x  it is invalid
//   a  an address  t  ModRM, and an immediate if it is `test`
constexpr std::string_view kAfterOpcode =
    "mmmmbzxxmmmmbzx."
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp"
    "................"
    "xx.mppppzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw...BZx.xxxbxx"
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbzzxb...."
    "pxppx.tt......mm";
constexpr std::string_view kAfterEscapedOpcode =
    "mmmmx..x..xxxm.B"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    ".....xx..x.xxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzz"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx..xmBmmm"
    "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmx";

struct Fields {
  unsigned map = 0;  // 1 after 0F, 2 after 0F 38, 3 after 0F 3A
  unsigned opcode = 0;
  unsigned rex = 0;
  bool is_vector = false;
  bool has_size_prefix = false;
  bool has_other_addressing = false;  // by fs, gs or 32 bits
  unsigned extension = 0;             // `reg`, where that is more of the opcode
  Register reg = kUntracked;
  Register rm = kUntracked;    // unless it is memory
  Register base = kUntracked;  // if it is
  bool is_at_fixed_address = false;
  std::int64_t displacement = 0;
  std::int64_t immediate = 0;

  bool is_wide() const { return (rex & 8U) != 0; }
  Register named(unsigned number, unsigned rex_bit) const {
    return kEncodedRegisters[(number & 7U) | ((rex & rex_bit) != 0 ? 8U : 0U)];
  }
  Register in_opcode() const { return named(opcode, 1); }
  bool is_in(unsigned first, unsigned last) const { return opcode >= first && opcode <= last; }
};

// Returns the opcode's letter in the tables.
char read_opcode(ByteReader& in, Fields& fields) {
  unsigned byte = in.read<std::uint8_t>();
  for (; kAfterOpcode[byte] == 'p'; byte = in.read<std::uint8_t>()) {
    fields.rex = byte >> 4U == 4 ? byte : 0;
    fields.has_size_prefix |= byte == 0x66;
    fields.has_other_addressing |= byte == 0x64 || byte == 0x65 || byte == 0x67;
  }
  fields.is_vector = byte == 0xc4 || byte == 0xc5 || byte == 0x62;
  if (fields.is_vector) {
    const unsigned first = in.read<std::uint8_t>();
    fields.map = byte == 0xc5 ? 1 : first & 7U;
    fields.rex = ~first >> 5U & (byte == 0xc5 ? 4U : 7U);
    in.take(byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
    byte = in.read<std::uint8_t>();
    if (fields.map == 0) return 'x';
  } else if (byte == 0x0f) {
    byte = in.read<std::uint8_t>();
    fields.map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
    if (fields.map > 1) byte = in.read<std::uint8_t>();
  }
  fields.opcode = byte;
  if (fields.map > 1) return fields.map == 3 ? 'B' : 'm';
  return (fields.map == 0 ? kAfterOpcode : kAfterEscapedOpcode)[byte];
}

void read_operands(ByteReader& in, Fields& fields) {
  const unsigned modrm = in.read<std::uint8_t>();
  const unsigned mode = modrm >> 6U;
  fields.extension = modrm >> 3U & 7U;
  fields.reg = fields.named(fields.extension, 4);
  if (mode == 3) {
    fields.rm = fields.named(modrm, 1);
    return;
  }
  const bool has_sib = (modrm & 7U) == 4;
  const unsigned base = has_sib ? in.read<std::uint8_t>() : modrm;
  const bool has_index = has_sib && fields.named(base >> 3U, 2) != Rsp;
  const bool has_base = mode != 0 || (base & 7U) != 5;
  if (mode == 1) fields.displacement = std::int64_t{in.read<std::int8_t>()};
  if (mode == 2 || !has_base) fields.displacement = in.read<std::int32_t>();
  if (has_base && !has_index && !fields.has_other_addressing) fields.base = fields.named(base, 1);
  fields.is_at_fixed_address = !has_base && !has_index;
}

std::int64_t read_immediate(ByteReader& in, const Fields& fields, char form) {
  if (form == 't' && fields.extension < 2) form = fields.opcode == 0xf6 ? 'b' : 'z';
  if (form == 'b' || form == 'B') return std::int64_t{in.read<std::int8_t>()};
  if (form == 'a' || (form == 'v' && fields.is_wide())) return in.read<std::int64_t>();
  const bool has_operand_size = form == 'z' || form == 'Z' || form == 'v';
  if (form == 'w' || (has_operand_size && fields.has_size_prefix && !fields.is_wide()))
    return in.read<std::int16_t>();
  return has_operand_size ? in.read<std::int32_t>() : 0;
}

Operation clobber(Register which, Register other = kUntracked) {
  return {which == kUntracked && other == kUntracked ? Operation::Kind::Other : Operation::Kind::Clobber,
          which, other};
}

// Without REX, the bytes numbered 4 to 7 are ah, ch, dh and bh.
Operation clobber_byte(const Fields& fields, Register which) {
  constexpr std::array kHolders{Rsi, Rdi, Rbp, Rsp};
  constexpr std::array kOwners{Rdx, Rbx, Rcx, Rax};
  const auto index = static_cast<std::size_t>(std::ranges::find(kHolders, which) - kHolders.begin());
  return clobber(fields.rex == 0 && index < kOwners.size() ? kOwners[index] : which);
}

// What an instruction changes without naming it, as mul does, is left out. Code that still needs such a
// register restores it, and that is seen.
Operation escaped_operation(const Fields& fields) {
  if (fields.map == 1 && fields.opcode == 0x7e && fields.has_size_prefix) return clobber(fields.rm);  // movq
  if (fields.map != 1 || fields.is_vector) return {Operation::Kind::Other};
  if (fields.is_in(0x80, 0x8f)) return {.kind = Operation::Kind::Branch, .constant = fields.immediate};
  // cmov, imul, movzx, popcnt, bsf, bsr and movsx
  if (fields.is_in(0x40, 0x4f) || fields.opcode == 0xaf || fields.is_in(0xb6, 0xb8) ||
      fields.is_in(0xbc, 0xbf))
    return clobber(fields.reg);
  return {Operation::Kind::Other};
}

Operation arithmetic(const Fields& fields) {
  constexpr unsigned kAdd = 0, kSubtract = 5, kCompare = 7;
  const bool has_immediate = fields.opcode >= 0x80;
  const unsigned which = has_immediate ? fields.extension : fields.opcode >> 3U;
  if (which == kCompare) return {Operation::Kind::Other};
  if (has_immediate && fields.is_wide() && (which == kAdd || which == kSubtract))
    return {Operation::Kind::Add, fields.rm, fields.rm, which == kAdd ? fields.immediate : -fields.immediate};
  if (!has_immediate && (fields.opcode & 4U) != 0) return clobber(Rax);
  const Register changed = has_immediate || (fields.opcode & 2U) == 0 ? fields.rm : fields.reg;
  return (fields.opcode & 1U) == 0 ? clobber_byte(fields, changed) : clobber(changed);
}

Operation operation_of_ff(const Fields& fields) {
  using enum Operation::Kind;
  if (fields.extension < 2) return clobber(fields.rm);
  if (fields.extension == 2) return {IndirectCall};
  if (fields.extension == 4)
    return {fields.is_at_fixed_address ? JumpThroughSlot : IndirectJump, fields.base, fields.rm};
  return fields.extension == 6 ? Operation{.kind = Push, .from = fields.rm} : Operation{Trap};
}

Operation plain_operation(const Fields& fields) {
  using enum Operation::Kind;
  if (fields.opcode < 0x40 || fields.is_in(0x80, 0x83)) return arithmetic(fields);
  if (fields.is_in(0x50, 0x57)) return {.kind = Push, .from = fields.in_opcode()};
  if (fields.is_in(0x58, 0x5f)) return {Pop, fields.in_opcode()};
  if (fields.is_in(0x70, 0x7f) || fields.is_in(0xe0, 0xe3))
    return {.kind = Branch, .constant = fields.immediate};
  if (fields.is_in(0x90, 0x97))
    return fields.in_opcode() == Rax ? Operation{Other} : clobber(fields.in_opcode(), Rax);
  if (fields.is_in(0xb8, 0xbf)) return clobber(fields.in_opcode());
  const bool is_memory = fields.rm == kUntracked;
  switch (fields.opcode) {
    case 0x89:
      if (!fields.is_wide()) return clobber(fields.rm);
      return {is_memory ? Store : Add, is_memory ? fields.base : fields.rm, fields.reg, fields.displacement};
    case 0x8b:
      if (!fields.is_wide()) return clobber(fields.reg);
      return {is_memory ? Load : Add, fields.reg, is_memory ? fields.base : fields.rm, fields.displacement};
    case 0x8d:  // lea
      return {Add, fields.reg, fields.is_wide() ? fields.base : kUntracked, fields.displacement};
    case 0x87:  // xchg
      return clobber(fields.reg, fields.rm);
    case 0x63:  // movsxd and imul
    case 0x69:
    case 0x6b:
      return clobber(fields.reg);
    case 0xc1:  // shifts, and mov of a constant
    case 0xd1:
    case 0xd3:
    case 0xc7:
      return clobber(fields.rm);
    case 0xf7:  // not and neg
      return clobber(fields.extension / 2 == 1 ? fields.rm : kUntracked);
    case 0x68:
    case 0x6a:
    case 0x9c:
      return {Push};
    case 0x8f:  // with another extension it is AMD's XOP prefix
      return {fields.extension == 0 ? Pop : Trap, fields.rm};
    case 0x9d:
      return {Pop};
    case 0xc2:
    case 0xc3:
      return {Return};
    case 0xc9:
      return {Leave};
    case 0xe8:
      return {.kind = Call, .constant = fields.immediate};
    case 0xe9:
    case 0xeb:
      return {.kind = Jump, .constant = fields.immediate};
    case 0xff:
      return operation_of_ff(fields);
    default:
      return {Other};
  }
}

}  // namespace

Operation operation_at(Bytes code, std::size_t offset) {
  ByteReader in(slice(code, offset, kLongestInstruction));
  Fields fields;
  const char form = read_opcode(in, fields);
  if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || (fields.is_vector && fields.opcode != 0x77))
    read_operands(in, fields);
  if (!fields.is_vector || form == 'B') fields.immediate = read_immediate(in, fields, form);
  if (in.failed()) return {};
  if (form == 'x' && (!fields.is_vector || fields.map == 0)) return {.size = in.offset()};
  Operation operation = fields.map == 0 ? plain_operation(fields) : escaped_operation(fields);
  operation.size = in.offset();
  return operation;
}

std::optional<Operation> call_before(Bytes code, std::size_t offset) {
  // The direct call comes first. The others are all lengths of an indirect one without its prefixes.
  for (const std::size_t size : {5U, 2U, 3U, 6U, 4U, 7U}) {
    const auto opcode = value_at<std::uint8_t>(code, offset - size);
    if (opcode != 0xe8 && opcode != 0xff) continue;
    if (const Operation call = operation_at(code, offset - size); call.is_call() && call.size == size)
      return call;
  }
  return std::nullopt;
}

}  // namespace rsvp::x86
