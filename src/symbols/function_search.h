#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/files/files.h"
#include "symbols/binary_file.h"

// From a name to code: the opposite of naming an address.
namespace rsvp {

class FunctionSearch {
 public:
  // A stripped binary's symbols are looked for in a separate debug file, by the binary's path in that tree.
  FunctionSearch(const BinaryFile& binary, const std::string& path, const FileTree& tree);

  // Each overload and clone that calls enter, but no part that a compiler has split off. The name may be
  // short as rsvp shows it, full, mangled, or that of unnamed code such as libfoo.so+0x1a40.
  std::vector<CodeRange> named(std::string_view name) const;

  // Short names that may have been meant, the nearest first.
  std::vector<std::string> similar_to(std::string_view name) const;

  // Whether the debug data has the name, as it does for a function that was inlined everywhere.
  bool is_in_debug_data(std::string_view name) const;

 private:
  void for_each_defined(const BinaryFile::VisitFunction& visit) const;
  std::optional<CodeRange> unnamed_code(std::string_view name) const;

  const BinaryFile& binary_;
  std::string file_name_;
  std::unique_ptr<BinaryFile> more_symbols_;
};

}  // namespace rsvp
