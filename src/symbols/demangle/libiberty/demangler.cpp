#include "symbols/demangle/demangler.h"

#include <demangle.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxDemangledBytes = 65536;
constexpr std::size_t kMaxExpandedNodes = std::size_t{1} << 20U;
constexpr std::size_t kMaxNodeDepth = 1024;
constexpr std::size_t kMaxTemplateCopies = 32768;

struct OutputIsFull {};

// Throwing is the only way to stop libiberty. Its callback interfaces keep their state on the stack.
void append_output(const char* text, std::size_t size, void* opaque) {
  auto& output = *static_cast<std::string*>(opaque);
  if (output.size() + size > kMaxDemangledBytes) throw OutputIsFull{};
  output.append(text, size);
}

template <class Print>
std::optional<std::string> collect_output(Print print) {
  std::string output;
  try {
    if (print(append_output, &output) == 0) return std::nullopt;
  } catch (const OutputIsFull&) {
    output += "…";
  }
  if (output.empty()) return std::nullopt;
  return output;
}

// A parsed C++ name. Its nodes are shared, and the printer can walk all paths through them without writing
// a byte, so the work is counted before it is started.
class NameTree {
 public:
  NameTree(const std::string& symbol, int options) : options_(options), node_limit_(2 * symbol.size()) {
    void* memory = nullptr;
    root_ = cplus_demangle_v3_components(symbol.c_str(), options, &memory);
    if (root_ != nullptr) memory_.reset(memory);
  }

  std::optional<std::string> print() {
    if (root_ == nullptr || expanded_size(root_, 0) >= kMaxExpandedNodes) return std::nullopt;
    // The printer puts an array of this size on the stack.
    if (templates_ * references_to_parameters_ > kMaxTemplateCopies) return std::nullopt;
    return collect_output([&](auto append, void* output) {
      return cplus_demangle_print_callback(options_, root_, append, output);
    });
  }

 private:
  bool is_node(const demangle_component* pointer) const {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(memory_.get());
    return offset % sizeof *pointer == 0 && offset / sizeof *pointer < node_limit_;
  }

  std::size_t expanded_size(const demangle_component* node, std::size_t depth) {
    if (!is_node(node)) return 0;
    if (depth > kMaxNodeDepth) return kMaxExpandedNodes;
    const auto [known, is_new] = sizes_.emplace(node, kMaxExpandedNodes);
    if (!is_new) return known->second;
    const std::size_t size = std::min(1 + size_of_children(*node, depth + 1), kMaxExpandedNodes);
    return sizes_[node] = size;
  }

  std::size_t size_of_children(const demangle_component& node, std::size_t depth) {
    switch (node.type) {
      case DEMANGLE_COMPONENT_NAME:
      case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
      case DEMANGLE_COMPONENT_FUNCTION_PARAM:
      case DEMANGLE_COMPONENT_CTOR:
      case DEMANGLE_COMPONENT_DTOR:
      case DEMANGLE_COMPONENT_SUB_STD:
      case DEMANGLE_COMPONENT_BUILTIN_TYPE:
      case DEMANGLE_COMPONENT_FIXED_TYPE:
      case DEMANGLE_COMPONENT_OPERATOR:
      case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
      case DEMANGLE_COMPONENT_CHARACTER:
      case DEMANGLE_COMPONENT_NUMBER:
      case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return 0;
      case DEMANGLE_COMPONENT_LAMBDA:
      case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return expanded_size(node.u.s_unary_num.sub, depth);
      default:
        break;
    }
    const auto [left, right] = node.u.s_binary;
    const bool is_reference =
        node.type == DEMANGLE_COMPONENT_REFERENCE || node.type == DEMANGLE_COMPONENT_RVALUE_REFERENCE;
    if (node.type == DEMANGLE_COMPONENT_TEMPLATE) ++templates_;
    if (is_reference && left->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM) ++references_to_parameters_;
    return expanded_size(left, depth) + expanded_size(right, depth);
  }

  int options_;
  std::size_t node_limit_;  // what libiberty allocates
  std::unique_ptr<void, void (*)(void*)> memory_{nullptr, std::free};
  demangle_component* root_ = nullptr;
  std::unordered_map<const demangle_component*, std::size_t> sizes_;
  std::size_t templates_ = 0;
  std::size_t references_to_parameters_ = 0;
};

// In v0, FG and DG are followed by a count of lifetimes, over which libiberty loops even where it prints
// nothing. This replaces each G that may begin a huge count. In a name or a hash any letter does as well, and
// where it does begin a count, the symbol is now invalid.
std::string mask_huge_binders(std::string symbol, char mask) {
  constexpr std::size_t kMaxCountDigits = 3;
  std::size_t digits = 0;
  for (std::size_t at = symbol.size(); at-- > 1;) {
    const bool is_binder = symbol[at] == 'G' && (symbol[at - 1] == 'F' || symbol[at - 1] == 'D');
    if (is_binder && digits > kMaxCountDigits) symbol[at] = mask;
    digits = std::isalnum(static_cast<unsigned char>(symbol[at])) != 0 ? digits + 1 : 0;
  }
  return symbol;
}

std::optional<std::string> print_rust_name(const std::string& symbol) {
  return collect_output(
      [&](auto append, void* output) { return rust_demangle_callback(symbol.c_str(), 0, append, output); });
}

}  // namespace

std::optional<DemangledCpp> demangle_cpp(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > kMaxNameBytes) return std::nullopt;
  const std::string text(symbol);
  // With its recursion limit, libiberty refuses every name of more than 1,024 characters.
  constexpr int kOptions = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  const auto name = NameTree(text, kOptions).print();
  if (!name) return std::nullopt;
  return DemangledCpp{NameTree(text, kOptions | DMGL_PARAMS).print().value_or(*name), *name};
}

std::optional<std::string> demangle_rust(std::string_view symbol) {
  const std::string text(symbol);
  const std::string masked = symbol.starts_with("_R") ? mask_huge_binders(text, 'H') : text;
  auto name = print_rust_name(masked);
  if (!name || masked == text) return name;
  // The masked letters are those that change with the mask.
  const auto other = print_rust_name(mask_huge_binders(text, 'J'));
  if (!other || other->size() != name->size()) return std::nullopt;
  std::ranges::transform(*name, *other, name->begin(),
                         [](char one, char two) { return one == two ? one : 'G'; });
  return name;
}

}  // namespace rsvp
