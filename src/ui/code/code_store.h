#pragma once

#include <list>
#include <optional>

#include "ui/code/code_listing.h"
#include "ui/presenter/control.h"

namespace rsvp::ui {

// Caches source files and disassemblies. No call blocks: a miss starts a background read, and returns an
// empty answer until that is done.
class CodeStore {
 public:
  CodeStore(SourceReader read_source, CodeReader read_code, BackgroundRunner run_in_background);

  void forget() {
    sources_.clear();
    declarations_.clear();
    codes_.clear();
  }

  // The file's place in the listing, to which it is added if it is new. None if the listing has too many.
  Id<ListedFile> list_file(CodeListing& listing, const std::string& path, const Module& module);

  std::optional<Declaration> declaration(const Snapshot& snapshot, const SiteTally& site);

  // It is fetched again when samples turn up in another copy of the function.
  std::shared_ptr<const DecodedCode> code(const Snapshot& snapshot, FunctionId host,
                                          std::vector<ModuleAddress> hottest_first);

 private:
  // An LRU cache. An entry that is evicted before its read starts is not read.
  template <class Key, class Value>
  class Recent {
   public:
    struct Slot {
      Value value{};
      bool is_asked = false;
    };

    explicit Recent(std::size_t capacity) : capacity_(capacity) {}
    std::shared_ptr<Slot> operator[](const Key& key);
    void clear() { slots_.clear(); }

   private:
    std::size_t capacity_;
    std::list<std::pair<Key, std::shared_ptr<Slot>>> slots_;
  };

  struct AskedCode {
    std::shared_ptr<const DecodedCode> decoded;
    std::size_t times_asked = 0;
  };

  template <class Slot, class Make>
  void fill(const std::shared_ptr<Slot>& slot, Make make);

  SourceReader read_source_;
  CodeReader read_code_;
  BackgroundRunner run_in_background_;
  Recent<std::string, std::shared_ptr<const SourceFile>> sources_;
  Recent<FunctionId, std::optional<Declaration>> declarations_;
  Recent<FunctionId, AskedCode> codes_;
};

}  // namespace rsvp::ui
