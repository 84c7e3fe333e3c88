#include "sources/shards/shards.h"

#include "sources/shards/paths.h"

namespace pinfeed::detail {

Shards::Shards(const Spec& spec) : store(spec.storage) {
  for (auto& file : store.open(expand_shards(store, spec.patterns, spec.is_shard), "shard")) {
    files.emplace_back(std::move(file));
  }
  if (!spec.index.empty()) published.emplace(*store.open({spec.index}, "index").front(), files);
}

}  // namespace pinfeed::detail
