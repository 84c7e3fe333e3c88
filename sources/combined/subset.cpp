#include "pinfeed/sources/subset.h"

#include <stdexcept>

#include "core/hashing/digest.h"
#include "core/text.h"
#include "sources/combined/source_memo.h"
#include "sources/stored_source.h"

namespace pinfeed {
namespace {

class Subset : public Source, public detail::StoredSource {
 public:
  Subset(std::shared_ptr<const Source> source, std::vector<std::size_t> indices)
      : source_(std::move(source)), indices_(std::move(indices)) {}

  std::size_t size() const override { return indices_.size(); }
  void read(std::size_t index, Sample& sample) const override {
    source_->read(indices_[index], sample);
  }
  std::string name(std::size_t index) const override { return source_->name(indices_[index]); }
  std::vector<std::string> columns() const override { return source_->columns(); }
  std::vector<std::string> classes() const override { return source_->classes(); }
  TargetSpec target_spec() const override { return source_->target_spec(); }
  std::size_t class_count() const override {
    return detail::SourceMemo().of<&Source::class_count>(*source_);
  }
  std::optional<std::size_t> typical_bytes() const override {
    return detail::SourceMemo().of<&Source::typical_bytes>(*source_);
  }
  std::uint64_t sample_stamp(std::size_t index) const override {
    return source_->sample_stamp(indices_[index]);
  }
  std::string location() const override { return stored_ != nullptr ? stored_->location() : ""; }
  detail::SampleKey key(std::size_t index) const override { return stored_->key(indices_[index]); }
  std::uint64_t place(std::size_t index) const override { return stored_->place(indices_[index]); }
  void locate(std::size_t index, detail::Wanted& wanted) const override {
    if (located_ != nullptr) located_->locate(indices_[index], wanted);
  }
  bool needs_fetching_ahead() const override {
    return located_ != nullptr && located_->needs_fetching_ahead();
  }
  std::string random_read_advice() const override {
    return located_ != nullptr ? located_->random_read_advice() : "";
  }
  const Source& whole() const { return *whole_; }

  std::optional<std::vector<std::int64_t>> labels() const override {
    const detail::SourceMemo memo;
    const auto& all = memo.of<&Source::labels>(*source_);
    if (!all) return std::nullopt;
    std::vector<std::int64_t> chosen;
    chosen.reserve(size());
    for (const std::size_t index : indices_) chosen.push_back((*all)[index]);
    return chosen;
  }

  std::uint64_t digest() const override {
    detail::Digest digest;
    digest.add(detail::SourceMemo().of<&Source::digest>(*source_));
    for (const std::size_t index : indices_) digest.add(index);
    return digest.value();
  }

 private:
  std::shared_ptr<const Source> source_;
  const Source* whole_ = &detail::whole_of(*source_);
  const detail::StoredSource* stored_ = detail::StoredSource::of(*source_);
  const detail::StoredSource* located_ = detail::StoredSource::of_any_part(*source_);
  std::vector<std::size_t> indices_;
};

}  // namespace

const Source& detail::whole_of(const Source& source) {
  const auto* part = dynamic_cast<const Subset*>(&source);
  return part != nullptr ? part->whole() : source;
}

std::shared_ptr<Source> subset(std::shared_ptr<const Source> source,
                               std::vector<std::size_t> indices) {
  if (!source) throw std::invalid_argument("Subset: the source is null");
  const std::size_t size = source->size();
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] < size) continue;
    throw std::invalid_argument(detail::text("Subset: indices[", i, "] is ", indices[i],
                                             ", but the source has ", size, " samples"));
  }
  return std::make_shared<Subset>(std::move(source), std::move(indices));
}

}  // namespace pinfeed
