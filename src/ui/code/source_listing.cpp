#include <algorithm>

#include "analysis/profile/hot_lines.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "ui/code/code_state.h"
#include "ui/code/code_store.h"

namespace rsvp::ui {
namespace {

constexpr std::uint32_t kMostWholeLines = 20'000;
constexpr std::uint32_t kContextLines = 3;
constexpr std::size_t kMostInlinedLines = 40;

bool may_be_closure(const Function& function) {
  const std::string& name = function.name;
  const std::size_t go_mark = name.rfind("func");
  const bool is_gos = go_mark != std::string::npos && go_mark + 4 < name.size() &&
                      name.find_first_not_of("0123456789.", go_mark + 4) == std::string::npos;
  return is_gos ||
         std::ranges::any_of(std::array{"lambda", "closure", "$_", "operator()", "{async"},
                             [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

class SourceLister {
 public:
  SourceLister(const Snapshot& snapshot, FunctionId function, SourceLayout layout, CodeStore& store)
      : snapshot_(snapshot), function_(function), layout_(layout), store_(store) {}

  void add_own(const std::vector<SiteTally>& sites) {
    std::vector<std::pair<FileId, std::vector<CodeRow>>> files;
    CodeRow unplaced{.kind = CodeRow::Kind::Rest, .text = "without line information"};
    for (const LineCost& line : costs_by_line(snapshot_, sites)) {
      listing_.total += line.cost.total();
      if (!line.file) {
        unplaced.cost = line.cost;
        continue;
      }
      if (files.empty() || files.back().first != line.file) files.emplace_back(line.file, 0);
      files.back().second.push_back({.line = line.line, .cost = line.cost});
    }
    if (files.empty() && !sites.empty() && snapshot_[function_].module)
      listing_.warnings.push_back(no_line_information(snapshot_, function_));

    std::optional<Declaration> declared = Declaration{};
    const auto placed = std::ranges::find_if(
        sites, [&](const SiteTally& site) { return bool(snapshot_[site.location].frames[site.level].file); });
    if (layout_ == SourceLayout::Whole && placed != sites.end())
      declared = store_.declaration(snapshot_, *placed);
    listing_.is_reading = !declared;
    std::ranges::stable_sort(files, std::greater{},
                             [](const auto& file) { return sum_of(file.second).total().weight; });
    for (auto& [file, rows] : files) {
      const bool is_declared_here = declared && declared->file == snapshot_[file];
      add_file(file, std::move(rows), is_declared_here ? declared->line : 0);
    }
    if (unplaced.cost.total() != Tally{}) listing_.rows.push_back(std::move(unplaced));
  }

  void add_inlined(std::vector<HotLine> heaviest_first) {
    std::erase_if(heaviest_first,
                  [&](const HotLine& line) { return !line.file || line.written_in == function_; });
    const bool lacks_own_text = listing_.is_reading;
    std::vector<CodeRow> rows;
    for (const HotLine& line : heaviest_first) {
      CodeRow row{.kind = CodeRow::Kind::InlinedLine,
                  .line = line.line,
                  .cost = {.own = line.tally, .callee = line.written_in},
                  .text = snapshot_[line.written_in].name};
      if (rows.size() < kMostInlinedLines)
        row.file =
            store_.list_file(listing_, snapshot_[line.file], snapshot_[snapshot_[line.written_in].module]);
      row.file ? rows.push_back(std::move(row)) : leave_out(row.cost);
    }
    listing_.is_reading = lacks_own_text;
    if (rows.empty()) return;
    if (layout_ != SourceLayout::ByCost)
      std::ranges::sort(rows, {}, [](const CodeRow& row) { return std::pair(row.file, row.line); });
    listing_.rows.push_back({.kind = CodeRow::Kind::Heading, .text = "inlined code, counted above too"});
    for (CodeRow& row : rows) row.indent = indent_of(std::span(&row, 1));
    listing_.rows.insert(listing_.rows.end(), rows.begin(), rows.end());
  }

  void add_left_out() {
    if (left_out_lines_ == 0) return;
    listing_.rows.push_back(
        {.kind = CodeRow::Kind::Rest, .cost = left_out_, .text = counted(left_out_lines_, "more line")});
    left_out_lines_ = 0;
    left_out_ = {};
  }

  CodeListing finish() && {
    for (const CodeRow& row : listing_.rows) {
      if (row.kind == CodeRow::Kind::Line) listing_.last_line = std::max(listing_.last_line, row.line);
    }
    return std::move(listing_);
  }

 private:
  static CodeCost sum_of(std::span<const CodeRow> rows) {
    CodeCost sum;
    for (const CodeRow& row : rows) sum += row.cost;
    return sum;
  }

  void leave_out(const CodeCost& cost) {
    left_out_ += cost;
    ++left_out_lines_;
  }

  void add_file(FileId path, std::vector<CodeRow> rows, std::uint32_t declared_at) {
    const auto file = store_.list_file(listing_, snapshot_[path], snapshot_[snapshot_[function_].module]);
    if (!file) {
      for (const CodeRow& row : rows) leave_out(row.cost);
      return;
    }
    listing_.rows.push_back({.kind = CodeRow::Kind::Heading, .file = file});
    const SourceFile* source = listing_.files[file.value].source.get();
    if (layout_ == SourceLayout::Whole && source != nullptr) add_cold_lines(*source, declared_at, rows);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      rows[index].file = file;
      rows[index].follows_gap =
          layout_ != SourceLayout::ByCost && index > 0 && rows[index - 1].line + 1 != rows[index].line;
    }
    const std::uint16_t indent = indent_of(rows);
    for (CodeRow& row : rows)
      row.indent = layout_ == SourceLayout::ByCost ? indent_of(std::span(&row, 1)) : indent;
    if (layout_ == SourceLayout::ByCost)
      std::ranges::stable_sort(rows, std::greater{},
                               [](const CodeRow& row) { return row.cost.total().weight; });
    listing_.rows.insert(listing_.rows.end(), rows.begin(), rows.end());
  }

  // The function's other lines, or where its extent is unknown, a few around each hot one.
  void add_cold_lines(const SourceFile& source, std::uint32_t declared_at, std::vector<CodeRow>& rows) const {
    const bool is_closure = may_be_closure(snapshot_[function_]);
    auto extent =
        source.blocks.function_around({rows.front().line, rows.back().line}, declared_at, is_closure);
    if (!extent && declared_at > 0 && declared_at <= rows.front().line)
      extent = {declared_at, rows.back().line};
    if (extent && extent->last - extent->first > kMostWholeLines) extent.reset();
    std::vector<LineSpan> spans;
    if (extent) spans.push_back(*extent);
    for (const CodeRow& row : rows) {
      if (!extent || !extent->holds({row.line, row.line}))
        spans.push_back({row.line - std::min(row.line, kContextLines), row.line + kContextLines});
    }
    for (const LineSpan& span : spans) {
      for (std::uint32_t line = std::max(1U, span.first); line <= span.last && source.has(line); ++line)
        rows.push_back({.line = line});
    }
    std::ranges::stable_sort(rows, {}, &CodeRow::line);
    rows.erase(std::ranges::unique(rows, {}, &CodeRow::line).begin(), rows.end());
  }

  std::uint16_t indent_of(std::span<const CodeRow> rows) const {
    std::size_t indent = UINT16_MAX;
    for (const CodeRow& row : rows) {
      if (const SourceFile* source = listing_.source_of(row))
        indent = std::min(indent, source->text->lines[row.line - 1].find_first_not_of(' '));
    }
    return static_cast<std::uint16_t>(indent);
  }

  const Snapshot& snapshot_;
  FunctionId function_;
  SourceLayout layout_;
  CodeStore& store_;
  CodeListing listing_;
  CodeCost left_out_;
  std::size_t left_out_lines_ = 0;
};

}  // namespace

CodeListing make_source_listing(const Snapshot& snapshot, const Profile& profile, FunctionId function,
                                SourceLayout layout, CodeStore& store) {
  SourceLister lister(snapshot, function, layout, store);
  lister.add_own(sites_of(snapshot, profile, function));
  lister.add_left_out();
  lister.add_inlined(lines_with_inlined(snapshot, profile, function));
  lister.add_left_out();
  return std::move(lister).finish();
}

}  // namespace rsvp::ui
